import { expect } from 'vitest';
import {
  eventually,
  expectFailed,
  expectPulled,
  expectStored,
  NODES,
  registryProxy,
  slowTest,
  test,
} from '../harness/index.js';

const others = (nodes, slow) => nodes.filter((node) => node !== slow);

test('once min-ready is met, a slow node gets straggler-wait, and the next run tries it again', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ nodes: NODES, registry: registry.address });
  registry.hold(scene.node);

  const run = await scene.cli({ ...work.options, 'min-ready': 2, 'straggler-wait': '5s' });

  await expectPulled(scene, run, work, { without: [scene.node] });
  registry.release();
  const lastReady = Math.max(
    ...run.report.nodes.filter(({ state }) => state === 'ready').map(({ seconds }) => seconds),
  );
  expect(run.seconds).toBeGreaterThan(lastReady + 4);
  await expectPulled(scene, await scene.cli(work.options), work);
});

test('with 70% and 300 s more, a slow node that finishes in time counts', async ({ scene }) => {
  const [slow, registry] = await Promise.all([scene.addNode(), registryProxy(scene)]);
  const work = await scene.work({ nodes: [...NODES, slow.name], registry: registry.address });
  registry.hold(slow.name);

  const started = scene.startCli({ ...work.options, 'min-ready': '70%', 'straggler-wait': '300s', timeout: '10m' });
  await eventually(() => expectStored({ images: work.images, nodes: others(work.nodes, slow.name) }));
  // The first of these may be from before min-ready was met.
  for (const _ of [1, 2]) await started.saysNext(slow.name);
  expect(started.isRunning()).toBe(true);
  registry.release();

  await expectPulled(scene, await started.done, work);
});

slowTest('a stalled pull is reported as it goes on, and the timeout lists what is unfinished', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const quick = others(NODES, scene.node)[0];
  const work = await scene.work({ nodes: [scene.node, quick], registry: registry.address });
  registry.hold(scene.node);

  // Longer than the silence that the harness allows.
  const started = scene.startCli({ ...work.options, timeout: '45s' });
  await registry.holding(scene.node);
  await eventually(() => expectStored({ images: work.images, nodes: [quick] }));
  await started.saysNext(scene.node, work.images[0].split('/').at(-1));
  expect(await scene.ours('daemonsets'), 'the puller, when the stall is reported').toHaveLength(1);
  const run = await started.done;

  const problem = await expectFailed(scene, run, work, 'timeout');
  expect(problem.nodes).toEqual([scene.node]);
  expect(JSON.stringify(problem)).toContain(work.images[0]);
  expect(Object.fromEntries(run.report.nodes.map(({ name, state }) => [name, state]))).toEqual({
    [scene.node]: 'pending',
    [quick]: 'ready',
  });
  expect(problem.message).toMatch(/\b45s\b/);
  expect(run.seconds).toBeGreaterThan(44);
});

slowTest('the report names a kubelet that kept a pull waiting for another', async ({ scene }) => {
  const [node, registry] = await Promise.all([scene.addNode(), registryProxy(scene)]);
  const work = await scene.work({ images: await scene.images(2, { registry: registry.address }), nodes: [node.name] });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'pods-per-node': 2 });
  await started.says(/:1 for (?:2[2-9]|[3-5]\d)s on .*:1 for (?:2[2-9]|[3-5]\d)s on /);
  registry.release();
  const run = await started.done;

  await expectPulled(scene, run, work);
  expect(run.report.slowness).toMatch(/waited .*serializeImagePulls/);
});
