import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { expect } from 'vitest';
import { isInstalled } from '../../scripts/lib/commands.js';
import {
  apiProxy,
  cluster,
  createHub,
  eventually,
  expectNothingLeft,
  expectPulled,
  expectSkipped,
  expectStored,
  FIXTURE_CHART,
  faults,
  lab,
  objects,
  onNodes,
  registryProxy,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const { registry, username, password } = lab.privateRegistry;
const PULL_SECRET = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'registry' },
  type: 'kubernetes.io/dockerconfigjson',
  stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) },
};
const LISTS_SECRET = { imagePullSecrets: [{ name: 'registry' }] };
const FLUX_SYSTEM = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

function deployment(image, spec, namespace) {
  const template = { spec: { containers: [{ name: 'app', image }], ...spec } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'app', namespace }, spec: { template } };
}

/** Writes a repository, in which each file holds a list of objects, and gives the options that read it. */
function writeRepository(scene, files) {
  const root = scene.path('fleet');
  for (const [path, documents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), documents.map((document) => dump(document)).join('---\n'));
  }
  const options = { manifests: join(root, 'clusters/production'), source: `flux-system/flux-system=${root}` };
  return { root, options: { ...options, 'workload-namespaces': true } };
}

/** A kubeconfig with just what mode rbac prints for these options. */
async function grant(scene, options, mode) {
  const account = `only-${mode}`;
  const run = await scene.cli({ ...options, mode: 'rbac', 'rbac-for': mode, 'service-account': account });
  for (const manifest of loadAll(run.stdout).filter(Boolean)) {
    const { name, namespace } = manifest.metadata;
    const resource = `${manifest.kind.toLowerCase()}s`;
    await objects(namespace).create(resource, manifest);
    if (!namespace) scene.defer(() => cluster.delete(resource, name));
  }
  return scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, account) } });
}

test('pulls a Flux repository with private images in two namespaces, then skips', async ({ scene, newScene }) => {
  const [shop, blog] = [await newScene(), await newScene()];
  const images = [...(await scene.images(2, { registry })), await scene.image()];
  await shop.objects.create('secrets', PULL_SECRET);
  await blog.objects.create('secrets', PULL_SECRET);
  await blog.objects.patch('serviceaccounts', 'default', LISTS_SECRET);
  const kustomization = (name, targetNamespace) => ({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: { path: `./apps/${name}`, targetNamespace, sourceRef: FLUX_SYSTEM },
  });
  const repository = writeRepository(scene, {
    'clusters/production/apps.yaml': [
      kustomization('shop', shop.namespace),
      kustomization('blog', blog.namespace),
      kustomization('docs', scene.namespace),
    ],
    'apps/shop/app.yaml': [deployment(images[0], LISTS_SECRET)],
    'apps/blog/app.yaml': [deployment(images[1])],
    'apps/docs/app.yaml': [deployment(images[2])],
  });
  const options = { ...repository.options, ...onNodes([scene.node]) };

  const run = await scene.cli({ ...options, kubeconfig: await grant(scene, options, 'pull') });

  await expectPulled(scene, run, { images, nodes: [scene.node] });
  expect(run.report.warnings).toEqual([]);
  for (const other of [shop, blog]) await expectNothingLeft(other);
  const before = (await scene.requests()).length;
  expectSkipped(await scene.cli(options));
  expect((await scene.requests()).slice(before)).toMatchObject([{ verb: 'get', resource: 'configmaps' }]);
});

test('a first deploy pulls with the account and Secret that another Kustomization will apply', async ({ scene }) => {
  const images = await scene.images(1, { registry });
  const kustomization = (name) => ({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: { path: `./${name}`, targetNamespace: scene.namespace, sourceRef: FLUX_SYSTEM },
  });
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'shop' }, ...LISTS_SECRET };
  const repository = writeRepository(scene, {
    'clusters/production/all.yaml': [kustomization('apps'), kustomization('logins')],
    'apps/app.yaml': [deployment(images[0], { serviceAccountName: 'shop' })],
    'logins/all.yaml': [account, PULL_SECRET],
  });
  const options = { ...repository.options, ...onNodes([scene.node]) };

  const run = await scene.cli({ ...options, kubeconfig: await grant(scene, options, 'pull') });

  await expectPulled(scene, run, { images, nodes: [scene.node] });
  expect(run.report.warnings).toEqual([]);
});

test('continuous and remove cover every namespace, and copy no Secret between them', async ({ scene, newScene }) => {
  const [shop, blog] = [await newScene(), await newScene()];
  const images = await scene.images(2, { registry });
  await shop.objects.create('secrets', PULL_SECRET);
  const inShop = deployment(images[0], LISTS_SECRET, shop.namespace);
  const inBlog = deployment(images[1], LISTS_SECRET, blog.namespace);
  const rendered = { ...PULL_SECRET, metadata: { name: 'registry', namespace: blog.namespace } };
  const optionsFor = (...items) => ({
    manifests: scene.file('apps.json', { kind: 'List', items }),
    'workload-namespaces': true,
    ...onNodes([scene.node]),
  });
  const counts = (resource) => Promise.all([scene, shop, blog].map(async (one) => (await one.ours(resource)).length));
  const both = optionsFor(inShop, inBlog, rendered);
  const kubeconfig = await grant(scene, both, 'continuous');

  const run = await scene.cli({ ...both, mode: 'continuous', kubeconfig });
  expect(run.report).toMatchObject({ result: 'installed', warnings: [] });
  await expectStored({ images, nodes: [scene.node] });
  expect([await counts('daemonsets'), await counts('secrets')]).toEqual([
    [0, 1, 1],
    [0, 0, 1],
  ]);

  await scene.cli({ ...optionsFor(inBlog, rendered), mode: 'continuous', kubeconfig });
  expect(await counts('daemonsets')).toEqual([0, 0, 1]);

  // The same id, used from one of those namespaces, is someone else's.
  await blog.cli({ mode: 'remove' });
  expect(await counts('daemonsets')).toEqual([0, 0, 1]);
  await scene.cli({ mode: 'remove', 'workload-namespaces': true, kubeconfig: await grant(scene, both, 'remove') });
  await expectNothingLeft(blog);
});

test.skipIf(!isInstalled('helmfile'))(
  "remove finds the namespaces of a helmfile's pullers",
  async ({ scene, newScene }) => {
    const shop = await newScene();
    await shop.objects.create('secrets', PULL_SECRET);
    const { root } = writeRepository(scene, {
      'chart/Chart.yaml': [{ apiVersion: 'v2', name: 'shop', version: '1.0.0' }],
      'chart/templates/app.yaml': [deployment(await scene.image({ registry }), LISTS_SECRET, shop.namespace)],
      'helmfile.yaml': [{ releases: [{ name: 'shop', namespace: shop.namespace, chart: './chart' }] }],
    });
    const options = { helmfile: join(root, 'helmfile.yaml'), 'workload-namespaces': true, ...onNodes([scene.node]) };
    await scene.cli({ ...options, mode: 'continuous', kubeconfig: await grant(scene, options, 'continuous') });
    expect(await shop.ours('daemonsets')).toHaveLength(1);
    const kubeconfig = await grant(scene, options, 'remove');
    const proxy = await apiProxy(scene);
    proxy.intercept = ({ path }) => path === '/apis/apps/v1/daemonsets' && faults.status(403);
    writeFileSync(kubeconfig, readFileSync(kubeconfig, 'utf8').replace(lab.server, proxy.url));

    const run = await scene.cli({ ...options, mode: 'remove', kubeconfig });

    expect(proxy.calls.filter(({ faulted }) => faulted)).not.toEqual([]);
    expect(run.report).toMatchObject({ result: 'removed', reason: expect.stringMatching(/^1 puller /) });
    await expectNothingLeft(shop);
  },
);

test('a namespace that does not exist is named, and the post step cleans up in one that was created', async ({
  scene,
}) => {
  const namespace = `${scene.namespace}-new`;
  scene.defer(() => cluster.delete('namespaces', namespace));
  const proxy = await registryProxy(scene);
  const image = await scene.image({ registry: proxy.address });
  const items = [
    deployment(image, LISTS_SECRET, namespace),
    { ...PULL_SECRET, metadata: { name: 'registry', namespace } },
  ];
  const manifests = scene.file('app.json', { kind: 'List', items });
  const options = { manifests, 'workload-namespaces': true, ...onNodes([scene.node]) };

  expect((await scene.cli(options)).report.problems).toMatchObject([
    {
      cause: 'bad-input',
      message: expect.stringContaining(namespace),
      fix: expect.stringContaining('create-namespace'),
    },
  ]);

  proxy.hold();
  const started = scene.startAction({ ...options, 'create-namespace': true });
  await proxy.holding(scene.node);
  started.kill('SIGKILL');
  const left = async () =>
    (await Promise.all(['daemonsets', 'jobs', 'secrets'].map((one) => objects(namespace).list(one)))).flat();
  expect(await left()).toHaveLength(3);
  await started.post();
  await eventually(async () => expect(await left()).toEqual([]), 10);
});

slowTest("two hubs each get their chart's key and their own puller settings", async ({ scene, newScene }) => {
  const other = await newScene();
  const hubOf = (one) =>
    createHub(one, { nodes: [scene.node], values: { prePuller: { labels: { hub: one.namespace } } } });
  const [first, second] = [await hubOf(scene), await hubOf(other)];
  await second.deploy();
  await second.changeImage();
  const helmRelease = {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: second.release, namespace: other.namespace },
    spec: { chart: { spec: { chart: './charts/hub', sourceRef: FLUX_SYSTEM } }, values: second.values },
  };
  const repository = writeRepository(scene, { 'clusters/production/hub.yaml': [helmRelease] });
  cpSync(FIXTURE_CHART, join(repository.root, 'charts/hub'), { recursive: true });
  const options = { ...first.options, ...repository.options };

  const run = await scene.cli(options);

  await expectPulled(scene, run, { ...first, images: [...first.images, ...second.images] });
  expect(run.report.warnings).toEqual([]);
  expect([await first.deploy(), await second.deploy()]).toEqual([{ ranHook: false }, { ranHook: false }]);
  expectSkipped(await scene.cli(options));

  await scene.cli({ ...options, mode: 'continuous' });
  for (const one of [scene, other]) {
    expect(await one.ours('daemonsets')).toMatchObject([
      { spec: { template: { metadata: { labels: { hub: one.namespace } } } } },
    ]);
  }
  expect((await scene.cli({ mode: 'remove', release: first.release })).report.reason).toMatch(
    /^2 pullers and 2 records/,
  );
});
