import { expect } from 'vitest';
import {
  cluster,
  EXTRA_TAINT,
  expectPulled,
  expectSkipped,
  expectStored,
  imagesOn,
  slowTest,
  test,
} from '../harness/index.js';

const EXTRA = { key: EXTRA_TAINT, value: 'true', effect: 'NoSchedule' };

/** A Node that no kubelet stands behind, and that is kept Ready. */
async function addNodeObject(scene, suffix, labels = {}, taints = []) {
  const name = `${scene.namespace}-${suffix}`;
  const own = { 'kubernetes.io/os': 'linux', 'kubernetes.io/hostname': name, [EXTRA_TAINT]: 'true', ...labels };
  const room = { pods: '10', cpu: '1', memory: '1Gi' };
  const status = () => ({
    capacity: room,
    allocatable: room,
    conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }],
  });
  await cluster.create('nodes', {
    metadata: { name, labels: own },
    spec: { taints: [EXTRA, ...taints] },
    status: status(),
  });
  const heartbeat = setInterval(
    () => cluster.patch('nodes', `${name}/status`, { status: status() }).catch(() => {}),
    2000,
  );
  scene.defer(() => {
    clearInterval(heartbeat);
    return cluster.delete('nodes', name);
  });
  return name;
}

slowTest(
  'a new node with an unknown taint is named and owed, and is pulled when the taint lifts',
  async ({ scene }) => {
    const node = await scene.addNode('--taint', 'agent.example.com/hold=true:NoSchedule');
    const work = await scene.work({ nodes: [scene.node, node.name] });

    const run = await scene.cli({ ...work.options, 'pod-scheduling-wait': '1s' });

    await expectPulled(scene, run, work, { without: [node.name] });
    expect(run.report.warnings).toContainEqual(expect.stringContaining('agent.example.com/hold'));
    expect(await imagesOn(node.name)).not.toContain(work.images[0]);

    const started = scene.startCli({ ...work.options, 'pod-scheduling-wait': 'never' });
    await started.says(/agent\.example\.com\/hold/);
    await cluster.patch('nodes', node.name, { spec: { taints: [EXTRA] } });
    await expectPulled(scene, await started.done, work);
  },
);

slowTest(
  'a pull of the one group that a starting node tolerates is no skip, and the node is owed the other',
  async ({ scene }) => {
    const node = await scene.addNode('--taint', 'agent.example.com/ready=false:NoSchedule');
    const [agent, app] = await scene.images(2);
    const work = await scene.work({ images: [app], nodes: [node.name] });
    const spec = { containers: [{ name: 'agent', image: agent }], tolerations: [{ operator: 'Exists' }] };
    const manifests = scene.file('agent.json', { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'agent' }, spec });
    const options = { ...work.options, manifests, 'pod-scheduling-wait': '1s' };

    const run = await scene.cli(options);

    await expectPulled(scene, run, work, { without: [node.name] });
    await expectStored({ images: [agent], nodes: [node.name] });
    expect(await imagesOn(node.name)).not.toContain(app);

    await cluster.patch('nodes', node.name, { spec: { taints: [EXTRA] } });
    await expectPulled(scene, await scene.cli(options), work);
  },
);

test('gate nodes and mode status name a starting node, though no node that it can use lacks an image', async ({
  scene,
}) => {
  const name = await addNodeObject(scene, 'starting', {}, [{ key: 'agent.example.com/hold', effect: 'NoSchedule' }]);
  const work = await scene.work({ nodes: [name] });

  const run = await scene.cli({ ...work.options, gate: 'nodes', 'pod-scheduling-wait': '1s' });

  expect(run).toMatchObject({ code: 0, report: { result: 'skipped', nodes: [{ name, state: 'excused' }] } });
  expect(await scene.record()).toBeUndefined();
  const { report } = await scene.cli({ ...work.options, mode: 'status' });
  expect(report.warnings).toContainEqual(expect.stringMatching(`not counting ${name}: .*start-up taint`));
});

test('a virtual node is named, gets no pod and is not owed', async ({ scene }) => {
  const name = await addNodeObject(scene, 'virtual', { type: 'virtual-kubelet' });
  const work = await scene.work({ nodes: [scene.node, name] });

  const run = await scene.action(work.options);

  expect(run).toMatchObject({ code: 0, outputs: { result: 'pulled', 'nodes-ready': '1', 'nodes-total': '1' } });
  expect(run.report.nodes).toContainEqual(expect.objectContaining({ name, state: 'excused', exempt: 'virtual' }));
  await expectStored({ ...work, nodes: [scene.node] });
  const scheduled = await scene.objects.list('events', { fieldSelector: 'reason=Scheduled' });
  expect(scheduled.filter(({ message }) => message.includes(name))).toEqual([]);
  expectSkipped(await scene.cli(work.options));
});

slowTest('a Ready node whose kubelet never picks the pod up is excused', async ({ scene }) => {
  const name = await addNodeObject(scene, 'silent');
  const work = await scene.work({ nodes: [scene.node, name] });

  const run = await scene.cli(work.options);

  await expectPulled(scene, run, work, { without: [name] });
  expect(run.report.warnings).toContainEqual(expect.stringMatching(/kubelet does not answer/));
});
