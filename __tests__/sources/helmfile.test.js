import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { isInstalled } from '../../scripts/lib/commands.js';
import { sourceOptionsOf } from '../../src/run/source-options.ts';
import { readSources } from '../../src/sources/sources.ts';
import {
  expectRefused,
  file,
  folder,
  HELMS,
  HUB_CHART,
  imagesFor,
  plan,
  pod,
  running,
  settingsOf,
} from '../support.js';

const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  'chart/templates/pod.yaml': `apiVersion: v1
kind: Pod
metadata: {name: app}
spec: {containers: [{name: c, image: "{{ .Release.Name }}:{{ .Values.tag | default .Release.Namespace }}"}]}
{{ with .Values.password }}{{ fail . }}{{ end }}`,
};

const release = (name, more) => ({ name, chart: './chart', ...more });

function planHelmfile(helmfile, options = {}) {
  const root = folder({ ...CHART, 'helmfile.yaml.gotmpl': helmfile });
  return plan({ helmfile: join(root, 'helmfile.yaml.gotmpl'), ...options });
}

afterEach(() => vi.unstubAllEnvs());

test('a missing helmfile program says how to install it', async () => {
  vi.stubEnv('PATH', folder({}));

  expectRefused(await plan({ helmfile: file('') }), /helmfile cannot be run/, /install it on the PATH/);
});

test('helmfile-args needs helmfile', async () => {
  expectRefused(await plan({ images: 'a:1', 'helmfile-args': '-e prod' }), /helmfile-args needs helmfile/);
});

describe.skipIf(!isInstalled('helmfile'))('with the real helmfile', { timeout: 120_000 }, () => {
  test.for(HELMS)("each release is in its own namespace, or else the run's, with Helm %s", async ([, helm]) => {
    const releases = [release('web', { namespace: 'one' }), release('web', { namespace: 'two' }), release('api')];
    const run = await planHelmfile(
      { releases: [...releases, release('off', { installed: false })] },
      { 'helm-path': helm },
    );

    expect(imagesFor(run)).toEqual(['api:home', 'web:one', 'web:two']);
    expect(run.groups[0].images.flatMap(({ from }) => from)).toEqual([
      expect.stringMatching(/^HelmfileRelease\/api > Pod\/app in namespace home/),
      expect.stringMatching(/^HelmfileRelease\/web > Pod\/app in namespace one/),
      expect.stringMatching(/^HelmfileRelease\/web > Pod\/app in namespace two/),
    ]);
    expect(run.warnings).toEqual([]);
  });

  test('helmfile-args chooses the environment and the releases, and cannot turn the output elsewhere', async () => {
    const helmfile = `environments: {prod: {values: [{tag: live}]}}
---
releases:
  - {name: web, chart: ./chart, values: [{tag: {{ .Values.tag }} }]}
  - {name: api, chart: ./chart}`;
    const elsewhere = folder({});
    const run = await planHelmfile(helmfile, { 'helmfile-args': `-e prod -l name=web --output-dir ${elsewhere}` });

    expect(imagesFor(run)).toEqual(['web:live']);
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  test("a hub is read as a hub, and does not hide the other releases' workloads", async () => {
    const alone = await plan({ chart: HUB_CHART, release: 'hub' });
    const run = await planHelmfile({ releases: [{ name: 'hub', chart: HUB_CHART }, release('web')] });

    expect(imagesFor(run)).toEqual([...imagesFor(alone), 'web:home'].sort());
    expect(run.chartChecksum).toMatch(/^[0-9a-f]{64}$/);
    expect(run.chartChecksum).toBe(alone.chartChecksum);
  });

  test.for(HELMS)("a release's patches and hooks count, with Helm %s", async ([, helm]) => {
    const hook = (name) => pod(running(`${name}:1`), { name, annotations: { 'helm.sh/hook': name } });
    const patch = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'app' }, spec: running('patched:1') };
    const root = folder({
      ...CHART,
      'chart/templates/pod.yaml': [hook('pre-upgrade'), pod(running('app:1')), hook('test')],
      'helmfile.yaml': { releases: [release('plain'), release('patched', { strategicMergePatches: [patch] })] },
    });
    const run = await plan({ helmfile: join(root, 'helmfile.yaml'), 'helm-path': helm });

    expect(imagesFor(run)).toEqual(['app:1', 'patched:1', 'pre-upgrade:1']);
  });

  test('releases for several clusters give a warning', async () => {
    const releases = ['eu/1', 'us/1'].map((kubeContext, tag) =>
      release('web', { kubeContext, values: [{ tag: `t${tag}` }] }),
    );
    const run = await planHelmfile({ releases });

    expect(imagesFor(run)).toEqual(['web:t0', 'web:t1']);
    expect(run.warnings).toEqual([expect.stringContaining('several clusters (eu/1, us/1)')]);
  });

  test.for([
    ['shop/templates/pod.yaml:5', { releases: [release('web', { values: [{ password: 'hunter2' }] })] }, ''],
    ['required env var `NOT_SET` is not set', 'password: hunter2\nother: {{ requiredEnv "NOT_SET" }}', '--debug'],
    ['environment(prod)', { releases: [release('web')] }, '-e prod'],
    ['unknown flag: --wrong', { releases: [release('web')] }, '--wrong=hunter2'],
  ])('a failure names %s, and no value', async ([reason, helmfile, args]) => {
    const run = await planHelmfile(helmfile, { 'helmfile-args': args });

    expectRefused(run, /helmfile could not render/, reason);
    expect(JSON.stringify(run)).not.toContain('hunter2');
  });

  test('cancelling ends helmfile and its hooks, and leaves no file', async () => {
    const [marks, temporary] = [folder({}), folder({})];
    const script = `echo $$ > ${marks}/new; mv ${marks}/new ${marks}/pid; exec sleep 600`;
    const hooks = [{ events: ['prepare'], command: 'sh', args: ['-c', script] }];
    const root = folder({ ...CHART, 'helmfile.yaml': { releases: [release('web', { hooks })] } });
    vi.stubEnv('RUNNER_TEMP', temporary);
    const controller = new AbortController();
    const options = sourceOptionsOf(settingsOf({ helmfile: join(root, 'helmfile.yaml') }), 'home');

    const reading = readSources({ log: { info() {} }, signal: controller.signal }, options);
    await vi.waitUntil(() => existsSync(join(marks, 'pid')), 60_000);
    controller.abort(new Error('stopped'));

    await expect(reading).rejects.toThrow('stopped');
    const pid = Number(readFileSync(join(marks, 'pid'), 'utf8'));
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(/ESRCH/), 30_000);
    expect(readdirSync(temporary)).toEqual([]);
  });
});
