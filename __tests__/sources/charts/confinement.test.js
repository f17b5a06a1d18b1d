import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { useCommands } from '../../command.js';
import { expectRefused, folder, imagesFor, plan, helmTest as test } from '../../support.js';
import { repository } from '../flux/repository.js';
import { chartOf, k3sChart, podRunning } from './support.js';

const start = useCommands();
const READS_TOKEN = chartOf(podRunning('app:{{ .Files.Get "token" | trim | default .Values.tag }}'));

function link(root, links) {
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  return root;
}

const outside = () =>
  repository({
    token: 'CANARY',
    'values.yaml': 'tag: CANARY',
    'pods/pod.yaml': podRunning('app:CANARY'),
    ...chartOf(podRunning('app:CANARY')),
  });

test.for([
  ['a file of chart', { 'chart/token': 'token' }, { chart: '@/chart' }],
  ['a folder of chart', { 'chart/templates/more': 'pods' }, { chart: '@/chart' }],
  ['chart itself', { linked: 'chart' }, { chart: '@/linked' }],
  ['a folder on the way to chart', { linked: '.' }, { chart: '@/linked/chart' }],
  ['a local dependency', { part: 'chart' }, { chart: '@/parent' }],
  ['values', { 'values.yaml': 'values.yaml' }, { chart: '@/chart', values: '@/values.yaml' }],
  ['--set-file', { token: 'token' }, { chart: '@/chart', 'helm-args': '--set-file tag=@/token' }],
  ["a file of a k3s HelmChart's chart", { 'chart/token': 'token' }, { manifests: '@/k3s.yaml' }],
  ['a file in a searched folder', { 'deploy/a.yaml': 'pods/pod.yaml' }, { manifests: '@/deploy' }],
  ['a folder in a searched folder', { 'deploy/more': 'pods' }, { manifests: '@/deploy' }],
  ['a file that a glob matches', { 'deploy/a.yaml': 'pods/pod.yaml' }, { manifests: '@/deploy/*.yaml' }],
  ['a file of manifests', { 'a.yaml': 'pods/pod.yaml' }, { manifests: '@/a.yaml' }],
  ['a folder of manifests, though to another checkout', { linked: '.' }, { manifests: '@/linked' }],
  ['the way up from a link', { linked: 'chart' }, { manifests: '@/linked/../pods' }],
  ['a folder of source', { linked: '.' }, { manifests: '@/deploy', source: 'a/b=@/linked' }],
  ['helmfile', { 'helmfile.yaml': 'values.yaml' }, { helmfile: '@/helmfile.yaml' }],
])('%s cannot lead out of the checkout', async ([, links, options]) => {
  const other = outside();
  const root = repository({
    ...READS_TOKEN,
    ...chartOf('', 'parent', { dependencies: [{ name: 'app', version: '1.0.0', repository: 'file://../part' }] }),
    'deploy/pod.yaml': podRunning('app:1'),
  });
  writeFileSync(join(root, 'k3s.yaml'), JSON.stringify(k3sChart({ chart: join(root, 'chart') })));
  link(root, Object.fromEntries(Object.entries(links).map(([path, target]) => [path, join(other, target)])));
  const given = Object.entries(options).map(([name, value]) => [name, value.replace('@', root)]);

  const run = await plan({ ...Object.fromEntries(given), ...(options.chart && { release: 'r' }) });

  expectRefused(run, /leads outside/);
  expect(JSON.stringify(run)).not.toMatch(/canary/i);
});

test('a link cannot lead to a pipe of the run', async () => {
  const cwd = link(repository({}), { 'a.yaml': '/dev/stdin' });
  const env = { POD: podRunning('app:CANARY') };

  const run = await start('echo "$POD" | $CLI plan --offline --namespace a --manifests a.yaml', { cwd, env });

  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('leads outside') });
});

test('a k3s HelmChart cannot name a chart elsewhere on the runner', async () => {
  const root = repository({ 'k3s.yaml': k3sChart({ chart: join(outside(), 'chart') }) });

  expectRefused(await plan({ manifests: root }), /leads outside/);
});

test("a chart cannot read Git's own folder, where a token may be", async () => {
  const root = repository({ ...READS_TOKEN, ...chartOf(podRunning('top:x{{ .Files.Get ".git/token" }}'), '.') });
  writeFileSync(join(root, '.git/token'), 'CANARY');

  expect(imagesFor(await plan({ chart: root, release: 'r' }))).toEqual(['top:x']);
  link(root, { 'chart/token': '../.git/token' });
  expectRefused(await plan({ chart: join(root, 'chart'), release: 'r' }), /leads outside/);
});

test('links within the checkout are followed, and those that .helmignore names do not matter', async () => {
  const root = repository({
    ...chartOf(podRunning('app:{{ .Files.Get "a/tag" }}{{ .Files.Get "b/tag" }}')),
    'chart/.helmignore': '.venv/\nresult\nbazel-*\n/docs/*/\ntag/\n',
    'chart/docs/keep': '',
    'chart/templates/.venv/keep': '',
    'chart/.venv/keep': '',
    'shared/tag': '7',
  });
  link(root, {
    linked: 'chart',
    'chart/a': '../shared',
    'chart/b': join(root, 'shared'),
    'chart/.venv/python': outside(),
    'chart/result': outside(),
    'chart/bazel-out': join(outside(), 'token'),
    'chart/docs/built': outside(),
    'chart/templates/.venv/python': outside(),
  });

  expect(imagesFor(await plan({ chart: join(root, 'linked'), release: 'r' }))).toEqual(['app:77']);
  link(root, { 'chart/templates/circle': '.' });
  expectRefused(await plan({ chart: join(root, 'chart'), release: 'r' }), /circle of links/);
});

test('a path in no checkout is followed, and nothing in it leads out of its own folder', async () => {
  const root = link(folder({ ...READS_TOKEN, token: 'CANARY', 'pods/a.yaml': podRunning('app:1') }), {
    linked: 'pods',
    'chart/token': '../token',
  });

  expect(imagesFor(await plan({ manifests: join(root, 'linked') }))).toEqual(['app:1']);
  expectRefused(await plan({ chart: join(root, 'chart'), release: 'r' }), /leads outside/);
  link(root, { 'pods/b.yaml': '../token' });
  expectRefused(await plan({ manifests: join(root, 'linked') }), /leads outside/);
});

test.for(['', '/**/*.yaml'])('a search of ROOT%s through links that multiply ends at the timeout', async (pattern) => {
  const levels = Array.from({ length: 30 }, (_, level) => level);
  const root = folder(Object.fromEntries([...levels, 30].map((level) => [`${level}/keep`, ''])));
  for (const level of levels) link(root, { [`${level}/a`]: `../${level + 1}`, [`${level}/b`]: `../${level + 1}` });

  expect((await plan({ manifests: root + pattern, timeout: 1 })).problems).toMatchObject([{ cause: 'timeout' }]);
});
