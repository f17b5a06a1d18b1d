import { expect } from 'vitest';
import {
  addQuota,
  cluster,
  eventually,
  expectPulled,
  expectSkipped,
  expectStored,
  NODES,
  onNodes,
  registryProxy,
  runLab,
  test,
} from './harness/index.js';

const released = async (scene) => (await scene.ours('pods')).filter(({ spec }) => !spec.schedulingGates);

test('max-parallel-nodes keeps the others waiting, and excuses none of them for it', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address, nodes: NODES });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'max-parallel-nodes': 1, 'pod-scheduling-wait': 0 });
  await started.says(/pulling.*waiting for its wave|waiting for its wave.*pulling/);
  const [first] = await released(scene);
  await registry.holding(first.spec.nodeName);
  expect([(await scene.ours('pods')).length, (await released(scene)).length]).toEqual([3, 1]);
  registry.release();

  await expectPulled(scene, await started.done, work);
});

test('a node keeps its place while its download outlasts straggler-wait', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address, nodes: NODES.slice(0, 2) });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'max-parallel-nodes': '50%', 'straggler-wait': 2 });
  await started.says(/:1 for (?:[5-9]|\d\d)s on 1 node/);
  expect(await released(scene)).toHaveLength(1);
  registry.release();

  await expectPulled(scene, await started.done, work);
});

test('seed-nodes lets one node pull first, and then the rest together', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address, nodes: NODES });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'seed-nodes': 1 });
  await started.says(/pulling.*waiting for its wave|waiting for its wave.*pulling/);
  const [seed, ...others] = (await released(scene)).map(({ spec }) => spec.nodeName);
  expect(others).toEqual([]);
  await registry.holding(seed);
  const rest = NODES.filter((node) => node !== seed);
  registry.release();
  registry.hold(...rest);
  for (const node of rest) await registry.holding(node);
  await expectStored({ images: work.images, nodes: [seed] });
  registry.release();

  await expectPulled(scene, await started.done, work);
});

test('waves go on when the gated pods of other nodes are what fills a quota', async ({ scene }) => {
  await addQuota(scene, { pods: '0' });
  await scene.objects.patch('resourcequotas', 'tight', { spec: { hard: { pods: '2' } } });
  const work = await scene.work({ images: await scene.images(2), nodes: NODES.slice(0, 2) });

  const run = await scene.cli({ ...work.options, 'pods-per-node': 2, 'max-parallel-nodes': 1 });

  await expectPulled(scene, run, work);
});

test('gate nodes creates nothing while all is held, and repairs a node that lost an image or joined', async ({
  scene,
}) => {
  const [first, second] = [await scene.addNode(), scene.reserveNode()];
  const images = await scene.images(2);
  const options = { images, gate: 'nodes', ...onNodes([first.name, second.name]) };
  const listed = async (node) => (await cluster.get('nodes', node.name)).status.images.flatMap(({ names }) => names);
  const listsAll = (node) => eventually(async () => expect(await listed(node)).toEqual(expect.arrayContaining(images)));
  const writes = async () => (await scene.requests()).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
  await expectPulled(scene, await scene.cli(options), { images, nodes: [first.name] });
  await listsAll(first);

  const before = await writes();
  expectSkipped(await scene.cli(options));
  expect(await writes()).toEqual(before);

  await second.start();
  const joined = await scene.cli(options);
  await expectPulled(scene, joined, { images, nodes: [first.name, second.name] });
  expect(joined.report.nodes.find(({ name }) => name === first.name).seconds, 'time spent on the warm node').toBe(0);

  await runLab('forget', first.name.slice('node-'.length), images[0].replace(/:1$/, ''));
  await eventually(async () => expect(await listed(first)).not.toContain(images[0]));
  expect((await scene.cli(options)).report.result).toBe('pulled');
  await expectStored({ images, nodes: [first.name] });
});
