import { expect, test } from 'vitest';
import { useCommands } from '../command.js';
import { folder, yaml } from '../support.js';
import { app, applicationSet, REPO } from './argo-cd/repositories.js';

const start = useCommands();
const PLAN = `exec $CLI plan --offline --manifests root.yaml --source ${REPO}=.`;
const pods = (count) => `---\n${yaml(app('web:1'))}`.repeat(count);

/** Each is a long stretch of work in which nothing is waited for. */
const SOURCES = {
  '2,000 Applications': () => {
    const elements = Array.from({ length: 2000 }, (_, id) => ({ id: `${id}` }));
    const set = applicationSet({ generators: [{ list: { elements } }] }, 'web-{{id}}', { repoURL: REPO, path: 'web' });
    return { 'root.yaml': set, 'web/pods.yaml': pods(2000) };
  },
  'one large file': () => ({ 'root.yaml': pods(500_000) }),
};

test.for(Object.keys(SOURCES))('planning %s ends at the timeout', { timeout: 60_000 }, async (name) => {
  const { code, stderr } = await start(`${PLAN} --timeout 1s`, { cwd: folder(SOURCES[name]()) });

  expect([code, stderr]).toEqual([1, expect.stringContaining('the timeout of 1s ran out')]);
});

test.for(Object.keys(SOURCES))('planning %s ends on SIGTERM', { timeout: 60_000 }, async (name) => {
  const run = start(`${PLAN} --manifests -`, { cwd: folder(SOURCES[name]()) });
  // More than a pipe holds, so that the write ends only once the run has begun.
  await new Promise((resolve) => run.child.stdin.end('# padding\n'.repeat(100_000), resolve));
  setTimeout(() => run.child.kill('SIGTERM'), 500);

  expect(await run).toMatchObject({ code: 143, stderr: expect.stringContaining('interrupted by SIGTERM') });
});
