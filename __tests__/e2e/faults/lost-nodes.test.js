import { expect } from 'vitest';
import {
  cluster,
  EXTRA_TAINT,
  eventually,
  expectFailed,
  expectPulled,
  expectSkipped,
  HELPER_IMAGE,
  registryProxy,
  slowTest,
  test,
} from '../harness/index.js';

async function addFullNode(scene) {
  const node = await scene.addNode('--max-pods', 1);
  const containers = [{ name: 'tenant', image: HELPER_IMAGE, command: ['/bin/sleep', '3600'] }];
  const spec = {
    nodeName: node.name,
    containers,
    tolerations: [{ key: EXTRA_TAINT, operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
  };
  await scene.objects.create('pods', { metadata: { name: 'tenant' }, spec });
  return node;
}

slowTest(
  'a full node is excused and named, counts against a given min-ready, and is tried again',
  async ({ scene }) => {
    const full = await addFullNode(scene);
    const work = await scene.work({ nodes: [scene.node, full.name] });

    const run = await scene.cli({ ...work.options, 'pod-scheduling-wait': '5s' });

    await expectPulled(scene, run, work, { without: [full.name] });
    expect(run.report.nodes.find(({ name }) => name === full.name).reason).toMatch(/too many pods/i);
    const floored = await scene.cli({ ...work.options, 'pod-scheduling-wait': 0, 'min-ready': '100%' });
    expect(floored).toMatchObject({ code: 1, report: { problems: [{ cause: 'no-nodes', nodes: [full.name] }] } });
    await scene.objects.delete('pods', 'tenant');
    await expectPulled(scene, await scene.cli({ ...work.options, 'pod-scheduling-wait': 'never' }), work);
  },
);

test('a group whose every node is excused fails', async ({ scene }) => {
  const full = await addFullNode(scene);
  const work = await scene.work({ nodes: [full.name] });

  const run = await scene.cli({ ...work.options, 'pod-scheduling-wait': '2s' });

  await expectFailed(scene, run, work, 'no-nodes');
  expect(run.stderr).toContain(full.name);
});

slowTest('a NotReady node is excused and named, and the next run tries it again', async ({ scene }) => {
  const node = await scene.addNode();
  const work = await scene.work({ nodes: [scene.node, node.name] });
  await node.cutPower();
  await eventually(async () => {
    const { spec } = await cluster.get('nodes', node.name);
    expect(spec.taints).toContainEqual(
      expect.objectContaining({ key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }),
    );
  });

  await expectPulled(scene, await scene.cli(work.options), work, { without: [node.name] });

  await node.start();
  await expectPulled(scene, await scene.cli(work.options), work);
});

test('a node that is deleted mid-pull is named and does not count, so the next run skips', async ({ scene }) => {
  const [node, registry] = await Promise.all([scene.addNode(), registryProxy(scene)]);
  const work = await scene.work({ nodes: [scene.node, node.name], registry: registry.address });
  registry.hold(node.name);

  const started = scene.startCli(work.options);
  await registry.holding(node.name);
  await node.cutPower();
  await cluster.delete('nodes', node.name);

  const run = await started.done;
  await expectPulled(scene, run, { ...work, nodes: [scene.node] });
  expect(run.report.nodes).toContainEqual(expect.objectContaining({ name: node.name, state: 'excused' }));
  expect(run.output).toContain(node.name);
  expectSkipped(await scene.cli(work.options));
});

test('a node that loses power mid-pull is excused and named, and the next run tries it again', async ({ scene }) => {
  const [node, registry] = await Promise.all([scene.addNode(), registryProxy(scene)]);
  const work = await scene.work({ nodes: [scene.node, node.name], registry: registry.address });
  registry.hold(node.name);

  const started = scene.startCli(work.options);
  await registry.holding(node.name);
  await node.cutPower();

  await expectPulled(scene, await started.done, work, { without: [node.name] });
  registry.release();
  await node.start();
  await expectPulled(scene, await scene.cli(work.options), work);
});
