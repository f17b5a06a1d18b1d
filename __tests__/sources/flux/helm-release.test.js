// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux's variables
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { expectRefused, folder, HELMS, imagesFor, pod, running, yaml } from '../../support.js';
import {
  chartFiles,
  configMap,
  ENCRYPTED,
  fluxTest,
  git,
  kustomization,
  planIn,
  release,
  repository,
  SYSTEM,
  secret,
  source,
} from './repository.js';

const layer = (name, keys) => ({ tags: Object.fromEntries([...keys].map((key) => [key, name])) });
const withChart = (objects, files = {}) => repository({ 'cluster/all.yaml': objects, ...chartFiles(), ...files });

/** A Helm repository with the chart `remote` at 1.0.0, 1.1.0 and 2.0.0. */
async function helmRepository() {
  const files = folder({
    ...chartFiles('chart', { name: 'remote', tags: { remote: '{{ .Chart.Version }}' } }),
    'chart/small.yaml': layer('small', 'a'),
  });
  for (const version of ['1.0.0', '1.1.0', '2.0.0'])
    execFileSync('helm', ['package', 'chart', '--version', version], { cwd: files });
  execFileSync('helm', ['repo', 'index', files]);
  const downloads = [];
  const server = createServer(({ url }, response) => {
    if (url.endsWith('.tgz')) downloads.push(basename(url));
    response.end(readFileSync(join(files, basename(url))));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, downloads };
}

fluxTest("values apply in Flux's order, and valuesFiles replace the chart's own", async () => {
  const valuesFrom = [
    { kind: 'ConfigMap', name: 'first' },
    { kind: 'Secret', name: 'second', valuesKey: 'more' },
    { kind: 'Secret', name: 'second', valuesKey: 'none', optional: true },
    { kind: 'ConfigMap', name: 'first', valuesKey: 'tag', targetPath: 'tags.f' },
    { kind: 'ConfigMap', name: 'first', valuesKey: 'date', targetPath: 'tags.g' },
  ];
  const root = withChart(
    [
      release(
        'shop',
        { valuesFrom, values: layer('inline', 'e') },
        { valuesFiles: ['one.yaml', './two.yaml', 'gone.yaml'], ignoreMissingValuesFiles: true },
      ),
      configMap('first', { 'values.yaml': yaml(layer('first', 'cdef')), tag: '"1.10"', date: '20240318' }),
      { ...secret('second', {}), data: { more: btoa(yaml(layer('second', 'def'))) } },
    ],
    { 'one.yaml': layer('one', 'abcdef'), 'two.yaml': layer('two', 'bcdef') },
  );
  const run = await planIn(root);

  expect(imagesFor(run)).toEqual(['a:one', 'b:two', 'c:first', 'd:second', 'e:inline', 'f:1.10', 'g:20240318']);
  expect(run.warnings).toEqual([]);
});

fluxTest("the release has Flux's name and namespace, and helm-args apply", async () => {
  const values = {
    tags: { app: '{{ .Release.Name }}_{{ .Release.Namespace }}_{{ .Capabilities.KubeVersion.Minor }}' },
  };
  const root = withChart([
    release('plain', { values }),
    release('moved', { values, targetNamespace: 'shop' }),
    release('named', { values, targetNamespace: 'shop', releaseName: 'own' }),
    release('with-a-nice-object-name', { values, targetNamespace: 'a-very-lengthy-target-namespace' }),
  ]);

  expect(imagesFor(await planIn(root, 'cluster', { 'helm-args': '--kube-version 1.29.0' }))).toEqual([
    // The example of Flux's manual.
    'app:a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3_a-very-lengthy-target-namespace_29',
    'app:own_shop_29',
    'app:plain_flux-system_29',
    'app:shop-moved_shop_29',
  ]);
});

fluxTest.for([
  [undefined, ['mirror/app:2']],
  ['nohooks', ['app:hook', 'mirror/app:2']],
  [undefined, ['app:hook', 'mirror/app:2'], '2.8.x'],
])(
  'post-renderers apply in order, with postRenderStrategy %s: %#',
  async ([postRenderStrategy, expected, version = '2.x']) => {
    const flux = { apiVersion: 'fluxcd.controlplane.io/v1', kind: 'FluxInstance', spec: { distribution: { version } } };
    const patch = yaml([{ op: 'add', path: '/spec/nodeSelector', value: { pool: 'a' } }]);
    const postRenderers = [
      { kustomize: { images: [{ name: 'app', newName: 'mirror/app' }] } },
      { kustomize: { images: [{ name: 'mirror/app', newTag: '2' }], patches: [{ target: { kind: 'Pod' }, patch }] } },
    ];
    const metadata = { name: 'hook', annotations: { 'helm.sh/hook': 'pre-upgrade' } };
    const hook = { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name: 'a', image: 'app:hook' }] } };
    const run = await planIn(
      withChart([release('shop', { postRenderers, postRenderStrategy }), flux], { 'chart/templates/hook.yaml': hook }),
    );

    expect(imagesFor(run, { labels: { pool: 'a' } })).toEqual(expected);
    expect(imagesFor(run)).not.toContain('mirror/app:2');
  },
);

const hookPod = (image, hook, name) => pod(running(image), { name, annotations: { 'helm.sh/hook': hook } });

fluxTest("a hook that Kustomize would refuse is spared, where Flux's version is not known", async () => {
  const postRenderers = [{ kustomize: { images: [{ name: 'app', newTag: '2' }] } }];
  const files = { 'chart/templates/hook.yaml': hookPod('app:hook', 'pre-install', 'shop-app') };

  expect(imagesFor(await planIn(withChart([release('shop', { postRenderers })], files)))).toEqual([
    'app:2',
    'app:hook',
  ]);
});

fluxTest("a chart's tests are planned only for a release that runs them", async () => {
  const files = { 'chart/templates/test.yaml': hookPod('test:{{ .Release.Name }}', 'test', 'test') };
  const root = withChart([release('tested', { test: { enable: true } }), release('untested')], files);

  expect(imagesFor(await planIn(root))).toEqual(['app:chart', 'test:tested']);
});

fluxTest('a value named sops is a value like any other', async () => {
  const values = configMap('v', {
    'values.yaml': yaml({ sops: { tag: 'given' }, tags: { app: '{{ .Values.sops.tag }}' } }),
  });
  const root = withChart([release('shop', { valuesFrom: [{ kind: 'ConfigMap', name: 'v' }] }), values]);

  expect(imagesFor(await planIn(root))).toEqual(['app:given']);
});

fluxTest.for(HELMS)(
  'with Helm %s, each version of a remote chart is fetched once',
  { timeout: 90_000 },
  async ([, helm]) => {
    const { url, downloads } = await helmRepository();
    const remote = (more) => ({ chart: 'remote', sourceRef: { kind: 'HelmRepository', name: 'charts' }, ...more });
    const dependencies = [
      { name: 'remote', version: '1.0.0', repository: url },
      { name: 'near', version: '*', repository: 'file://../near' },
    ];
    const root = withChart(
      [
        release('a', {}, remote({ version: '1.0.0' })),
        release('b', {}, remote({ version: '1.0.0', valuesFiles: ['small.yaml'] })),
        release('c', {}, remote({ version: '1.x' })),
        release('d', { chartRef: { kind: 'HelmChart', name: 'latest' } }),
        release('umbrella', { values: { remote: { tags: { sub: 'given' } } } }),
        source('HelmChart', 'latest', remote()),
        kustomization('sources', './sources'),
      ],
      {
        'sources/charts.yaml': source('HelmRepository', 'charts', { url: `${url}/` }),
        ...chartFiles('chart', { dependencies }),
        ...chartFiles('near', { name: 'near', tags: { near: '1' } }),
      },
    );
    git(root, 'add', '.');
    const run = await planIn(root, 'cluster', { 'helm-path': helm });

    expect(imagesFor(run)).toEqual([
      'a:small',
      'app:chart',
      'near:1',
      'remote:1.0.0',
      'remote:1.1.0',
      'remote:2.0.0',
      'sub:given',
    ]);
    expect(downloads.sort()).toEqual(['remote-1.0.0.tgz', 'remote-1.1.0.tgz', 'remote-2.0.0.tgz']);
    expect(git(root, 'status', '--porcelain')).not.toMatch(/^.[^ ]/m);
  },
);

fluxTest('values that cannot be read give a warning, even if the schema asks for them', async () => {
  const valuesFrom = [
    { kind: 'Secret', name: 'sealed' },
    { kind: 'Secret', name: 'partly' },
    { kind: 'ConfigMap', name: 'absent' },
  ];
  const partly = `${yaml({ ...layer('clear', 'a'), token: ENCRYPTED })}sops:\n    mac: ${ENCRYPTED}\n`;
  const objects = [
    release('shop', { valuesFrom }),
    secret('sealed', { 'values.yaml': ENCRYPTED }),
    secret('partly', { 'values.yaml': partly }),
    release('far', { kubeConfig: { secretRef: { name: 'far' } } }),
  ];
  const run = await planIn(withChart(objects, { 'chart/values.schema.json': '{"required": ["password"]}' }));

  expect(imagesFor(run)).toEqual(['a:clear', 'app:chart']);
  for (const warning of [
    /sealed .*encrypted/,
    /partly .*encrypted/,
    /absent .*not in the manifests/,
    /far .*another cluster/,
  ]) {
    expect(run.warnings).toContainEqual(expect.stringMatching(warning));
  }
});

fluxTest('a tag that cannot be read is refused, and not replaced by the default', async () => {
  const valuesFrom = [{ kind: 'Secret', name: 'sealed', valuesKey: 'tag', targetPath: 'tags.app' }];

  expectRefused(
    await planIn(withChart([release('shop', { valuesFrom }), secret('sealed', { tag: ENCRYPTED })])),
    /\$\{sealed\.tag\}/,
  );
});

fluxTest('no chart, values file, dependency or link leads out of the source', async () => {
  const outside = folder({ ...chartFiles(), 'values.yaml': layer('outside', 'a') });
  const up = `../${basename(outside)}`;
  const dependencies = [{ name: 'app', version: '*', repository: `file://${outside}/chart` }];
  const root = withChart(
    [
      release('path', {}, { chart: `${up}/chart` }),
      release('values', {}, { valuesFiles: [`${up}/values.yaml`] }),
      release('link', {}, { chart: 'linked', sourceRef: SYSTEM }),
      release('dependency', {}, { chart: 'umbrella' }),
      release('address', {}, { chart: 'chart', sourceRef: { kind: 'HelmRepository', name: 'local' } }),
      source('HelmRepository', 'local', { url: `file://${outside}` }),
    ],
    { ...chartFiles('linked'), ...chartFiles('umbrella', { dependencies }) },
  );
  symlinkSync(join(outside, 'values.yaml'), join(root, 'linked/file.txt'));
  const run = await planIn(root);

  expectRefused(run, /is not the address of a chart repository/);
  expect(run.problems.filter(({ message }) => message.includes('leads outside'))).toHaveLength(4);
});

fluxTest('an OCIRepository with a semverFilter is refused, as Helm might choose another version', async () => {
  const ref = { semver: '>=1.0.0-0', semverFilter: '.*-rc.*' };
  const root = withChart([
    source('OCIRepository', 'app', { url: 'oci://registry.test/app', ref }),
    release('app', { chartRef: { kind: 'OCIRepository', name: 'app' } }),
  ]);

  expectRefused(await planIn(root), /HelmRelease\/app.*semverFilter/);
});
