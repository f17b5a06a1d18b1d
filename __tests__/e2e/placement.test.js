import { join } from 'node:path';
import { expect } from 'vitest';
import { call } from './harness/api.js';
import {
  cluster,
  createHub,
  expectNothingLeft,
  expectPulled,
  FIXTURE_CHART,
  imagesOn,
  lab,
  onNodes,
  runLab,
  slowTest,
  test,
} from './harness/index.js';

const GPU = 'nvidia.com/gpu';

async function addGpuNode(scene, ...options) {
  const node = await scene.addNode(...options);
  const offer = { status: { capacity: { [GPU]: '1' }, allocatable: { [GPU]: '1' } } };
  expect((await call('PATCH', cluster.path('nodes', node.name, 'status'), offer)).status).toBe(200);
  return node.name;
}

const ownImagesOn = async (scene, node) =>
  (await imagesOn(node)).filter((image) => image.includes(scene.namespace) && !image.includes('@')).sort();

test("each node's store gets exactly the images that its pods could use", async ({ scene }) => {
  const [tainted, untainted] = await Promise.all([
    addGpuNode(scene, '--taint', `${GPU}=yes:NoSchedule`),
    addGpuNode(scene),
  ]);
  const [cuda, model] = await scene.images(2);
  const profileList = [
    {},
    {
      kubespawner_override: {
        image: cuda,
        node_selector: { 'kubernetes.io/hostname': null },
        extra_resource_limits: { [GPU]: 1 },
      },
    },
  ];
  const hub = await createHub(scene, { values: { singleuser: { profileList } } });
  const [base, tools] = hub.images;
  const server = { kind: 'Pod', spec: { containers: [{ image: model, resources: { limits: { [GPU]: 1 } } }] } };
  const options = {
    ...hub.options,
    placement: 'workload',
    manifests: '-',
    ...onNodes([scene.node, tainted, untainted]),
  };
  const input = JSON.stringify(server);

  const planned = await scene.cli({ ...options, mode: 'plan' }, { input });
  const nodesOf = (image) => planned.report.groups.find(({ images }) => images.some(({ ref }) => ref === image)).nodes;
  expect([nodesOf(base), nodesOf(model)]).toEqual([[scene.node], [tainted, untainted].sort()]);
  expect(planned.stdout).toContain(`+ ${cuda} (new)`);
  const writes = (await scene.requests()).filter(({ verb }) => verb !== 'get' && verb !== 'list');
  expect(new Set(writes.map(({ verb, resource }) => `${verb} ${resource}`))).toEqual(new Set(['create pods']));
  expect(await scene.objects.list('pods'), 'pods that were no dry run').toEqual([]);

  expect((await scene.cli(options, { input })).report.result).toBe('pulled');
  expect(await ownImagesOn(scene, scene.node)).toEqual([base, tools].sort());
  for (const node of [tainted, untainted]) expect(await ownImagesOn(scene, node)).toEqual([cuda, model, tools].sort());
  await expectNothingLeft(scene);
});

slowTest(
  'a new GPU node is named and owed until it has GPUs, and pulled to though none is allocatable',
  async ({ scene }) => {
    const [first, { name }] = await Promise.all([addGpuNode(scene), scene.addNode('--taint', `${GPU}=yes:NoSchedule`)]);
    const work = await scene.work({ nodes: [first, name] });
    const spec = { containers: [{ image: work.images[0], resources: { limits: { [GPU]: 1 } } }] };
    const manifests = scene.file('pod.json', { kind: 'Pod', spec });
    const options = { manifests, ...onNodes(work.nodes), 'pod-scheduling-wait': '5s' };

    const run = await scene.cli(options);

    await expectPulled(scene, run, work, { without: [name] });
    expect(run.report.warnings).toEqual([expect.stringContaining(`does not offer ${GPU} yet`)]);

    const unhealthy = { status: { capacity: { [GPU]: '1' }, allocatable: { [GPU]: '0' } } };
    expect((await call('PATCH', cluster.path('nodes', name, 'status'), unhealthy)).status).toBe(200);
    await expectPulled(scene, await scene.cli(options), work);
  },
);

test('a pod that asks for a GPU puts nothing on a cluster without one, and nothing is recorded', async ({ scene }) => {
  const image = await scene.image();
  const manifests = scene.file('pod.json', {
    kind: 'Pod',
    spec: { containers: [{ image, resources: { limits: { [GPU]: 1 } } }] },
  });

  const run = await scene.cli({ manifests });

  expect(run).toMatchObject({ code: 0, report: { result: 'skipped', warnings: [expect.stringContaining(GPU)] } });
  expect(await ownImagesOn(scene, scene.node)).toEqual([]);
  expect(await scene.record()).toBeUndefined();
});

test.for(['in the manifests', 'in the cluster'])(
  "a ServiceAccount's pull secret counts when both are %s",
  async (where, { scene }) => {
    const { registry, username, password } = lab.privateRegistry;
    const work = await scene.work({ registry });
    const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) };
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      type: 'kubernetes.io/dockerconfigjson',
      stringData,
    };
    const account = {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'app' },
      imagePullSecrets: [{ name: 'login' }],
    };
    const items = [{ kind: 'Pod', spec: { serviceAccountName: 'app', containers: [{ image: work.images[0] }] } }];
    if (where === 'in the manifests') items.push(secret, account);
    else await Promise.all([scene.objects.create('secrets', secret), scene.objects.create('serviceaccounts', account)]);

    const run = await scene.cli({ ...onNodes(work.nodes), manifests: scene.file('all.json', { kind: 'List', items }) });

    await expectPulled(scene, run, work);
  },
);

test('a RuntimeClass in the cluster decides the nodes, and when none matches the nearest is named', async ({
  scene,
}) => {
  const work = await scene.work();
  const addClass = async (name, nodeSelector) => {
    await cluster.create('runtimeclasses', { metadata: { name }, handler: 'runc', scheduling: { nodeSelector } });
    scene.defer(() => cluster.delete('runtimeclasses', name));
    return scene.file('pod.json', {
      kind: 'Pod',
      spec: { runtimeClassName: name, containers: [{ image: work.images[0] }] },
    });
  };
  const onNode = { 'kubernetes.io/hostname': scene.node };

  const nowhere = await scene.cli({ manifests: await addClass(`${scene.namespace}-a`, { ...onNode, sandbox: 'yes' }) });
  const run = await scene.cli({ manifests: await addClass(`${scene.namespace}-b`, onNode) });

  expect(nowhere.report.warnings).toEqual([
    expect.stringContaining(`${scene.node} is kept out by the missing label sandbox=yes`),
  ]);
  expect(run.report.warnings).toEqual([]);
  await expectPulled(scene, run, work);
});

test('reads a chart from an OCI registry', async ({ scene }) => {
  const hub = await createHub(scene);
  const helm = async (...args) => (await scene.spawn(['helm', ...args]).done).output;
  const [archive] = /\S+\.tgz/.exec(await helm('package', FIXTURE_CHART, '--version', '1.0.0'));
  const [, chart] = /Pushed: (\S+):1\.0\.0/.exec(
    await helm('push', archive, `oci://${lab.registry}/${scene.namespace}`, '--plain-http'),
  );
  const offline = { ...hub.options, mode: 'plan', offline: true };
  const { checksum } = (await scene.cli(offline)).report;

  for (const helm of [lab.helm3, join(lab.bin, 'helm')]) {
    const run = await scene.cli({
      ...offline,
      chart: `oci://${chart}`,
      'chart-version': '1.0.0',
      'helm-args': '--plain-http',
      'helm-path': helm,
    });
    expect(run.report).toMatchObject({ result: 'planned', checksum, warnings: [] });
  }
});

test('a continuous puller for GPU nodes outlives a pool that is scaled to zero', async ({ scene }) => {
  const node = await addGpuNode(scene, '--label', `node.kubernetes.io/instance-type=${scene.namespace}`);
  const image = await scene.image();
  const manifests = scene.file('pod.json', {
    kind: 'Pod',
    spec: { containers: [{ image, resources: { limits: { [GPU]: 1 } } }] },
  });
  const options = { mode: 'continuous', manifests, ...onNodes([scene.node, node]) };
  const pullers = async () => (await scene.ours('daemonsets')).map(({ metadata, spec }) => [metadata.uid, spec]);
  await scene.cli(options);
  expect([await ownImagesOn(scene, node), await ownImagesOn(scene, scene.node)]).toEqual([[image], []]);
  const before = await pullers();

  await runLab('stop-node', node.slice('node-'.length));
  await cluster.delete('nodes', node);

  expect((await scene.cli(options)).report.result).toBe('installed');
  expect(await pullers()).toEqual(before);
});
