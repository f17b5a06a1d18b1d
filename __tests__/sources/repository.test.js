import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sourceOptionsOf } from '../../src/run/source-options.ts';
import { readSources } from '../../src/sources/sources.ts';
import { expectRefused, file, imagesFor, plan, settingsOf, yaml } from '../support.js';
import { app, application, applicationSet, chart, planRepository, REPO } from './argo-cd/repositories.js';
import {
  deployment,
  ENCRYPTED,
  fluxTest,
  git,
  kustomization,
  planIn,
  release,
  repository,
  secret,
} from './flux/repository.js';

const from = (path, more) => ({ source: { repoURL: REPO, path, ...more } });
const tagged = (tag) => ({ helm: { valuesObject: { tags: { web: tag } } } });

fluxTest('a root Application is read beside a kustomization that does not list it, and the rest is named', async () => {
  const files = {
    ...chart('chart'),
    'apps/argocd.yaml': application('argocd', from('argocd')),
    'apps/web.yaml': application('web', from('chart', tagged('1'))),
    'apps/stale.yaml': application('stale', from('chart', tagged('stale'))),
    'apps/kustomization.yaml': { resources: ['argocd.yaml', 'web.yaml'] },
    'argocd/kustomization.yaml': { resources: ['server.yaml'] },
    'argocd/server.yaml': app('server:1'),
    'argocd/root.yaml': application('root', from('apps', { kustomize: { namePrefix: 'root-' } })),
    'tools/kustomization.yaml': 'resources:\n- tool.yaml\n# - off.yaml\n',
    'tools/tool.yaml': app('tool:1'),
    'tools/by-hand.yaml': application('by-hand', from('chart', tagged('2'))),
    'tools/off.yaml': application('off', from('chart', tagged('off'))),
    'tools/debug.yaml': app('debug:1'),
  };
  const run = await planRepository(files, {}, '.');

  expect(imagesFor(run)).toEqual(['server:1', 'tool:1', 'web:1', 'web:2', 'web:off']);
  expect(run.output).toContain('Application/root > Application/root-web');
  expect(run.output).toMatch(/no kustomization lists them: \S*debug\.yaml;/);
  expect(run.output).toMatch(/applied by hand: .*off\.yaml/);
  expect(run.warnings).toEqual([]);
});

fluxTest('an Application beside its chart is read, unlike one in the values', async () => {
  const files = {
    ...chart('apps/shop'),
    'apps/shop/application.yaml': application('shop', from('apps/shop', tagged('1'))),
    'apps/shop/values-extra.yaml': { extraObjects: [application('extra', from('apps/shop', tagged('extra')))] },
    'apps/api/application.yaml': application('api', from('api')),
    'api/api.yaml': app('api:1'),
  };
  const run = await planRepository(files, {}, 'apps');

  expect([imagesFor(run), run.warnings]).toEqual([['api:1', 'web:1'], []]);
});

fluxTest('every Application beside a chart is read, whatever a comment says', async () => {
  const files = {
    ...chart('shop'),
    'shop/dev.yaml': application('dev', from('shop', tagged('dev'))),
    'shop/prod.yaml': application('prod', from('shop', tagged('prod'))),
    ...chart('apps/old'),
    'apps/old/app.yaml': application('old', from('apps/old', tagged('old'))),
    'apps/other.yaml': application('other', from('shop', tagged('other'))),
    'apps/kustomization.yaml': 'resources:\n- other.yaml\n# - old/app.yaml\n',
  };
  const run = await planRepository(files, {}, '.');

  expect([imagesFor(run), run.warnings]).toEqual([['web:dev', 'web:old', 'web:other', 'web:prod'], []]);
});

fluxTest("each overlay's resources refer to its own namesakes", async () => {
  const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
  const overlay = (name) => ({
    [`${name}/kustomization.yaml`]: { resources: ['all.yaml'] },
    [`${name}/all.yaml`]: [
      object('serving.kserve.io/v1alpha1', 'ClusterServingRuntime', 'runtime', {
        supportedModelFormats: [{ name: 'onnx', autoSelect: true }],
        containers: [{ name: 'kserve-container', image: `server:${name}` }],
      }),
      object('serving.kserve.io/v1beta1', 'InferenceService', 'model', {
        predictor: { model: { modelFormat: { name: 'onnx' } }, nodeSelector: { pool: name } },
      }),
      object('tekton.dev/v1', 'Task', 'task', { steps: [{ name: 'step', image: `task:${name}` }] }),
      object('tekton.dev/v1', 'TaskRun', 'run', {
        taskRef: { name: 'task' },
        podTemplate: { nodeSelector: { pool: name } },
      }),
    ],
  });
  const run = await planIn(repository({ ...overlay('prod'), ...overlay('staging') }), '.');

  for (const pool of ['prod', 'staging'])
    expect(imagesFor(run, { labels: { pool } })).toEqual([`server:${pool}`, `task:${pool}`]);
});

fluxTest("an overlay that patches Dapr's Component is built", async () => {
  const patch = '- {op: add, path: /spec/version, value: v1}';
  const root = repository({
    'base/kustomization.yaml': { resources: ['web.yaml'] },
    'base/web.yaml': app('web:dev'),
    'prod/kustomization.yaml': {
      resources: ['../base'],
      images: [{ name: 'web', newTag: 'live' }],
      patches: [{ target: { kind: 'Component' }, patch }],
    },
  });

  expect(imagesFor(await planIn(root, '.'))).toEqual(['web:live']);
});

fluxTest("other tools' files in a repository give no warning and no refusal", async () => {
  const root = repository({
    'k8s/kustomization.yaml': { resources: ['web.yaml'] },
    'k8s/web.yaml': app('web:1'),
    'indented.yaml': yaml(app('indented:1')).replace(/^/gm, '  '),
    'values/a.yaml': { controller: { kind: 'DaemonSet' } },
    'values/b.yaml': { kind: 'Deployment', image: { repository: 'acme/b', tag: '1' } },
    'ansible/play.yml': '- k8s: {apiVersion: v1, kind: Pod}\n  name: {{ a }} b\n',
    'kind.yaml': { apiVersion: 'kind.x-k8s.io/v1alpha4', kind: 'Cluster', nodes: [{ image: 'kindest/node:v1.30.0' }] },
    'skaffold.yaml': { apiVersion: 'skaffold/v4', kind: 'Config', build: { artifacts: [{ image: 'ghcr.io/a/web' }] } },
  });
  const run = await planIn(root, '.', { 'on-unread': 'fail' });

  expect(imagesFor(run)).toEqual(['indented:1', 'web:1']);
  expect(run.warnings).toEqual([]);
});

test('a folder that a git generator excludes is not read alone, unless it holds an Application', async () => {
  const directories = [{ path: 'apps/*' }, { path: 'apps/old', exclude: true }, { path: 'apps/own', exclude: true }];
  const generators = [{ git: { repoURL: REPO, revision: 'HEAD', directories } }];
  const files = {
    'apps/web/pod.yaml': app('web:1'),
    'apps/old/pod.yaml': app('old:1'),
    'apps/own/set.yaml': [applicationSet({ generators }, '{{path.basename}}', from('{{path}}').source), app('own:1')],
  };

  expect(imagesFor(await planRepository(files, {}, '.'))).toEqual(['own:1', 'web:1']);
});

test("a targetRevision that is one of the checkout's tags pins it, whatever it looks like", async () => {
  const at = (name) => ({ [`${name}.yaml`]: application('web', from('web', { targetRevision: name })) });
  const root = repository({ 'web/pod.yaml': app('web:1'), ...at('stable'), ...at('newest'), ...at('main') });
  for (const tag of ['stable', 'newest']) {
    git(root, 'commit', '--quiet', '--allow-empty', '-m', tag);
    git(root, 'tag', tag);
  }
  const warningsAt = async (name) => (await planIn(root, `${name}.yaml`, { source: `${REPO}=${root}` })).warnings;

  expect(await warningsAt('stable')).toEqual([expect.stringContaining('is pinned to stable')]);
  expect([...(await warningsAt('newest')), ...(await warningsAt('main'))]).toEqual([]);
});

fluxTest('an unquoted no or off in the values of an object is a boolean', async () => {
  const values = 'valuesObject: {tags: {a: no, b: "no", c: Off, d: yes, e: none}}';
  const text = yaml(application('web', from('chart', { helm: { valuesObject: 0 } }))).replace(
    'valuesObject: 0',
    values,
  );
  const run = await planRepository({ ...chart('chart'), 'root.yaml': text });

  expect(imagesFor(run)).toEqual(['a:false', 'b:no', 'c:false', 'd:true', 'e:none']);
});

test('a workflow whose only image has no value warns, and is refused only by on-unread', async () => {
  const template = { name: 'run', inputs: { parameters: [{ name: 'image' }] } };
  const manifests = file({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'WorkflowTemplate',
    metadata: { name: 'job' },
    spec: { templates: [{ ...template, container: { image: '{{inputs.parameters.image}}' } }] },
  });
  const run = await plan({ manifests });

  expect(imagesFor(run)).toEqual([]);
  expect(run.warnings).toEqual([expect.stringContaining('WorkflowTemplate/job')]);
  expectRefused(await plan({ manifests, 'on-unread': 'fail' }), /WorkflowTemplate\/job/);
});

test('an image that include may pull has its pull secrets, and an encrypted one stops nothing', async () => {
  const login = (name, text) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/dockerconfigjson',
    metadata: { name },
    stringData: { '.dockerconfigjson': text },
  });
  const spec = { imagePullSecrets: [{ name: 'plain' }, { name: 'sealed' }], worker: { sidecarImage: 'ghcr.io/a/b:1' } };
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, spec };
  const root = repository({
    'all.yaml': [widget, login('plain', '{}'), login('sealed', ENCRYPTED), login('other', '{}')],
  });
  const settings = settingsOf({ mode: 'plan', manifests: join(root, 'all.yaml'), include: 'ghcr.io/*' });
  const ctx = { signal: new AbortController().signal, log: console };
  const { needs, secrets } = await readSources(ctx, sourceOptionsOf(settings, 'home'));

  expect(needs).toEqual([]);
  expect(secrets.map(({ name }) => name)).toEqual(['plain']);
});

fluxTest(
  "a root Application is read beside a whole repository's kustomization, and so is a file that is named",
  async () => {
    const root = repository({
      'kustomization.yaml': { resources: ['web.yaml'] },
      'web.yaml': app('web:1'),
      'debug.yaml': app('debug:1'),
      'root.yaml': application('root', from('apps')),
      'apps/db.yaml': app('db:1'),
    });
    const source = `${REPO}=${root}`;

    expect(imagesFor(await plan({ manifests: root, source }))).toEqual(['db:1', 'web:1']);
    expect(imagesFor(await plan({ manifests: [join(root, 'debug.yaml'), root], source }))).toContain('debug:1');
  },
);

fluxTest.for([
  ['the top', ''],
  ['a subfolder', 'deploy/'],
])('what may be deployed on its own below a kustomization in %s is named, and can be added', async ([, at]) => {
  const overlay = (newTag) => ({ resources: ['../../base'], images: [{ name: 'web', newTag }] });
  const files = {
    'kustomization.yaml': 'resources:\n- overlays/dev\n# - ./off/ks.yaml\n',
    'base/kustomization.yaml': { resources: ['web.yaml'] },
    'base/web.yaml': app('web:0'),
    'overlays/dev/kustomization.yaml': overlay('dev'),
    'overlays/prod/kustomization.yaml': overlay('prod'),
    'cluster/apps.yaml': kustomization('apps', `./${at}apps`),
    'apps/db.yaml': app('db:1'),
    'off/ks.yaml': kustomization('off', `./${at}off/app`),
    'off/app/kustomization.yaml': { resources: [] },
  };
  const root = repository(Object.fromEntries(Object.entries(files).map(([name, content]) => [at + name, content])));
  const left = ['cluster', 'overlays/prod'].map((path) => join(root, at, path));
  const run = await planIn(root, '.');
  const whole = await plan({ manifests: [...left, root] });

  expect(imagesFor(run)).toEqual(['web:dev']);
  expect(run.warnings).toEqual([expect.stringContaining(`does not list them: ${left[0]}/apps.yaml, ${left[1]};`)]);
  expect(imagesFor(whole)).toEqual(['db:1', 'web:dev', 'web:prod']);
  expect(whole.warnings).toEqual([]);
});

fluxTest('a chart of Applications that nothing installs is named', async () => {
  const root = repository({
    'root/Chart.yaml': { apiVersion: 'v2', name: 'root', version: '1.0.0' },
    'root/templates/web.yaml': application('web', from('web', { kustomize: { images: ['web:{{ .Release.Name }}'] } })),
    'web/kustomization.yaml': { resources: ['web.yaml'] },
    'web/web.yaml': app('web:0'),
    ...chart('unused'),
  });
  git(root, 'remote', 'add', 'origin', REPO);
  const given = await planIn(root, '.', { chart: join(root, 'root'), release: 'prod' });
  const installed = await plan({ manifests: [root, file(application('root', from('root')))] });

  expect((await planIn(root, '.')).warnings).toEqual([expect.stringMatching(/nothing installs the chart in \S+root,/)]);
  expect(imagesFor(given)).toContain('web:prod');
  expect(imagesFor(installed)).toEqual(['web:root']);
  expect([...given.warnings, ...installed.warnings]).toEqual([]);
});

fluxTest("an encrypted pull secret in a cluster's own folder stops nothing", async () => {
  const root = repository({
    'cluster/all.yaml': [
      kustomization('apps', './apps'),
      deployment('agent', 'agent:1', { imagePullSecrets: [{ name: 'login' }] }, { namespace: 'flux-system' }),
      secret('login', { '.dockerconfigjson': ENCRYPTED }, { type: 'kubernetes.io/dockerconfigjson' }),
    ],
    'apps/web.yaml': app('web:1'),
  });

  expect(imagesFor(await planIn(root))).toEqual(['agent:1', 'web:1']);
});

async function sourcesOf(options) {
  const ctx = { signal: new AbortController().signal, log: { info() {}, warn() {} } };
  return readSources(ctx, sourceOptionsOf(settingsOf({ mode: 'plan', ...options }), 'flux-system'));
}

const pullSecret = (name, text) =>
  secret(name, { '.dockerconfigjson': text }, { type: 'kubernetes.io/dockerconfigjson' });

fluxTest(
  "pull secrets and accounts come from any rendering of a repository, and from the pods' own cluster",
  async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'web' } };
    const cluster = (name) => ({
      [`clusters/${name}/all.yaml`]: [
        kustomization('apps', `./apps/${name}`),
        kustomization('logins', `./logins/${name}`),
      ],
      [`logins/${name}/all.yaml`]: [
        { ...account, imagePullSecrets: [{ name: 'by-account' }] },
        pullSecret('by-account', `${name} account`),
        pullSecret('by-pod', `${name} pod`),
        pullSecret('sealed', ENCRYPTED),
        pullSecret('unused', name),
      ],
    });
    const listing = (name) =>
      deployment(name, `${name}:1`, { imagePullSecrets: [{ name: 'by-pod' }, { name: 'sealed' }] });
    const root = repository({
      ...cluster('dev'),
      ...cluster('prod'),
      'apps/dev/none.yaml': '',
      'apps/prod/all.yaml': [
        deployment('web', 'web:1', { serviceAccountName: 'web' }),
        listing('db'),
        kustomization('more', './more'),
      ],
      'more/all.yaml': listing('more'),
    });
    const { secrets } = await sourcesOf({ manifests: join(root, 'clusters') });

    expect(secrets.map(({ data }) => atob(data['.dockerconfigjson'])).sort()).toEqual(['prod account', 'prod pod']);
  },
);

fluxTest("a chart's pods take no Secret from plain manifests, as the copy would need a new permission", async () => {
  const root = repository({
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' },
    'chart/templates/web.yaml': deployment('web', 'web:1', { imagePullSecrets: [{ name: 'login' }] }),
  });
  const found = await sourcesOf({
    manifests: file(pullSecret('login', '{}')),
    chart: join(root, 'chart'),
    release: 'web',
  });

  expect(found.needs.flatMap(({ secrets }) => secrets)).toEqual([{ name: 'login', namespace: 'flux-system' }]);
  expect(found.secrets).toEqual([]);
});

fluxTest("a chart that only defines or mentions Argo CD's kinds is not said to hold Applications", async () => {
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'applications.argoproj.io', annotations: { 'argocd.argoproj.io/sync-wave': '-1' } },
    spec: { group: 'argoproj.io', names: { kind: 'Application' } },
  };
  const root = repository({
    'argo-cd/Chart.yaml': { apiVersion: 'v2', name: 'argo-cd', version: '1.0.0' },
    'argo-cd/templates/crd.yaml': definition,
    'web/kustomization.yaml': { resources: ['web.yaml'] },
    'web/web.yaml': app('web:0'),
  });

  expect((await planIn(root, '.')).warnings).toEqual([]);
});

fluxTest('a chart of Applications that a HelmRelease installs is read without a warning', async () => {
  const root = repository({
    'cluster/root.yaml': release('root', {}, { chart: './root' }),
    'root/Chart.yaml': { apiVersion: 'v2', name: 'root', version: '1.0.0' },
    'root/templates/web.yaml': application('web', from('web')),
    'web/web.yaml': app('web:0'),
  });
  git(root, 'remote', 'add', 'origin', REPO);
  const run = await planIn(root, '.');

  expect(imagesFor(run)).toEqual(['web:0']);
  expect(run.warnings).toEqual([]);
});

test.for([{ 'ignore-kinds': 'Application/web' }, { 'on-unread': 'warn' }])(
  "with %j, a plugin's folder is read if manifests names it, and not if it is only found",
  async (options) => {
    const root = repository({
      'argocd/all.yaml': [application('web', from('web', { plugin: { name: 'own' } })), app('other:1')],
      'web/pod.yaml': app('web:1'),
    });
    const imagesIn = async (...paths) =>
      imagesFor(
        await plan({ manifests: paths.map((path) => join(root, path)), source: `${REPO}=${root}`, ...options }),
      );

    expect(await imagesIn('argocd', 'web')).toEqual(['other:1', 'web:1']);
    expect(await imagesIn('.')).toEqual(['other:1']);
  },
);

test.for([
  `{% if web %}\n${yaml(app('shop:1'))}{% endif %}\n`,
  yaml(app('shop:TAG')).replace('shop:TAG', '{{ image }}'),
])('a searched template of a manifest is refused, or with on-unread warn named: %#', async (text) => {
  const root = repository({ 'web.yaml': app('web:1'), 'templates/shop.yaml': text });
  const run = await planIn(root, '.', { 'on-unread': 'warn' });

  expect([imagesFor(run), run.warnings]).toEqual([['web:1'], [expect.stringContaining('shop.yaml is a template')]]);
  expectRefused(await planIn(root, '.'), /shop\.yaml/);
});

test("another tool's file that does not parse is named and passed over, unless manifests names it", async () => {
  const root = repository({
    'web.yaml': app('web:1'),
    'tsconfig.json': '{ // strict\n"a": [}',
    'broken/pod.yaml': 'kind: Pod\n[',
  });
  const run = await plan({ manifests: join(root, '*.*') });

  expect([imagesFor(run), run.warnings]).toEqual([['web:1'], [expect.stringContaining('tsconfig.json')]]);
  expectRefused(await planIn(root, 'tsconfig.json'), /not valid YAML/);
  expectRefused(await planIn(root, '.'), /pod\.yaml/);
});
