import { expect } from 'vitest';
import { cluster, eventually, expectFailed, expectPulled, test } from '../harness/index.js';

async function expectDiskFull(scene, work, node, { leastPods }) {
  const run = await scene.cli(work.options);

  const problem = await expectFailed(scene, run, work, 'disk-full');
  expect(problem.nodes).toEqual([node.name]);
  const created = await eventually(async () => {
    const events = await scene.objects.list('events', { fieldSelector: 'reason=SuccessfulCreate' });
    expect(events.length, 'pods made').toBeGreaterThanOrEqual(leastPods);
    return events;
  });
  expect(created.length, 'pods made, which an eviction loop would multiply').toBeLessThanOrEqual(
    2 * work.nodes.length + 1,
  );
  return problem;
}

test('a disk that fills fails the run', async ({ scene }) => {
  const node = await scene.addNode('--disk', '24m');

  await expectDiskFull(scene, await scene.work({ mb: 24, nodes: [node.name] }), node, { leastPods: 1 });
});

test('a node with disk pressure of its own is excused and owed, and the others are pulled to', async ({ scene }) => {
  const node = await scene.addNode('--disk', '24m', '--evict-below', '99.9%');
  await eventually(async () => {
    const { status } = await cluster.get('nodes', node.name);
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'DiskPressure', status: 'True' }));
  });
  const work = await scene.work({ nodes: [scene.node, node.name] });

  await expectPulled(scene, await scene.cli(work.options), work, { without: [node.name] });

  expect(await scene.record()).toMatchObject({ owedNodes: [node.name] });
});
