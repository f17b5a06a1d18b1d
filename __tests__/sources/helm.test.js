import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { expectRefused, file, folder, HELMS, imagesFor, plan, pod, running, helmTest as test } from '../support.js';

const APP =
  'apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec: {containers: [{image: "{{ .Values.image.name }}:{{ .Values.image.tag }}"}]}';
const chartWith = (files) =>
  folder({
    'Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.2.3' },
    'values.yaml': { image: { name: 'app', tag: '1' } },
    'templates/app.yaml': APP,
    ...files,
  });

function packaged() {
  const directory = folder({});
  execFileSync('helm', ['package', chartWith(), '--destination', directory]);
  return { directory, archive: join(directory, 'app-1.2.3.tgz') };
}

describe.for(HELMS)('with Helm %s', ([, helm]) => {
  const render = (options) => plan({ chart: chartWith(), release: 'r', 'helm-path': helm, ...options });

  test('values, set, set-string and helm-args apply in Helm’s order', async () => {
    const values = [file({ image: { name: 'first', tag: '2' } }), file({ image: { name: 'second' } })];

    expect(imagesFor(await render({ values }))).toEqual(['second:2']);
    expect(imagesFor(await render({ values, set: 'image.name=set', 'set-string': 'image.tag=1.10' }))).toEqual([
      'set:1.10',
    ]);
    expect(imagesFor(await render({ 'helm-args': `-f ${values[0]} --set 'image.tag=3' --debug` }))).toEqual([
      'first:3',
    ]);
  });

  test('a set-string value keeps its line breaks', async () => {
    const chart = chartWith({
      'templates/f.yaml': '{{ if ne .Values.note "one\\n  two" }}{{ fail "split" }}{{ end }}',
    });

    expect(imagesFor(await render({ chart, 'set-string': 'note=one\n  two\nimage.tag=2\n' }))).toEqual(['app:2']);
  });

  test('reads a values file that PowerShell saved', async () => {
    const values = file(Buffer.from('\uFEFFimage:\r\n  tag: "5"\r\n', 'utf16le'));

    expect(imagesFor(await render({ values }))).toEqual(['app:5']);
  });

  test('reads an archive, and a chart in a repository', async () => {
    const { directory, archive } = packaged();
    const server = createServer(({ url }, response) => response.end(readFileSync(join(directory, url))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    await promisify(execFile)('helm', ['repo', 'index', directory]);
    for (const kind of ['CACHE', 'CONFIG']) vi.stubEnv(`HELM_${kind}_HOME`, join(directory, kind));
    onTestFinished(() => vi.unstubAllEnvs());

    const repository = { chart: 'app', 'chart-repo': `http://127.0.0.1:${server.address().port}` };
    expect(imagesFor(await render({ chart: archive }))).toEqual(['app:1']);
    expect(imagesFor(await render({ ...repository, 'chart-version': '1.2.3' }))).toEqual(['app:1']);
    expectRefused(await render({ ...repository, 'chart-version': '9.9.9' }), /9\.9\.9/);
  });

  test.for([
    [
      'a template that quotes it',
      { 'templates/f.yaml': '{{ fail (printf "bad token %s" .Values.token) }}' },
      /bad token/,
    ],
    ['a template that encodes it', { 'templates/f.yaml': '{{ fail (.Values.token | b64enc) }}' }, /f\.yaml/],
    ['a template that cuts it', { 'templates/f.yaml': '{{ fail (.Values.token | trunc 12) }}' }, /f\.yaml/],
    ['a schema', { 'values.schema.json': '{"properties": {"token": {"pattern": "^x$"}}}' }, /token/],
    ['a template that is no YAML', { 'templates/f.yaml': '{{ .Values.token }}' }, /f\.yaml/],
  ])("Helm's error from %s does not show a value", async ([, files, pattern]) => {
    const token = 'CANARY-4f9a-secret';
    for (const given of [
      { values: file({ token }) },
      { set: `token=${token}` },
      { 'helm-args': `--set-file token=${file(token)}` },
    ]) {
      const run = await render({ chart: chartWith(files), ...given });

      expectRefused(run, pattern);
      expect(JSON.stringify(run)).not.toMatch(/CANARY|Q0FOQVJZ/);
    }
  });

  test('a comma in a set value does not show the rest of it', async () => {
    const run = await render({ set: 'token=abc,CANARYrest' });

    expectRefused(run, /has no value/);
    expect(run.output).not.toContain('CANARY');
  });

  test('a chart name is never a flag or a command', async () => {
    const marker = join(folder({}), 'ran');
    for (const chart of ['--help', `$(touch ${marker})`])
      expectRefused(await render({ chart }), /Helm could not fetch/);
    expect(existsSync(marker)).toBe(false);
  });
});

test.for(['1.10', '20240318', '007'])('the unquoted tag %s is refused with its line', async (tag) => {
  const values = file(`image:\n  name: app\n  tag: ${tag}\n`);

  expectRefused(await plan({ chart: chartWith(), release: 'r', values }), new RegExp(`${tag} at .*input.yaml:3`));
});

test('a numeric tag that comes through unchanged, or that no image uses, is no error', async () => {
  const values = file('image: {tag: 3.11}\nunused: {image: {tag: 1.10}}');

  expect(imagesFor(await plan({ chart: chartWith(), release: 'r', values }))).toEqual(['app:3.11']);
});

test("Helm's error shows neither the chart's own values nor those that only Helm could fetch", async () => {
  const server = createServer((_, response) => response.end('token: CANARY-fetched'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const chart = chartWith({
    'values.yaml': { image: {}, token: 'CANARY-own' },
    'templates/f.yaml': '{{ fail .Values.token }}',
  });

  for (const values of [[], `http://127.0.0.1:${server.address().port}/values.yaml`]) {
    expectRefused(await plan({ chart, release: 'r', values }), /templates\/f\.yaml:1/, /^(?!.*CANARY)/s);
  }
});

test('a chart that refuses an upgrade without its lookups is rendered as an install', async () => {
  const chart = chartWith({ 'templates/f.yaml': '{{ if .Release.IsUpgrade }}{{ fail "give the password" }}{{ end }}' });

  expect(imagesFor(await plan({ chart, release: 'r', 'helm-args': '--is-upgrade' }))).toEqual(['app:1']);
});

test('a Helm that fails at once is an error and no crash', async () => {
  const helm = file('#!/bin/sh\necho "Error: no version is set" >&2\nexit 1\n', 'helm');

  for (let run = 0; run < 10; run++)
    expectRefused(await plan({ chart: 'x', release: 'r', 'helm-path': helm }), /no version is set/);
});

test("a chart's Knative Service is read, though a core Service is not even parsed", async () => {
  const service = { apiVersion: 'serving.knative.dev/v1', kind: 'Service', metadata: { name: 'web' } };
  const chart = chartWith({ 'templates/web.yaml': { ...service, spec: { template: { spec: running('web:1') } } } });

  expect(imagesFor(await plan({ chart, release: 'r' }))).toEqual(['app:1', 'web:1']);
});

test('a missing Helm is named', async () => {
  expectRefused(
    await plan({ chart: 'x', release: 'r', 'helm-path': 'no-such-helm' }),
    /no-such-helm[\s\S]*install Helm/,
  );
});

test('a Helm that hangs is ended at the timeout', async () => {
  const pidFile = file('', 'pid');
  const helm = file(`#!/bin/sh\necho $$ >${pidFile}\nexec sleep 600\n`, 'helm');

  const run = await plan({ chart: 'x', release: 'r', 'helm-path': helm, timeout: 2 });

  expect(run).toMatchObject({ exitCode: 1, problems: [{ cause: 'timeout' }] });
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(pidFile, 'utf8')), 0)).toThrow(/ESRCH/));
});

describe('k3s', () => {
  const k3s = (kind, spec) => ({
    apiVersion: 'helm.cattle.io/v1',
    kind,
    metadata: { name: 'app', namespace: 'kube-system' },
    spec,
  });
  const tagged = (tag) => ({ image: { tag } });
  const text = (tag) => JSON.stringify(tagged(tag));
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's', namespace: 'kube-system' },
    stringData: { c: text('c'), f: text('f') },
  };
  const LAYERS = [
    ['a', 'chart', { valuesContent: text('a') }],
    ['b', 'chart', { values: tagged('b') }],
    ['c', 'chart', { valuesSecrets: [{ name: 's', keys: ['c'] }] }],
    ['d', 'config', { valuesContent: text('d') }],
    ['e', 'config', { values: tagged('e') }],
    ['f', 'config', { valuesSecrets: [{ name: 's', keys: ['f'] }] }],
    ['1.10', 'chart', { set: { 'image.tag': '1.10', note: 'a,b' } }],
  ];

  test("each layer of values overrides those before it, in the controller's order", async () => {
    const specs = { chart: { chartContent: readFileSync(packaged().archive, 'base64') }, config: {} };
    for (const [tag, kind, fields] of LAYERS) {
      Object.assign(specs[kind], fields);
      const manifests = file([k3s('HelmChartConfig', specs.config), k3s('HelmChart', specs.chart), secret]);

      expect(imagesFor(await plan({ manifests }))).toEqual([`app:${tag}`]);
    }
  });

  test('values with ignoreUpdates are read if they are there, and only missed with a warning', async () => {
    const valuesSecrets = ['s', 'gone'].map((name) => ({ name, keys: ['c'], ignoreUpdates: true }));
    const chart = k3s('HelmChart', { chartContent: readFileSync(packaged().archive, 'base64'), valuesSecrets });

    const run = await plan({ manifests: file([chart, secret]) });

    expect([imagesFor(run), run.warnings]).toEqual([['app:c'], [expect.stringContaining('Secret/gone')]]);
  });

  test.for([
    [k3s('HelmChart', { chart: 'app', newField: 1 }), /spec\.newField/],
    [k3s('HelmChart', { chart: 'app', valuesSecrets: [{ name: 'gone', keys: ['k'] }] }), /Secret\/gone/],
    [k3s('HelmChart', { chart: 'https://%{KUBERNETES_API}%/static/app.tgz' }), /spec\.chart/],
    [k3s('HelmChartConfig', {}), /no HelmChart of its name/],
  ])('what cannot be honoured is an error: $1', async ([manifest, pattern]) => {
    const manifests = file([manifest, pod(running('a:1'))]);

    expectRefused(await plan({ manifests }), pattern, /ignore-kinds/);
    const run = await plan({ manifests, 'on-unread': 'warn' });
    expect([imagesFor(run), run.warnings]).toEqual([['a:1'], [expect.stringMatching(pattern)]]);
  });
});
