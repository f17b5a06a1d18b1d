// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux's variables
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { expectRefused, file, folder, imagesFor, plan, yaml } from '../../support.js';
import {
  chartFiles,
  configMap,
  deployment,
  ENCRYPTED,
  fluxTest,
  fromsOf,
  git,
  kustomization,
  planIn,
  release,
  repository,
  secret,
  source,
} from './repository.js';

const from = (kind, name) => ({ postBuild: { substituteFrom: [{ kind, name }] } });
const fromGit = (name) => ({ sourceRef: { kind: 'GitRepository', name } });
const pool = (value) => ({
  target: { kind: 'Deployment' },
  patch: yaml([{ op: 'add', path: '/spec/template/spec/nodeSelector', value: { pool: value } }]),
});
const APP = {
  'apps/kustomization.yaml': {
    resources: ['web.yaml', '../shared/db.yaml'],
    images: [{ name: 'web', newName: 'acme/web', newTag: '2' }],
    patches: [pool('file')],
  },
  'apps/web.yaml': deployment('web', 'web:1'),
  'apps/unlisted.yaml': deployment('unlisted', 'unlisted:1'),
  'shared/db.yaml': deployment('db', 'db:${DB:=15}'),
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['cache.yaml'],
  },
  'extra/cache.yaml': deployment('cache', 'cache:1'),
  'loose/a.yaml': deployment('a', 'a:${TAG%.*}', { nodeSelector: { pool: '${POOL,,}' } }),
  'loose/deep/er/b.yml': deployment(
    'b',
    'b:1',
    {},
    { annotations: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled', script: '${a.b}' } },
  ),
  'loose/c.json': JSON.stringify(deployment('c', 'c:1')),
  'loose/built/kustomization.yaml': { resources: ['d.yaml'] },
  'loose/built/d.yaml': deployment('d', 'd:1'),
  'loose/built/e.yaml': deployment('e', 'e:1'),
};

fluxTest.for([
  [
    'images',
    './apps',
    {
      images: [
        { name: 'web', newName: 'other/web', newTag: '3' },
        { name: 'other/web', newName: 'mirror/web' },
      ],
      postBuild: { substitute: { DB: '16' } },
    },
  ],
  ['patches and variables', 'apps', { patches: [pool('flux')], postBuild: { substitute: { OTHER: 'x' } } }],
  [
    'components and names',
    './apps/',
    {
      components: ['../extra', '../gone'],
      ignoreMissingComponents: true,
      targetNamespace: 'shop',
      namePrefix: 'x-',
      postBuild: { substitute: { DB: '17' } },
    },
  ],
  ['no kustomization file', './loose', { postBuild: { substitute: { TAG: '1.2.3', POOL: 'GPU' } } }],
])('with %s, the plan is that of what flux build gives', async ([, path, spec]) => {
  const root = repository({ ...APP, 'cluster/apps.yaml': kustomization('apps', path, spec) });
  git(root, 'add', '.');
  const ours = await planIn(root);
  expect(git(root, 'status', '--porcelain', '--ignored')).not.toMatch(/^.[^ ]/m);
  const flags = ['--path', path, '--kustomization-file', 'cluster/apps.yaml', '--dry-run'];
  const theirs = await plan({
    manifests: file(execFileSync('flux', ['build', 'kustomization', 'apps', ...flags], { cwd: root })),
  });

  expect(ours.problems).toEqual([]);
  expect(ours.checksum).toBe(theirs.checksum);
  expect(fromsOf(ours).sort()).toEqual(
    fromsOf(theirs)
      .map((one) => `Kustomization/apps > ${one}`)
      .sort(),
  );
});

fluxTest('a bootstrap is read once, as Flux applies it, from its folder or from the top', async () => {
  const root = repository({
    'cluster/flux-system/kustomization.yaml': { resources: ['sync.yaml', 'controller.yaml'] },
    'cluster/flux-system/controller.yaml': deployment('controller', 'controller:1'),
    'cluster/flux-system/sync.yaml': kustomization('flux-system', './cluster', {
      images: [{ name: 'controller', newTag: '2' }],
      ...from('ConfigMap', 'settings'),
    }),
    'cluster/settings.yaml': configMap('settings', { STAGE: 'prod' }),
    'cluster/apps.yaml': kustomization('apps', './apps/${STAGE}', { postBuild: { substitute: { POOL: 'a' } } }),
    'apps/prod/web.yaml': deployment('web', 'web:1', { nodeSelector: { pool: '${POOL}' } }),
    'apps/prod/release.yaml': release('shop'),
    'renovate.json': '{ not json',
    'values/unused.yaml': 'replicas: 3',
    ...chartFiles(),
  });
  for (const path of ['cluster', '.']) {
    const run = await planIn(root, path);

    expect(imagesFor(run, { labels: { pool: 'a' } })).toEqual(['app:chart', 'controller:2', 'web:1']);
    expect(run.warnings).toEqual([]);
    expect(fromsOf(run)).toContain(
      'Kustomization/cluster/flux-system > Kustomization/flux-system > Kustomization/apps > HelmRelease/shop > Pod/shop-app in namespace flux-system',
    );
    expect(fromsOf(run)).toHaveLength(3);
  }
});

fluxTest('each cluster of a repository has its own variables', async () => {
  const cluster = (name) => ({
    [`clusters/${name}/all.yaml`]: [
      kustomization('apps', './apps', from('ConfigMap', 'settings')),
      configMap('settings', { TAG: name }),
    ],
  });
  const root = repository({ ...cluster('prod'), ...cluster('test'), 'apps/web.yaml': deployment('web', 'web:${TAG}') });

  expect(imagesFor(await planIn(root, '.'))).toEqual(['web:prod', 'web:test']);
  expect(imagesFor(await planIn(root, 'clusters/test'))).toEqual(['web:test']);
});

fluxTest('variables and sources are waited for, however deep they are defined', async () => {
  const root = repository({
    'cluster/all.yaml': [
      kustomization('apps', './apps', { ...from('ConfigMap', 'settings'), ...fromGit('late') }),
      kustomization('outer', './outer', from('Secret', 'outside')),
    ],
    'outer/inner.yaml': kustomization('inner', './inner', from('Secret', 'outside')),
    'inner/all.yaml': [
      configMap('settings', { TAG: '2\n' }),
      source('GitRepository', 'late', { url: 'ssh://git@example.com:22/Acme/fleet' }),
    ],
    'apps/web.yaml': deployment('web', 'web:${TAG:=1}'),
  });
  git(root, 'remote', 'add', 'origin', 'https://token@example.com/acme/fleet.git/');
  const run = await planIn(root);

  expect(imagesFor(run)).toEqual(['web:2']);
  expect(run.warnings).toEqual([
    expect.stringMatching(/Secret\/outside .*Kustomization\/outer .*not in the manifests/),
  ]);
});

fluxTest.for([
  ['an annotation', deployment('web', 'web:1', {}, { annotations: { host: '${HIDDEN}.${HOME}' } }), undefined],
  ['an image', deployment('web', 'web:${HIDDEN:=1}'), /Deployment\/web.*\$\{HIDDEN\}/],
  ['an image, from the environment', deployment('web', 'web:${PATH}'), /\$\{PATH\}/],
  ['a selector', deployment('web', 'web:1', { nodeSelector: { pool: '${UNSET}' } }), /\$\{UNSET\}/],
  [
    'a count of GPUs',
    deployment('web', 'web:1', { resources: { limits: { 'nvidia.com/gpu': '${UNSET}' } } }),
    /\$\{UNSET\}/,
  ],
  [
    "a toleration's operator",
    deployment('web', 'web:1', { tolerations: [{ key: 'a', operator: '${UNSET}' }] }),
    /\$\{UNSET\}/,
  ],
])('a variable that cannot be known in %s', async ([, workload, refusal]) => {
  const root = repository({
    'cluster/all.yaml': [
      kustomization('apps', './apps', {
        postBuild: { substituteFrom: ['sealed', 'outside'].map((name) => ({ kind: 'Secret', name })) },
      }),
      secret('sealed', { HIDDEN: ENCRYPTED }),
    ],
    'apps/web.yaml': workload,
  });
  const run = await planIn(root);

  expect(run.output).toMatch(/Secret\/sealed .* is encrypted/);
  if (refusal) expectRefused(run, refusal);
  else expect(imagesFor(run)).toEqual(['web:1']);
});

fluxTest("an encrypted pull secret, and Flux's ignored files, stop nothing", async () => {
  const root = repository({
    'cluster/all.yaml': [
      kustomization('apps', './apps', { targetNamespace: 'home' }),
      kustomization('empty', './empty'),
    ],
    'apps/web.yaml': deployment('web', 'web:1', { imagePullSecrets: [{ name: 'login' }] }),
    'apps/login.yaml': secret('login', { '.dockerconfigjson': ENCRYPTED }, { type: 'kubernetes.io/dockerconfigjson' }),
    'apps/.sops.yaml': 'creation_rules: []',
    'apps/old/web.yaml': deployment('old', 'old:1'),
    'apps/notes.yaml': 'not: an object',
    'apps/.sourceignore': 'notes.*',
    '.sourceignore': '/apps/old/',
    'empty/README.md': '',
  });

  expect(imagesFor(await planIn(root))).toEqual(['web:1']);
});

fluxTest('all that cannot be rendered is named at once, and can be ignored or warned of', async () => {
  const root = repository({
    'cluster/all.yaml': [
      source('GitRepository', 'vendor', { url: 'https://user:hunter2@example.com/vendor' }),
      kustomization('bought-a', './apps', fromGit('vendor')),
      kustomization('bought-b', './gone'),
      release('bought-c', {}, { sourceRef: { kind: 'HelmRepository', name: 'unknown' } }),
      kustomization('own', './apps'),
    ],
    'apps/web.yaml': deployment('web', 'web:1'),
  });
  const refused = await planIn(root);
  const warned = await planIn(root, 'cluster', { 'on-unread': 'warn' });

  expectRefused(refused, /source to flux-system\/vendor=DIR/, /ignore-kinds/);
  expect(refused.problems.map(({ message }) => message.match(/bought-./g).join()).sort()).toEqual([
    'bought-a',
    'bought-b',
    'bought-c',
  ]);
  expect(refused.output).not.toContain('hunter2');
  expect(imagesFor(warned)).toEqual(['web:1']);
  expect(warned.warnings.join().match(/\w+\/bought-./g)).toHaveLength(3);
  expect(imagesFor(await planIn(root, 'cluster', { 'ignore-kinds': '*/bought-*' }))).toEqual(['web:1']);
});

fluxTest('a source is named by name or by URL, and its pin is compared with what is checked out', async () => {
  const vendor = repository({ 'web.yaml': deployment('web', 'vendor:1') });
  git(vendor, 'commit', '--quiet', '--allow-empty', '--message', 'First');
  git(vendor, 'tag', 'v1');
  const run = async (ref, key) => {
    const objects = [
      source('GitRepository', 'vendor', { url: 'https://example.com/acme/vendor', ref }),
      kustomization('bought', '/', fromGit('vendor')),
    ];
    const planned = await plan({ manifests: file(objects), source: `${key}=${vendor}` });
    expect(imagesFor(planned)).toEqual(['vendor:1']);
    return planned.warnings.join();
  };

  expect(await run({ tag: 'v1' }, 'flux-system/vendor')).toBe('');
  expect(await run({ commit: git(vendor, 'rev-parse', 'HEAD') }, 'git@example.com:acme/vendor.git')).toBe('');
  expect(await run({ branch: 'next' }, 'flux-system/vendor')).toBe('');
  expect(await run({ tag: 'v2' }, 'flux-system/vendor')).toMatch(/vendor is pinned to v2/);
  expectRefused(await plan({ images: 'a', source: 'vendor' }), /NAME_OR_URL=DIR/);
  expectRefused(await plan({ manifests: vendor, source: `a/b=${join(folder({}), 'gone')}` }), /is not a folder/);
});

fluxTest("another cluster's folder, and an ignored one, are not read alone; a cycle ends", async () => {
  const root = repository({
    'cluster/all.yaml': [
      kustomization('edge', './edge', { kubeConfig: { secretRef: { name: 'edge' } } }),
      kustomization('old', './old'),
      kustomization('a', './a', { suspend: true }),
    ],
    'edge/web.yaml': deployment('web', 'edge:1'),
    'old/web.yaml': deployment('web', 'old:1'),
    'a/all.yaml': [deployment('a', 'a:1'), kustomization('b', './b')],
    'b/all.yaml': [deployment('b', 'b:1'), kustomization('a', './a')],
  });
  const run = await planIn(root, '.', { 'ignore-kinds': 'Kustomization/old' });

  expect(imagesFor(run)).toEqual(['a:1', 'b:1']);
  expect(run.warnings.join()).toMatch(/Kustomization\/edge .*another cluster.*Kustomization\/a .*suspended/);
});

fluxTest("an ArtifactGenerator's artifacts are assembled", async () => {
  const artifacts = [
    {
      name: 'apps',
      copy: [
        { from: '@repo/apps/**', to: '@artifact/all/', exclude: ['**/old/**'] },
        { from: '@repo/extra', to: '@artifact/all' },
      ],
    },
    {
      name: 'chart',
      copy: [
        { from: '@repo/chart/**', to: '@artifact/' },
        { from: '@repo/prod.yaml', to: '@artifact/values.yaml', strategy: 'Merge' },
      ],
    },
  ];
  const spec = { sources: [{ alias: 'repo', kind: 'GitRepository', name: 'flux-system' }], artifacts };
  const root = repository({
    'cluster/all.yaml': [
      { ...source('ArtifactGenerator', 'all', spec), apiVersion: 'source.extensions.fluxcd.io/v1beta1' },
      kustomization('apps', './all', {
        sourceRef: { kind: 'ExternalArtifact', name: 'apps' },
        images: [{ name: 'web', newTag: '2' }],
      }),
      release('shop', { chartRef: { kind: 'ExternalArtifact', name: 'chart' } }),
    ],
    'apps/web/web.yaml': deployment('web', 'web:1'),
    'apps/old/web.yaml': deployment('old', 'old:1'),
    'extra/db.yaml': deployment('db', 'db:1'),
    'prod.yaml': { tags: { more: 'prod' } },
    ...chartFiles(),
  });

  expect(imagesFor(await planIn(root))).toEqual(['app:chart', 'db:1', 'more:prod', 'web:2']);
});

const TEMPLATED = deployment('shop', 'shop:<< inputs.tag >>');
const ALERT = { kind: 'Alert', spec: { eventSources: [{ kind: 'HelmRelease', name: '*' }] } };

fluxTest.for([
  ['a release', { resources: [release('shop')] }, true],
  ['a templated image', { resources: [TEMPLATED] }, true],
  [
    'a templated placement',
    { resources: [deployment('a', 'a:1', { nodeSelector: { pool: '<< inputs.a >>' } })] },
    true,
  ],
  ['a workload as text', { resourcesTemplate: yaml(TEMPLATED) }, true],
  ['a Kustomization as text in a step', { steps: [{ resourcesTemplate: yaml(kustomization('a', './a')) }] }, true],
  ['a workload that is written out', { resources: [deployment('<< inputs.name >>', 'web:1')] }, false],
  ['no pod', { dependsOn: [{ kind: 'Kustomization' }], resources: [ALERT], resourcesTemplate: yaml(ALERT) }, false],
])('a ResourceSet that makes %s warns only if images are not seen', async ([, spec, warns]) => {
  const set = { ...source('ResourceSet', 'apps', spec), apiVersion: 'fluxcd.controlplane.io/v1' };
  const manifests = file([set, deployment('web', 'web:1')]);
  const run = await plan({ manifests });
  const warning = /ResourceSet\/apps .*not followed; .*flux-operator build .*ResourceSet\/apps in ignore-kinds/;

  expect(imagesFor(run)).toEqual(['web:1']);
  expect(run.warnings.slice(0, 1)).toEqual(warns ? [expect.stringMatching(warning)] : []);
  expect(fromsOf(run).join().includes('ResourceSet')).toBe(JSON.stringify(spec).includes('web:1'));
  expect((await plan({ manifests, 'ignore-kinds': 'ResourceSet/apps' })).warnings).toEqual([]);
});

fluxTest('a file that is named itself is read, though it lies in a folder that Flux builds without it', async () => {
  const root = repository({
    'cluster/apps.yaml': kustomization('apps', './apps', { images: [{ name: 'web', newTag: '2' }] }),
    'apps/kustomization.yaml': { resources: ['web.yaml'] },
    'apps/web.yaml': deployment('web', 'web:1'),
    'apps/by-hand.yaml': deployment('job', 'job:1'),
  });
  const manifests = ['cluster', 'apps/web.yaml', 'apps/by-hand.yaml'].map((path) => join(root, path));

  expect(imagesFor(await plan({ manifests }))).toEqual(['job:1', 'web:2']);
});

const controller = (tag) => deployment('kustomize-controller', `ghcr.io/fluxcd/kustomize-controller:${tag}`);

fluxTest.for([
  [[], 'mirror/web:2'],
  [[controller('v1.9.4')], 'mirror/web:2'],
  [[controller('v1.10.0')], 'mirror/web:2'],
  [[controller('v1.9.3')], 'mirror/web:1'],
])(
  "an entry of images keeps the file's tag, unless the sources install an older Flux: %#",
  async ([installed, image]) => {
    const apps = kustomization('apps', './apps', {
      images: [{ name: 'web', newName: 'mirror/web' }],
      postBuild: { substitute: { DB: '1' } },
    });

    const run = await planIn(repository({ ...APP, 'cluster/all.yaml': [apps, ...installed] }));

    expect(imagesFor(run, { labels: { pool: 'file' } })).toContain(image);
    expect(run.warnings).toEqual(installed.length > 0 ? [] : [expect.stringContaining('before 1.9.4')]);
  },
);

fluxTest('a pathPattern makes an artifact for each folder', async () => {
  const spec = {
    sources: [{ alias: 'repo', kind: 'GitRepository', name: 'flux-system' }],
    pathPattern: '@repo/apps/{app}/env-{env}',
    artifacts: [{ name: '{app}-{env}', copy: [{ from: '@repo/apps/{app}/env-{env}/**', to: '@artifact/' }] }],
  };
  const using = (name) => ({
    'cluster/all.yaml': [
      { ...source('ArtifactGenerator', 'all', spec), apiVersion: 'source.extensions.fluxcd.io/v1beta1' },
      kustomization('shop', '.', { sourceRef: { kind: 'ExternalArtifact', name } }),
    ],
    'apps/My-Shop/env-eu-1/web.yaml': deployment('web', 'web:eu'),
    'apps/My-Shop/env-us/web.yaml': deployment('web', 'web:us'),
  });

  expect(imagesFor(await planIn(repository(using('my-shop-eu-1'))))).toEqual(['web:eu']);
  expectRefused(await planIn(repository(using('my-shop-asia'))), /ExternalArtifact flux-system\/my-shop-asia/);
});

fluxTest("what a FluxInstance syncs is followed, or named, and so are Flux's own images", async () => {
  const syncing = (path) => ({
    'cluster/flux.yaml': {
      ...source('FluxInstance', 'flux', {
        sync: { kind: 'GitRepository', url: 'https://git.example.com/a', ref: 'refs/heads/main', path },
      }),
      apiVersion: 'fluxcd.controlplane.io/v1',
    },
    'cluster/apps.yaml': kustomization('apps', './apps'),
    'apps/web.yaml': deployment('web', 'web:1'),
  });
  const run = await planIn(repository(syncing('cluster')), 'cluster/flux.yaml');
  const lost = await planIn(repository(syncing('elsewhere')));

  expect([imagesFor(run), run.warnings]).toEqual([
    ['web:1'],
    [expect.stringMatching(/FluxInstance\/flux .*pick the images/)],
  ]);
  expect(imagesFor(await planIn(repository(syncing('cluster')), '.'))).toEqual(['web:1']);
  expect(lost.warnings[0]).toMatch(/what FluxInstance\/flux syncs is not pulled: "elsewhere" does not exist/);
});
