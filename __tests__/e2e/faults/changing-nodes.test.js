import { expect } from 'vitest';
import {
  addressOf,
  cluster,
  eventually,
  expectFailed,
  expectNoRecord,
  expectNothingLeft,
  expectPulled,
  registryProxy,
  slowTest,
  test,
} from '../harness/index.js';

test('a cordoned node is pulled like the rest', async ({ scene }) => {
  const node = await scene.addNode();
  await cluster.patch('nodes', node.name, { spec: { unschedulable: true } });
  await eventually(async () => {
    const { spec } = await cluster.get('nodes', node.name);
    expect(spec.taints.map(({ key }) => key)).toContain('node.kubernetes.io/unschedulable');
  });
  const work = await scene.work({ nodes: [scene.node, node.name] });

  await expectPulled(scene, await scene.cli(work.options), work);
});

test('a node that joins mid-pull is pulled like the rest', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const late = scene.reserveNode();
  const work = await scene.work({ nodes: [scene.node, late.name], registry: registry.address });
  registry.hold();

  const started = scene.startCli(work.options);
  await registry.holding(scene.node);
  await late.start();
  await registry.holding(late.name);
  registry.release();

  await expectPulled(scene, await started.done, work);
});

slowTest('a node that joins mid-pull and stays slow is excused after straggler-wait', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const late = scene.reserveNode();
  const work = await scene.work({ nodes: [scene.node, late.name], registry: registry.address });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'straggler-wait': '2s' });
  await registry.holding(scene.node);
  registry.intercept(({ from }) => from === addressOf(late.name));
  await late.start();
  await started.says(late.name);
  registry.release();
  const run = await started.done;
  await registry.stop();

  await expectPulled(scene, run, work, { without: [late.name] });
  expect(run.report.warnings).toContainEqual(expect.stringContaining('still not done'));
});

test('a node whose pod is evicted mid-pull is pulled like the rest', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  registry.hold();

  const started = scene.startCli(work.options);
  await registry.holding(scene.node);
  const [
    {
      metadata: { name },
    },
  ] = await scene.ours('pods');
  await scene.objects.post('pods', name, 'eviction', { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
  registry.release();

  await expectPulled(scene, await started.done, work);
});

test('when no node matches, warns with the placement and records nothing', async ({ scene }) => {
  const run = await scene.cli({ images: await scene.image(), 'node-selector': 'pool=nowhere' });

  expect(run).toMatchObject({ code: 0, report: { nodes: [], problems: [] } });
  expect(run.report.warnings).toContainEqual(expect.stringMatching(/pool.*nowhere/));
  await expectNoRecord(scene, {});
  await expectNothingLeft(scene);
});

test('when no node matches, on-no-nodes: fail fails with the placement', async ({ scene }) => {
  const run = await scene.cli({ images: await scene.image(), 'node-selector': 'pool=nowhere', 'on-no-nodes': 'fail' });

  expect((await expectFailed(scene, run, {}, 'no-nodes')).message).toMatch(/pool.*nowhere/);
});
