import { existsSync, linkSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readArguments } from '../../src/options/argv.ts';
import { repeatedOptionWarnings } from '../../src/options/settings.ts';
import { checkReportIsNoInput } from '../../src/run/report-guard.ts';
import { kubeconfig, useCommands } from '../command.js';
import { file, folder, HUB_CHART, plan, pod, running } from '../support.js';

const start = useCommands();
const APP = pod(running('app:1'));

describe('a report', () => {
  function project() {
    const root = folder({
      'app.yaml': APP,
      'my values.yaml': { a: 1 },
      'empty.yaml': '',
      'notes.json': 'notes',
      'other.yaml': { a: 1 },
      token: 'secret',
      config: kubeconfig({ user: { tokenFile: 'token' } }),
      'deploy/app.json': JSON.stringify(APP),
      'deploy/old-report.json': '{"format": 1, "result": "pulled"}',
      'deploy/touched.json': '',
      'deploy/log.txt': 'log',
      'chart/templates/app.yaml': APP,
      'overlay/kustomization.yaml': { resources: ['../app.yaml'] },
    });
    symlinkSync('app.yaml', join(root, 'link'));
    linkSync(join(root, 'app.yaml'), join(root, 'hard'));
    symlinkSync('../my values.yaml', join(root, 'deploy/linked.yaml'));
    return root;
  }
  const check = (report, option, value) => {
    const root = project();
    return checkReportIsNoInput(join(root, report), new Map([[option, [value.replace('@', `${root}/`)]]]));
  };

  test.for([
    ['app.yaml', 'manifests', '@deploy/../app.yaml'],
    ['link', 'manifests', '@app.yaml'],
    ['hard', 'manifests', '@link'],
    ['app.yaml', 'manifests', '@a*.yaml'],
    ['deploy/app.json', 'manifests', '@deploy'],
    ['deploy/app.json', 'manifests', '@dep*'],
    ['my values.yaml', 'manifests', '@deploy'],
    ['app.yaml', 'manifests', '@overlay'],
    ['empty.yaml', 'values', '@empty.yaml'],
    ['chart/templates/app.yaml', 'chart', '@chart'],
    ['my values.yaml', 'helm-args', "--wait -f '@my values.yaml'"],
    ['token', 'helm-args', '--set-file=a.b=@token,c=d'],
    ['config', 'kubeconfig', '@config'],
    ['token', 'kubeconfig', '@config'],
  ])('at %s is refused with %s %s', async ([report, option, value]) => {
    await expect(check(report, option, value)).rejects.toThrow(new RegExp(`would overwrite .*${option}`));
  });

  test.for(['notes.json', 'other.yaml', 'deploy/old-report.json', 'deploy/touched.json', 'deploy/log.txt', 'new.json'])(
    'may replace %s',
    async (report) => {
      await expect(check(report, 'manifests', '@deploy')).resolves.toBeUndefined();
    },
  );

  test.for(['--manifests app.yaml', '--manifests app.yaml --typo', '--manifests - <app.yaml'])(
    'leaves the input of %s as it was',
    async (flags) => {
      const cwd = project();
      const before = readFileSync(join(cwd, 'app.yaml'), 'utf8');

      const run = await start(`$CLI plan --offline --report link ${flags}`, { cwd });

      expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('would overwrite') });
      expect(readFileSync(join(cwd, 'app.yaml'), 'utf8')).toBe(before);
    },
  );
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
