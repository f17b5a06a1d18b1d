import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect } from 'vitest';
import { isInstalled } from '../../../scripts/lib/commands.js';
import { LIMITS } from '../../../src/limits.ts';
import { templateChart } from '../../../src/sources/charts/render.ts';
import { traitsOf } from '../../../src/sources/charts/traits.ts';
import { Workspace } from '../../../src/sources/workspace.ts';
import { expectRefused, file, folder, HELMS, imagesFor, plan, helmTest as test } from '../../support.js';
import { application, REPO } from '../argo-cd/repositories.js';
import { fluxTest, kustomization, release, repository } from '../flux/repository.js';
import { chartOf, k3sChart, packed, podRunning } from './support.js';

const BY_VERSION = podRunning('kubectl:{{ .Capabilities.KubeVersion.Version }}');
const BY_STEP = `${podRunning('web:1')}{{ if .Release.IsUpgrade }}---\n${podRunning('migrate:1', 'migrate')}{{ else }}---\n${podRunning('seed:1', 'seed')}{{ end }}`;
const NEEDS_API = `{{ if not (.Capabilities.APIVersions.Has "acme.test/v1/Widget") }}{{ fail "no Widget" }}{{ end }}\n${podRunning('edge:1')}`;
const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.acme.test' },
  spec: { group: 'acme.test', names: { kind: 'Widget' }, versions: [{ name: 'v1', served: true }] },
};

/** The options that reach the files' `chart` by each route. */
const ROUTES = {
  chart: (files) => ({ chart: join(folder(files), 'chart'), release: 'r' }),
  'a packed dependency': (files) =>
    ROUTES.chart({
      ...chartOf('', 'chart', { name: 'top' }),
      'chart/charts/app-1.0.0.tgz': readFileSync(packed(files)),
    }),
  k3s: (files) => ({ manifests: file(k3sChart({ chartContent: readFileSync(packed(files), 'base64') })) }),
  Flux: (files) => ({ manifests: join(repository({ ...files, 'all.yaml': release('r') }), 'all.yaml') }),
  ...(isInstalled('helmfile') && {
    helmfile: (files) => ({
      helmfile: join(
        folder({ ...files, 'helmfile.yaml': { releases: [{ name: 'r', chart: './chart' }] } }),
        'helmfile.yaml',
      ),
    }),
  }),
};

describe.for(Object.entries(ROUTES))('through %s', { timeout: 120_000 }, ([route, optionsFor]) => {
  test('an install and an upgrade are planned together', async () => {
    const run = await plan(optionsFor(chartOf(BY_STEP)));

    expect([imagesFor(run), run.warnings]).toEqual([['migrate:1', 'seed:1', 'web:1'], []]);
    expect(run.groups[0].images.map(({ from }) => from.length)).toEqual([1, 1, 1]);
  });

  test('offline, an image that depends on the version is warned of, and the advice works', async () => {
    const options = optionsFor(chartOf(BY_VERSION));
    const option = route === 'helmfile' ? 'helmfile-args' : 'helm-args';

    expect((await plan(options)).warnings).toEqual([expect.stringContaining(`--kube-version in ${option}`)]);
    const told = await plan({ ...options, [option]: '--kube-version v1.31.2' });
    expect([imagesFor(told), told.warnings]).toEqual([['kubectl:v1.31.2'], []]);
  });

  test('an API that the sources define is there', async () => {
    const options = optionsFor(chartOf(NEEDS_API));

    expectRefused(await plan(options), /all\.yaml:1/);
    expect(imagesFor(await plan({ ...options, manifests: [options.manifests ?? [], file(CRD)].flat() }))).toEqual([
      'edge:1',
    ]);
  });
});

test.for(HELMS)(
  'with Helm %s, a chart that asks nothing is rendered once, and an idle question is no warning',
  async ([, helm]) => {
    const root = folder({ helm: `#!/bin/sh\necho "$1" >>"$0.calls"\nexec ${helm} "$@"\n` });
    const files = {
      ...chartOf(podRunning('web:1'), 'chart', { kubeVersion: '>=1.10.0-0' }),
      'chart/templates/NOTES.txt': '{{ .Release.IsUpgrade }}',
    };
    const legacy = podRunning(
      'web:{{ semverCompare "<1.21-0" .Capabilities.KubeVersion.Version | ternary "old" "new" }}',
    );

    await plan({ ...ROUTES.chart(files), 'helm-path': join(root, 'helm') });
    const run = await plan({ ...ROUTES.chart(chartOf(legacy)), 'helm-path': helm, 'helm-args': '--set a=1' });

    expect(readFileSync(join(root, 'helm.calls'), 'utf8')).toBe('template\n');
    expect([imagesFor(run), run.warnings]).toEqual([['web:new'], []]);
  },
);

test('a chart that refuses an upgrade is planned as an install, and --is-upgrade settles which it is', async () => {
  const refusing = `${podRunning('web:1')}{{ if .Release.IsUpgrade }}{{ fail "give the password" }}{{ end }}`;

  expect(imagesFor(await plan(ROUTES.chart(chartOf(refusing))))).toEqual(['web:1']);
  expect(imagesFor(await plan({ ...ROUTES.chart(chartOf(BY_STEP)), 'helm-args': '--is-upgrade' }))).toEqual([
    'migrate:1',
    'web:1',
  ]);
});

test('a refused upgrade is warned of only if it has pods of its own, and the advice works', async () => {
  const refusal = '{{ if .Release.IsUpgrade }}{{ $_ := required "give it" .Values.password }}{{ end }}';
  const optionsFor = (pods) => ROUTES.chart({ ...chartOf(pods), 'chart/templates/check.yaml': refusal });
  const installOnly = `{{ if not .Release.IsUpgrade }}\n${podRunning('seed:1')}{{ end }}`;

  expect((await plan(optionsFor(installOnly))).warnings).toEqual([]);
  expect((await plan(optionsFor(BY_STEP))).warnings).toEqual([expect.stringContaining('--set in helm-args')]);
  const told = await plan({ ...optionsFor(BY_STEP), 'helm-args': '--set password=any' });
  expect([imagesFor(told), told.warnings]).toEqual([['migrate:1', 'seed:1', 'web:1'], []]);
});

test('an upgrade counts if it only moves a pod, or has another image on a line of its own', async () => {
  const step = '{{ .Release.IsUpgrade | ternary "later" "first" }}';
  const pods = `${podRunning(`>-\n      web:${step}`)}---\n${podRunning('db:1', 'db')}  nodeSelector: {pool: ${step} }`;

  const run = await plan(ROUTES.chart(chartOf(pods)));

  expect(imagesFor(run, { labels: { pool: 'later' } })).toEqual(['db:1', 'web:first', 'web:later']);
});

test.for([undefined, '>=1.27.0-0'])(
  'an image for clusters before 1.29 is warned of, with kubeVersion %s',
  async (kubeVersion) => {
    const pod = podRunning('web:{{ semverCompare "<1.29-0" .Capabilities.KubeVersion.Version | ternary "old" "new" }}');

    const run = await plan(ROUTES.chart(chartOf(pod, 'chart', { kubeVersion })));

    expect(run.warnings).toEqual([expect.stringContaining('--kube-version')]);
  },
);

test('a version in an image on a line of its own is warned of', async () => {
  const run = await plan(ROUTES.chart(chartOf(BY_VERSION.replace('image: ', 'image:\n      '))));

  expect(run.warnings).toEqual([expect.stringContaining('--kube-version')]);
});

test('a cluster with more APIs than an argument can hold still tells a chart of those that it names', async () => {
  const group = (name, kinds) => ({
    metadata: { name },
    versions: [{ version: 'v1', resources: kinds.map((kind) => ({ responseKind: { kind } })) }],
  });
  const many = Array.from({ length: 5000 }, (_, index) => `Resource${index}`);
  const cluster = {
    getRaw: async () => ({ items: [group('ec2.aws.upbound.io', many), group('acme.test', ['Widget'])] }),
  };
  const ctx = { signal: new AbortController().signal, log: { info() {} } };
  const { chart } = ROUTES.chart(chartOf(NEEDS_API));
  const request = { title: 'it', chart, release: { name: 'r', namespace: 'a' }, values: [], flags: [] };

  const { text } = await templateChart(
    ctx,
    { options: { cluster, helmPath: 'helm' }, workspace: new Workspace() },
    request,
  );

  expect(text).toContain('edge:1');
});

test("a chart's archives are unpacked only up to the limit on input, all together", () => {
  const filled = packed({ ...chartOf(''), 'chart/crds/a.yaml': 'a' });
  const padded = gzipSync(Buffer.concat([gunzipSync(readFileSync(filled)), Buffer.alloc(LIMITS.inputBytes / 2.5)]), {
    level: 1,
  });

  expect(traitsOf(folder({ 'a.tgz': padded, 'b.tgz': padded, 'c.tgz': padded })).definitions).toEqual(['a', 'a']);
});

test('a packed dependency is known by its Chart.yaml, and a local one keeps to its own .helmignore alone', async () => {
  const dependencies = [
    { name: 'app', version: '1.0.0' },
    { name: 'part', version: '1.0.0', repository: 'file://../part' },
  ];
  const root = repository({
    ...chartOf('', 'chart', { name: 'top', dependencies }),
    'chart/charts/renamed.tgz': readFileSync(packed(chartOf(podRunning('packed:1')))),
    ...chartOf(podRunning('part:1', 'part'), 'part', { name: 'part' }),
    'part/templates/old.yaml': podRunning('old:1', 'old'),
    'chart/.helmignore': 'all.yaml\n',
    'part/.helmignore': 'templates/old.yaml\n',
  });

  expect(imagesFor(await plan({ chart: join(root, 'chart'), release: 'r' }))).toEqual(['packed:1', 'part:1']);
});

test('to Argo CD, every sync is a first install', async () => {
  const root = repository({
    ...chartOf(BY_STEP),
    'all.yaml': application('a', { source: { repoURL: REPO, path: 'chart' } }),
  });

  expect(imagesFor(await plan({ manifests: join(root, 'all.yaml'), source: `${REPO}=${root}` }))).toEqual([
    'seed:1',
    'web:1',
  ]);
});

fluxTest("Argo CD gives a chart no vendor's suffix, and a kustomization's charts its own version", async () => {
  const root = repository({
    ...chartOf(BY_VERSION, 'charts/app'),
    'kustomization.yaml': { helmCharts: [{ name: 'app' }] },
    'all.yaml': [
      application('a', { source: { repoURL: REPO, path: 'charts/app' } }),
      application('b', { source: { repoURL: REPO, path: '.', kustomize: { kubeVersion: '1.29.3' } } }),
    ],
  });
  const options = { source: `${REPO}=${root}`, 'helm-args': '--kube-version v1.31.4-eks-2d5f260' };

  expect(imagesFor(await plan({ manifests: join(root, 'all.yaml'), ...options }))).toEqual([
    'kubectl:v1.29.3',
    'kubectl:v1.31.4',
  ]);
});

const onlyIf = (condition) =>
  ROUTES.chart(chartOf(`${podRunning('web:1')}{{- if ${condition} }}\n---\n${podRunning('job:1', 'job')}{{ end }}`));

test('offline, a chart finds the kinds that every cluster has', async () => {
  expect(imagesFor(await plan(onlyIf('.Capabilities.APIVersions.Has "batch/v1/CronJob"')))).toEqual(['job:1', 'web:1']);
});

test.for([
  ['and .Release.IsUpgrade (lookup "v1" "Secret" "a" "b")', 1],
  ['gt .Release.Revision 1', 1],
  ['not (lookup "v1" "Secret" "a" "b")', 0],
  ['and .Values.migrate (lookup "v1" "Secret" "a" "b")', 0],
  ['lookup "v1" "Secret" "a" "b" }}{{ else', 0],
])('a pod under "if %s" gets %i warnings', async ([condition, count]) => {
  expect((await plan(onlyIf(condition))).warnings).toEqual(Array(count).fill(expect.stringContaining('not planned')));
});

test('offline, a chart that wants another version or an API is told how to give it', async () => {
  const old = chartOf(podRunning('web:1'), 'chart', { kubeVersion: '<1.19.0-0' });

  expectRefused(await plan(ROUTES.chart(old)), /--kube-version in helm-args/);
  expectRefused(
    await plan(ROUTES.chart(chartOf('{{ fail "deploy acme.test/v1 first" }}'))),
    /--api-versions in helm-args/,
  );
});

fluxTest("Flux's post-renderers apply to an upgrade too", async () => {
  const postRenderers = [{ kustomize: { images: [{ name: 'migrate', newTag: '2' }] } }];
  const root = repository({ ...chartOf(BY_STEP), 'all.yaml': release('r', { postRenderers }) });

  expect(imagesFor(await plan({ manifests: join(root, 'all.yaml') }))).toEqual(['migrate:2', 'seed:1', 'web:1']);
});

fluxTest.for([
  ["another chart's templates", { ...chartOf(CRD, 'other') }, release('other', {}, { chart: './other' })],
  [
    "another chart's crds",
    { ...chartOf('', 'other'), 'other/crds/a.yaml': CRD },
    release('other', {}, { chart: './other' }),
  ],
  ['a Kustomization', { 'crds/a.yaml': CRD }, kustomization('crds', './crds')],
  ["the chart's own crds", { 'chart/crds/a.yaml': CRD }, []],
])('an API is known from %s', async ([, files, object]) => {
  const root = repository({ ...chartOf(NEEDS_API), ...files, 'all.yaml': [release('edge'), object].flat() });

  expect(imagesFor(await plan({ manifests: join(root, 'all.yaml') }))).toEqual(['edge:1']);
});

test("helm-args reaches a k3s HelmChart among the manifests, and chart's values do not reach one that it installs", async () => {
  const chartContent = readFileSync(packed(chartOf(podRunning('inner:{{ .Values.tag | default "own" }}'))), 'base64');
  const given = { 'helm-args': '--set tag=given' };

  expect(imagesFor(await plan({ manifests: file(k3sChart({ chartContent })), ...given }))).toEqual(['inner:given']);
  expect(imagesFor(await plan({ ...ROUTES.chart(chartOf(k3sChart({ chartContent }))), ...given }))).toEqual([
    'inner:own',
  ]);
});
