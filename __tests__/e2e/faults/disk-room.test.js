import { randomBytes } from 'node:crypto';
import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import {
  addBlockNode,
  addQuota,
  cluster,
  createHub,
  deployment,
  EXTRA_TAINT,
  eventually,
  expectFailed,
  expectPulled,
  expectStored,
  HELPER_IMAGE,
  imagesOn,
  lab,
  objects,
  onNodes,
  pushImage,
  slowTest,
  test,
  tokenFor,
} from '../harness/index.js';

/** It has room for about 50 MB. */
const SMALL = ['--disk', '256m', '--evict-below', '200Mi'];
const { registry, username, password } = lab.privateRegistry;
const ASKING = { 'insecure-registries': [lab.registry, registry] };
const LOGIN = {
  metadata: { name: 'login' },
  type: 'kubernetes.io/dockerconfigjson',
  stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) },
};

/** Gives a check that no pod was evicted. */
async function startBystander(scene, node) {
  await scene.objects.create('pods', {
    metadata: { name: 'bystander' },
    spec: {
      nodeName: node.name,
      tolerations: [{ key: EXTRA_TAINT, operator: 'Exists' }],
      terminationGracePeriodSeconds: 1,
      containers: [{ name: 'main', image: HELPER_IMAGE, command: ['/bin/sleep', '1000'] }],
    },
  });
  const expectRunning = async () => expect((await scene.objects.get('pods', 'bystander')).status.phase).toBe('Running');
  await eventually(expectRunning);
  return expectRunning;
}

async function printedAccount(scene, options) {
  for (const manifest of loadAll((await scene.cli({ ...options, mode: 'rbac' })).stdout).filter(Boolean)) {
    const { name, namespace } = manifest.metadata;
    const resource = `${manifest.kind.toLowerCase()}s`;
    await objects(namespace).create(resource, manifest);
    if (!namespace) scene.defer(() => cluster.delete(resource, name));
  }
  return scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'kube-prepull') } });
}

test('a node that a private image will not fit downloads nothing, and the others get it', async ({ scene }) => {
  const node = await scene.addNode(...SMALL);
  const expectRunning = await startBystander(scene, node);
  await scene.objects.create('secrets', LOGIN);
  // The download would fit, and three times the download too.
  const work = await scene.work({ mb: 10, ratio: 7, nodes: [scene.node, node.name], registry });
  const options = { ...work.options, ...ASKING, 'image-pull-secrets': 'login' };
  options.kubeconfig = await printedAccount(scene, options);

  const problem = await expectFailed(scene, await scene.cli(options), work, 'disk-full');

  expect(problem.nodes).toEqual([node.name]);
  expect(problem.message).toMatch(/needs about 8\d\.\d MB.* has [45]\d\.\d MB/);
  await expectStored({ images: work.images, nodes: [scene.node] });
  await expectPulled(scene, await scene.cli({ ...options, 'min-ready': 1 }), work, { without: [node.name] });
  expect(await imagesOn(node.name)).not.toContain(work.images[0]);
  await expectRunning();
});

test("the printed account learns the size of an image whose login is on the cluster's ServiceAccount", async ({
  scene,
}) => {
  await scene.objects.create('secrets', LOGIN);
  await scene.objects.patch('serviceaccounts', 'default', { imagePullSecrets: [{ name: 'login' }] });
  const work = await scene.work({ registry });
  const later = deployment({ ...work, name: 'later', namespace: `${scene.namespace}-later` });
  const options = { manifests: scene.file('apps.json', { kind: 'List', items: [deployment(work), later] }), ...ASKING };

  const run = await scene.cli({ ...options, kubeconfig: await printedAccount(scene, options) });

  await expectPulled(scene, run, work);
  expect(run.report.groups[0].images[0].bytes).toBeGreaterThan(0);
});

slowTest("a volume of the container's own is not taken for the disk that holds images", async ({ scene }) => {
  const node = await addBlockNode(scene);
  const work = await scene.work({ mb: 30, nodes: [node.name], registry: lab.registry });

  await expectPulled(scene, await scene.cli({ ...work.options, ...ASKING }), work);
});

slowTest('an image that hardly compresses fits, and so do versions that add little to its base', async ({ scene }) => {
  const node = await scene.addNode(...SMALL);
  const [base, repository] = [randomBytes(18e6), scene.reference(lab.registry).replace(/:1$/, '')];
  const pull = async (tag) => {
    const digest = await pushImage(`${repository}:${tag}`, { base, mb: 0.3, shell: false });
    const work = await scene.work({ images: [`${repository}:${tag}`], nodes: [node.name] });
    const run = await scene.cli({ ...work.options, ...ASKING });
    expect(run.report).toMatchObject({ result: 'pulled', warnings: [] });
    await expectStored(work);
    return `http://${repository.replace('/', '/v2/')}/manifests/${digest}`;
  };

  const first = await pull(1);
  expect((await fetch(first, { method: 'DELETE' })).status).toBe(202);
  await pull(2);

  // With no record, the base is known only from the registry.
  await scene.objects.delete('configmaps', 'kube-prepull');
  await pull(3);
});

slowTest('what a pod has pulled is not counted again for the one whose turn is next', async ({ scene }) => {
  const node = await scene.addNode(...SMALL);
  await addQuota(scene, { pods: '1', 'requests.cpu': '1' });
  const images = await scene.images(2, { mb: 9, registry: lab.registry });
  const work = await scene.work({ images, nodes: [node.name] });

  await expectPulled(scene, await scene.cli({ ...work.options, ...ASKING, 'pods-per-node': 2 }), work);
});

test("a node's need is that of all namespaces together", async ({ scene, newScene }) => {
  const node = await scene.addNode(...SMALL);
  const items = [];
  for (const { namespace, objects } of [await newScene(), await newScene(), await newScene()]) {
    await objects.create('secrets', LOGIN);
    const images = [await scene.image({ mb: 10, registry })];
    items.push(deployment({ namespace, images, nodes: [node.name], spec: { imagePullSecrets: [{ name: 'login' }] } }));
  }

  const run = await scene.cli({ manifests: scene.file('apps.json', { kind: 'List', items }), ...ASKING });

  expect(run.report.problems).toMatchObject([{ cause: 'disk-full', nodes: [node.name] }]);
  expect((await imagesOn(node.name)).filter((image) => image.includes(scene.namespace))).toEqual([]);
});

slowTest(
  'a continuous puller checks a node that it reaches later, and stays as it is on a tight one',
  async ({ scene }) => {
    const node = await scene.addNode(...SMALL);
    const expectRunning = await startBystander(scene, node);
    const [large, fitting] = await Promise.all([40, 18].map((mb) => scene.image({ mb, registry: lab.registry })));
    const options = { ...ASKING, mode: 'continuous', tolerations: EXTRA_TAINT };
    const later = { ...options, id: 'later', images: large, 'node-selector': `pool=${scene.namespace}` };
    expect((await scene.cli(later)).report.result).toBe('installed');

    await cluster.patch('nodes', node.name, { metadata: { labels: { pool: scene.namespace } } });

    await eventually(async () => expect(JSON.stringify(await scene.ours('pods'))).toMatch(/\d bytes do not fit/));
    expect(await imagesOn(node.name)).not.toContain(large);
    await scene.cli({ mode: 'remove', id: 'later' });

    // The second time, the disk has no room for the image to come again.
    for (const _ of [1, 2]) {
      expect((await scene.cli({ ...options, ...onNodes([node.name]), images: fitting })).report.result).toBe(
        'installed',
      );
    }
    expect(await scene.ours('daemonsets')).toMatchObject([{ metadata: { generation: 1 } }]);
    await expectRunning();
  },
);

test('a pull of unknown size does not start on a disk that is nearly at its threshold', async ({ scene }) => {
  const node = await scene.addNode('--disk', '256m', '--evict-below', '243Mi');
  const work = await scene.work({ mb: 10, nodes: [node.name] });

  const problem = await expectFailed(scene, await scene.cli(work.options), work, 'disk-full');

  expect(problem.message).toContain('unknown size');
  expect(await imagesOn(node.name)).not.toContain(work.images[0]);
});

test('a node whose start-up taint lifts during the run is checked too', async ({ scene }) => {
  const node = await scene.addNode(...SMALL, '--taint', 'agent.example.com/ready=false:NoSchedule');
  const work = await scene.work({ mb: 40, nodes: [node.name], registry: lab.registry });

  const started = scene.startCli({ ...work.options, ...ASKING, 'pod-scheduling-wait': 'never' });
  await started.says(/start-up taint/);
  await cluster.patch('nodes', node.name, {
    spec: { taints: [{ key: EXTRA_TAINT, value: 'true', effect: 'NoSchedule' }] },
  });

  expect((await expectFailed(scene, await started.done, work, 'disk-full')).nodes).toEqual([node.name]);
  expect(await imagesOn(node.name)).not.toContain(work.images[0]);
});

test('a pull of unknown size that causes disk pressure fails, and leaves no record to skip on', async ({ scene }) => {
  const node = await scene.addNode(...SMALL);
  const [small, large] = await Promise.all([0, 40].map((mb) => scene.work({ mb, nodes: [node.name] })));
  const first = await scene.cli(small.options);
  await expectPulled(scene, first, small);
  expect(first.report.warnings).toEqual([]);

  const failed = await scene.cli({ ...large.options, id: 'another' });

  expect(failed.report.problems).toMatchObject([{ cause: 'disk-full', nodes: [node.name] }]);
  expect((await scene.cli({ ...small.options, mode: 'plan' })).report.reason).toMatch(/would pull/i);
});

slowTest("after harm, a hub's own hook is not skipped either", async ({ scene }) => {
  const node = await scene.addNode(...SMALL);
  const hub = await createHub(scene);
  await expectPulled(scene, await scene.cli(hub.options), hub);
  const large = await scene.work({ mb: 40, nodes: [node.name] });

  await scene.cli({ ...large.options, configmap: hub.record.configmap });

  expect(await hub.deploy()).toEqual({ ranHook: true });
});
