import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readArguments } from '../../src/options/argv.ts';
import { repeatedOptionWarnings } from '../../src/options/settings.ts';
import { kubeconfig, useCommands } from '../command.js';
import { file, folder, HUB_CHART, plan, pod, running } from '../support.js';

const start = useCommands();
const APP = pod(running('app:1'));

describe('a report', () => {
  const REPORT = '{"format": 1, "result": "CANARY"}';
  function project() {
    const outside = folder({ 'report.json': REPORT, empty: '' });
    const cwd = folder({ 'app.yaml': APP, 'notes.json': '{}', 'old.json': REPORT, 'touched.json': '' });
    const links = { link: 'report.json', hollow: 'empty', dangling: 'new', out: '.' };
    for (const [name, target] of Object.entries(links)) symlinkSync(join(outside, target), join(cwd, name));
    const contents = (root, names = readdirSync(root)) => names.map((name) => readFileSync(join(root, name), 'utf8'));
    return { cwd, state: () => [contents(outside), contents(cwd, ['app.yaml', 'notes.json'])] };
  }
  const reportTo = (path, cwd) => start(`$CLI plan --offline --manifests app.yaml --report ${path} | cat`, { cwd });

  test.for(['app.yaml', 'notes.json', 'notes.json --typo', 'link', 'hollow', 'dangling', 'out/report.json', 'out/a/b'])(
    'at %s is refused, and changes nothing',
    async (path) => {
      const { cwd, state } = project();
      const before = state();

      expect((await reportTo(path, cwd)).stderr).toMatch(/report: .*(would overwrite|leads outside).*bad-input/s);
      expect(state()).toEqual(before);
    },
  );

  test.for(['old.json', 'touched.json', 'new/report.json'])('may be written to %s, and again', async (path) => {
    const { cwd } = project();
    await reportTo(`${path} --typo`, cwd);
    await reportTo(path, cwd);

    expect(JSON.parse(readFileSync(join(cwd, path), 'utf8')).result).toBe('planned');
  });

  test.for(['-', '/dev/stdout'])('may go to %s', async (path) => {
    expect((await reportTo(path, project().cwd)).stdout).toContain('"result": "planned"');
  });
});

test
  .skipIf(!existsSync('/dev/full'))
  .for([
    'plan --offline --images a:1 --report /dev/full',
    'plan --offline --images a:1 --report - >/dev/full',
    'rbac >/dev/full',
  ])('%s fails for want of space', async (line) => {
  const run = await start(`$CLI ${line}`);

  expect(run.code).toBe(2);
  expect(run.stderr).toMatch(/cannot be written: no space left on device\n {2}fix: .*\nFailed: bad-input\n$/);
});

test('a reader that leaves early is no failure', async () => {
  expect((await start('set -o pipefail; $CLI rbac | true')).code).toBe(0);
});

test('a missing temporary folder is named with its variable', async () => {
  const run = await start(`echo 'a: 1' | TMPDIR=$PWD/gone $CLI plan --offline --chart ${HUB_CHART} --release r -f -`);

  expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(/gone" cannot be written to.*\n.*set TMPDIR/) });
});

describe('without a cluster, a kubeconfig that cannot be used', () => {
  const config = () => file(kubeconfig({ cluster: {}, namespace: 'shop' }));
  const rbac = (options) => plan({ mode: 'rbac', namespace: '', ...options });

  test('stops rbac, which would have to guess the namespace', async () => {
    expect((await rbac({ kubeconfig: config() })).output).toContain('namespace: shop');
    for (const options of [{ kubeconfig: config(), context: 'onr' }, { kubeconfig: './gone' }, { context: 'one' }]) {
      const run = await rbac(options);

      expect(run.exitCode).toBe(2);
      expect(run.output).not.toContain('kind: Role');
    }
  });

  test('is only a warning where the namespace is given, or nothing asked for the kubeconfig', async () => {
    expect(await rbac({ kubeconfig: config(), context: 'onr', namespace: 'x' })).toMatchObject({
      exitCode: 0,
      warnings: [expect.stringContaining('no context "onr"')],
    });
    expect(await rbac({})).toMatchObject({
      exitCode: 0,
      warnings: [expect.stringContaining('KUBECONFIG names no file')],
    });
    expect((await rbac({ namespace: 'x' })).warnings).toEqual([]);
  });

  test('is a warning in a plan that the namespace bears on', async () => {
    const options = { kubeconfig: config(), context: 'onr', namespace: '' };

    expect((await plan({ ...options, manifests: file(APP) })).warnings).toEqual([
      expect.stringContaining('so the plan is for the namespace default'),
    ]);
    expect(await plan({ ...options, images: 'a:1' })).toMatchObject({ exitCode: 0, warnings: [] });
  });
});

test.for([
  ['--chart a --chart b', [/^--chart .* not "a"; run once for each chart$/]],
  ['-n a --namespace b --timeout 1 --timeout 2', [/^--namespace/, /^--timeout/]],
  ['--chart a --chart a --images a --images b --gate= --gate off', []],
  [
    '--kubeconfig secret --kubeconfig b --chart-repo https://u:secret@a --chart-repo b',
    [/not the others$/, /not the others$/],
  ],
])('%s warns of what is dropped', ([line, patterns]) => {
  expect(repeatedOptionWarnings(readArguments(line.split(' ')).given)).toEqual(
    patterns.map((one) => expect.stringMatching(one)),
  );
});

test('a repeated option still runs with its last value', async () => {
  const run = await start('$CLI plan --offline --images a:1 --gate chart --gate off --report -');

  expect(JSON.parse(run.stdout)).toMatchObject({
    result: 'planned',
    warnings: [expect.stringContaining('not "chart"')],
  });
});
