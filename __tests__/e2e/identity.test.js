// A pull is made as the workload would make it. Each test applies the deploy, and reads its pods' events.
import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import {
  addQuota,
  addSandboxedNode,
  cluster,
  credentialProvider,
  deployment,
  expectNoDownload,
  expectNothingLeft,
  expectPulled,
  expectStored,
  lab,
  objects,
  RUNNABLE,
  registryProxy,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const { registry, username, password } = lab.privateRegistry;
const LISTS_SECRET = { imagePullSecrets: [{ name: 'registry' }] };
/** The settings that these need came with Kubernetes 1.33 and containerd 2. */
const isOlderKubernetes = Boolean(process.env.LAB_KUBERNETES);

function addPullSecret(scene, host = registry) {
  const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [host]: { username, password } } }) };
  const secret = { metadata: { name: 'registry' }, type: 'kubernetes.io/dockerconfigjson', stringData };
  return scene.objects.create('secrets', secret);
}

function manifestsOf(scene, ...items) {
  return { manifests: scene.file('app.json', { kind: 'List', items }) };
}

test('a private image in another namespace is pulled with no option', async ({ scene, newScene }) => {
  const shop = await newScene();
  await addPullSecret(shop);
  const work = await scene.work({ registry, ...RUNNABLE });
  const app = deployment({ ...work, namespace: shop.namespace, spec: LISTS_SECRET });

  const run = await scene.cli(manifestsOf(scene, app));

  await expectPulled(scene, run, work);
  expect(run.report.warnings).toEqual([]);
  await expectNothingLeft(shop);
  await expectNoDownload(shop, app);
});

test('an image of two namespaces is pulled if only the second has the login', async ({ scene, newScene }) => {
  const [first, second] = [await newScene(), await newScene()].sort((a, b) => (a.namespace < b.namespace ? -1 : 1));
  await addPullSecret(first, 'another.example');
  await addPullSecret(second);
  const work = await scene.work({ registry, ...RUNNABLE });
  const [denied, allowed] = [first, second].map(({ namespace }) =>
    deployment({ ...work, namespace, spec: LISTS_SECRET }),
  );

  const run = await scene.cli(manifestsOf(scene, denied, allowed));

  await expectPulled(scene, run, work);
  expect(run.report.warnings).toEqual([
    expect.stringContaining(`refuses that of Deployment/app in namespace ${first.namespace}`),
  ]);
  await expectNoDownload(second, allowed);
});

test.for(['pull', 'continuous'])(
  'mode %s gets by a namespace whose quota rejects the puller',
  async (mode, { scene, newScene }) => {
    const shop = await newScene();
    await Promise.all([addPullSecret(shop), addQuota(shop, { 'limits.cpu': '1' })]);
    const work = await scene.work();
    const app = deployment({ ...work, namespace: shop.namespace, spec: LISTS_SECRET });

    const run = await scene.cli({ ...manifestsOf(scene, app), mode });

    expect(run.report).toMatchObject({ problems: [], warnings: [], nodes: [{ state: 'ready' }] });
    await expectNothingLeft(shop);
  },
);

slowTest("one of images is pulled with a workload's pull secret", async ({ scene }) => {
  await addPullSecret(scene);
  const [work, extra] = await Promise.all([scene.work({ registry }), scene.work({ registry })]);

  const run = await scene.cli({ ...manifestsOf(scene, deployment({ ...work, spec: LISTS_SECRET })), ...extra.options });

  expect(run.report).toMatchObject({ result: 'pulled', warnings: [] });
  await expectStored(extra);
});

slowTest("accounts that are confined to the run's namespace serve sources that name another", async ({ scene }) => {
  const work = await scene.work();
  const sources = manifestsOf(scene, deployment({ ...work, namespace: 'default' }));
  const runConfined = async (mode) => {
    const rules = await scene.cli({
      ...sources,
      mode: 'rbac',
      'rbac-for': mode,
      'service-account': mode,
      'workload-namespaces': false,
    });
    for (const object of loadAll(rules.stdout).filter(Boolean)) {
      const [resource, { name, namespace }] = [`${object.kind.toLowerCase()}s`, object.metadata];
      await objects(namespace).create(resource, object);
      if (!namespace) scene.defer(() => cluster.delete(resource, name));
    }
    const kubeconfig = scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, mode) } });
    return (await scene.cli({ ...sources, mode, kubeconfig })).report;
  };

  expect(await runConfined('continuous')).toMatchObject({ result: 'installed', warnings: [] });
  expect(await runConfined('status')).toMatchObject({
    result: 'warm',
    warnings: [],
    pullers: [{ kind: 'continuous' }],
  });
  expect(await runConfined('remove')).toMatchObject({ result: 'removed', warnings: [] });
  expect((await scene.cli({ mode: 'remove', manifests: scene.path('gone') })).report.result).toBe('removed');
});

test.skipIf(isOlderKubernetes)("a public image is not tied to its neighbour's pull secret", async ({ scene }) => {
  const node = await scene.addNode('--feature-gate', 'KubeletEnsureSecretPulledImages=true');
  const nodes = [node.name];
  const [withSecret, shared, open] = await scene.images(3, RUNNABLE);
  await addPullSecret(scene, open.split('/')[0]);
  const apps = [
    deployment({ name: 'private', images: [withSecret, shared], nodes, spec: LISTS_SECRET }),
    deployment({ name: 'public', images: [open, shared], nodes }),
  ];

  const run = await scene.cli({ ...manifestsOf(scene, ...apps), 'pods-per-node': 1 });

  await expectPulled(scene, run, { images: [withSecret, shared, open], nodes });
  await expectNoDownload(scene, apps);
});

test.skipIf(isOlderKubernetes)("a credential provider is given the workload's account", async ({ scene, newScene }) => {
  const annotation = 'registry.example/role';
  const node = await scene.addNode(...credentialProvider(scene, { annotation }));
  const shop = await newScene();
  await shop.objects.create('serviceaccounts', { metadata: { name: 'app', annotations: { [annotation]: 'reader' } } });
  const work = await scene.work({ registry, nodes: [node.name], ...RUNNABLE });
  const app = deployment({ ...work, namespace: shop.namespace, spec: { serviceAccountName: 'app' } });

  await expectPulled(scene, await scene.cli(manifestsOf(scene, app)), work);

  await expectNoDownload(shop, app);
});

test.skipIf(isOlderKubernetes)('a pod whose RuntimeClass has its own snapshotter starts', async ({ scene }) => {
  const { name, runtimeClassName, annotations } = await addSandboxedNode(scene);
  const nodes = [name];
  const [sandboxed, both] = await scene.images(2, RUNNABLE);
  const apps = [
    deployment({ name: 'sandboxed', images: [sandboxed, both], nodes, annotations, spec: { runtimeClassName } }),
    deployment({ name: 'plain', images: [both], nodes }),
  ];

  await expectPulled(scene, await scene.cli(manifestsOf(scene, ...apps)), { images: [sandboxed, both], nodes });
  await expectNoDownload(scene, apps);
});

(isOlderKubernetes ? test.skip : slowTest).for([
  ['the default runtime', [false, true], true],
  ['the RuntimeClass', [true, false], true],
  ['the default runtime, by a containerd that pulls for no other', [false, true], false],
])('a node that holds the helper for %s is pulled to for the other', async ([, order, unpacksOnPull], { scene }) => {
  const { name, runtimeClassName, annotations } = await addSandboxedNode(scene, { unpacksOnPull });
  for (const isSandboxed of order) {
    const work = await scene.work({ nodes: [name], ...RUNNABLE });
    const sandbox = isSandboxed && { annotations, spec: { runtimeClassName } };
    const app = deployment({ ...work, name: `app-${isSandboxed}`, ...sandbox });

    const run = await scene.cli(manifestsOf(scene, app));

    // Such a containerd may discard the layers before the container is made. Then the pod cannot start, and the run says so.
    if (!unpacksOnPull && isSandboxed && run.code !== 0) {
      return expect(run.report.problems).toMatchObject([{ fix: expect.stringContaining('discard_unpacked_layers') }]);
    }
    await expectPulled(scene, run, work);
    await expectNoDownload(scene, app);
  }
});

test('an image that only the nodes hold is found there under a RuntimeClass too', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address, ...RUNNABLE });
  await scene.cli({ ...work.options, id: 'earlier' });
  registry.hold();
  scene.defer(() => cluster.delete('runtimeclasses', scene.namespace));
  await cluster.create('runtimeclasses', { metadata: { name: scene.namespace }, handler: 'runc' });
  const app = deployment({ ...work, spec: { runtimeClassName: scene.namespace } });

  await expectPulled(scene, await scene.cli({ ...manifestsOf(scene, app), 'resolve-digests': 'false' }), work);

  await expectNoDownload(scene, app);
});
