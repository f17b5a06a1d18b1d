import { expect } from 'vitest';
import { lab, runLab } from '../../scripts/lib/lab.js';
import {
  addQuota,
  cluster,
  deployment,
  EXTRA_TAINT,
  eventually,
  expectStored,
  imagesOn,
  objects,
  onNodes,
  pushImage,
  registryProxy,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const identities = async (scene, resource) =>
  (await scene.ours(resource)).map(({ metadata }) => [metadata.uid, metadata.generation]);
const pullers = async (scene) => [await identities(scene, 'daemonsets'), await identities(scene, 'pods')];
const runningContainers = async (scene, image) =>
  (await scene.ours('pods'))
    .flatMap(({ status }) => status.containerStatuses ?? [])
    .filter((container) => container.image === image && container.state.running);

async function install(scene, options) {
  const run = await scene.cli({ mode: 'continuous', id: 'default', ...options });
  expect({ code: run.code, result: run.report.result }).toEqual({ code: 0, result: 'installed' });
  return run;
}

slowTest(
  'an update that fails or is killed leaves the working puller, and the next run mends it',
  async ({ scene }) => {
    const registry = await registryProxy(scene);
    const [good, next] = [await scene.work(), await scene.work({ registry: registry.address })];
    await install(scene, good.options);
    const before = await pullers(scene);

    const failed = await scene.cli({ ...good.options, mode: 'continuous', id: 'default', images: scene.reference() });
    expect(failed.report.problems).toMatchObject([{ cause: 'image-not-found' }]);
    await eventually(async () => expect(await pullers(scene)).toEqual(before));

    registry.hold();
    const killed = scene.startCli({ ...next.options, mode: 'continuous', id: 'default', 'disk-check': false });
    await registry.holding(scene.node);
    killed.kill('SIGKILL');
    registry.release();
    expect(await identities(scene, 'daemonsets')).toHaveLength(2);
    expect(await identities(scene, 'daemonsets')).toContainEqual(before[0][0]);

    await install(scene, next.options);
    await expectStored(next);
    expect(await identities(scene, 'daemonsets')).toEqual([[before[0][0][0], 2]]);
  },
);

slowTest('each run brings back a deleted image, a moved tag and a deleted puller', async ({ scene }) => {
  const latest = scene.reference().replace(/:1$/, ':latest');
  await pushImage(latest, { shell: false });
  const fixed = await scene.image();
  const { options } = await scene.work({ images: [fixed, latest] });
  await install(scene, options);
  const [{ imageID: stale }] = await eventually(async () => {
    const found = await runningContainers(scene, latest);
    expect(found).toHaveLength(1);
    return found;
  });

  await pushImage(latest, { shell: false });
  await runLab('forget', scene.node.slice('node-'.length), fixed);
  expect(await imagesOn(scene.node)).not.toContain(fixed);
  const run = await install(scene, options);

  expect(run.report.warnings).toContainEqual(expect.stringMatching(/could not be asked/));
  await expectStored({ images: [fixed, latest], nodes: [scene.node] });
  await eventually(async () =>
    expect(await runningContainers(scene, latest)).toMatchObject([{ imageID: expect.not.stringContaining(stale) }]),
  );

  for (const { metadata } of await scene.ours('daemonsets')) await scene.objects.delete('daemonsets', metadata.name);
  await install(scene, options);
  expect(await scene.ours('daemonsets')).not.toEqual([]);
});

test('a missing tag does not replace the puller of a pool that is at zero', async ({ scene }) => {
  const { address } = await registryProxy(scene);
  const options = { 'node-selector': `pool=${scene.namespace}`, 'insecure-registries': address };
  await install(scene, { ...options, images: await scene.image({ registry: address }) });
  const before = await pullers(scene);

  const failed = await scene.cli({ ...options, mode: 'continuous', id: 'default', images: scene.reference(address) });

  expect(failed.report.problems).toMatchObject([{ cause: 'image-not-found' }]);
  expect(await pullers(scene)).toEqual(before);
});

slowTest('with no room for a trial, a failed update is undone', async ({ scene }) => {
  const good = await scene.work();
  await install(scene, good.options);
  await addQuota(scene, { pods: '1' });

  const failed = await scene.cli({ ...good.options, mode: 'continuous', id: 'default', images: scene.reference() });

  expect(failed.report.problems).toMatchObject([{ cause: 'image-not-found' }]);
  await eventually(async () => expect(await runningContainers(scene, good.images[0])).toHaveLength(1), 60);
  expect(await scene.ours('daemonsets')).toHaveLength(1);
});

test.for([
  ['a trial', undefined],
  ['no room for a trial', { pods: '1', 'requests.cpu': '1' }],
])('with %s, an update that fails in one namespace changes none', async ([, quota], { scene, newScene }) => {
  const { registry, username, password } = lab.privateRegistry;
  const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) };
  const both = [scene, await newScene()];
  const optionsFor = (images) => {
    const spec = { imagePullSecrets: [{ name: 'login' }] };
    const items = both.map(({ namespace }, n) =>
      deployment({ namespace, images: [images[n]], nodes: [scene.node], spec }),
    );
    return { manifests: scene.file('apps.json', { kind: 'List', items }), mode: 'continuous', id: 'default' };
  };
  const [first, second, next] = await scene.images(3, { registry });
  for (const one of both) {
    await one.objects.create('secrets', {
      metadata: { name: 'login' },
      type: 'kubernetes.io/dockerconfigjson',
      stringData,
    });
    if (quota) await addQuota(one, quota);
  }
  await install(scene, optionsFor([first, second]));
  const templates = () => Promise.all(both.map(async (one) => (await one.ours('daemonsets')).map(({ spec }) => spec)));
  const before = await templates();

  const failed = await scene.cli(optionsFor([next, scene.reference(registry)]));

  expect(failed.report.problems).toMatchObject([{ cause: 'image-not-found' }]);
  expect(await templates()).toEqual(before);
});

slowTest('an update passes on a node whose CPU has room for only one puller', async ({ scene }) => {
  const [good, next] = [await scene.work(), await scene.work()];
  const node = await scene.addNode();
  const { status } = await cluster.get('nodes', node.name);
  // A puller has two containers, so it takes two thirds of the node.
  const cpu = `${Math.floor((Number(status.allocatable.cpu) * 1000) / 3)}m`;
  const overrides = JSON.stringify({ container: { resources: { requests: { cpu } } } });
  const options = {
    ...onNodes([node.name]),
    tolerations: EXTRA_TAINT,
    'pod-overrides': overrides,
    'pod-scheduling-wait': 6,
  };
  await install(scene, { ...options, images: good.images[0] });

  const run = await install(scene, { ...options, images: next.images[0] });

  expect(run.output).toContain('no room for a second puller');
  await expectStored({ images: next.images, nodes: [node.name] });
});

slowTest('groups that come to one placement are both held, and a GPU pool at zero is warmed', async ({ scene }) => {
  const gpuNode = scene.reserveNode('--label', 'cloud.google.com/gke-accelerator=nvidia-l4');
  const [bySelector, byTerms, forGpus] = await scene.images(3);
  const key = 'kubernetes.io/hostname';
  const hosts = [scene.node, 'no-such-node'];
  const nodeSelectorTerms = hosts.map((host) => ({ matchExpressions: [{ key, operator: 'In', values: [host] }] }));
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const specs = [
    ...hosts.map((host) => ({ containers: [{ image: bySelector }], nodeSelector: { [key]: host } })),
    { containers: [{ image: byTerms }], affinity },
    { containers: [{ image: forGpus, resources: { limits: { 'nvidia.com/gpu': 1 } } }] },
  ];
  const manifests = scene.file('pods.json', { kind: 'List', items: specs.map((spec) => ({ kind: 'Pod', spec })) });

  const run = await install(scene, { manifests, ...onNodes([scene.node, gpuNode.name]), tolerations: EXTRA_TAINT });

  expect(run.report.reason).toMatch(/^3 DaemonSets/);
  expect(await scene.ours('daemonsets')).toHaveLength(3);
  await expectStored({ images: [bySelector, byTerms], nodes: [scene.node] });
  await gpuNode.start();
  await eventually(() => expectStored({ images: [forGpus], nodes: [gpuNode.name] }), 60);
  expect(await imagesOn(scene.node)).not.toContain(forGpus);

  const wrong = await scene.cli({ mode: 'remove', id: 'shop' });
  expect(wrong.report.warnings).toEqual([expect.stringMatching(/id shop has no puller.*: default$/)]);
  expect(await scene.ours('daemonsets')).toHaveLength(3);
});

/** An account that outlives the scene's namespace, and that may do anything but read namespaces. */
async function withoutNamespaces(scene) {
  const metadata = { name: scene.namespace };
  const resources = ['configmaps', 'daemonsets', 'events', 'jobs', 'nodes', 'pods'];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', ...metadata };
  const subjects = [{ kind: 'ServiceAccount', namespace: 'default', ...metadata }];
  for (const [place, resource, object] of [
    [objects('default'), 'serviceaccounts', {}],
    [cluster, 'clusterroles', { rules: [{ apiGroups: ['*'], resources, verbs: ['*'] }] }],
    [cluster, 'clusterrolebindings', { roleRef, subjects }],
  ]) {
    await place.create(resource, { metadata, ...object });
    scene.defer(() => place.delete(resource, metadata.name));
  }
  return scene.kubeconfig({ user: { token: await tokenFor('default', metadata.name) } });
}

test.for(['pull', 'continuous'])('mode %s names a namespace that is deleted under it', async (mode, { scene }) => {
  // One of the two may not read namespaces, as with the rules that mode rbac prints.
  const kubeconfig = mode === 'pull' ? await withoutNamespaces(scene) : scene.defaults.kubeconfig;
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  registry.hold();

  const started = scene.startCli({ ...work.options, mode, kubeconfig });
  await registry.holding(scene.node);
  await cluster.delete('namespaces', scene.namespace);

  expect((await started.done).report.problems).toMatchObject([{ cause: 'namespace-deleted' }]);
});
