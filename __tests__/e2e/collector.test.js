// Waits five minutes for a kubelet's garbage collector, so it runs only with COLLECTOR_TEST=1.
import { expect } from 'vitest';
import { deployment, eventually, expectNoDownload, imagesOn, RUNNABLE, test } from './harness/index.js';

test('the collector spares an image that is held, and deletes one that is not', { timeout: 600_000 }, async ({
  scene,
}) => {
  const node = await scene.addNode('--kubelet', 'imageMaximumGCAge: 290s');
  const held = await scene.work({ ...RUNNABLE, nodes: [node.name] });
  const loose = await scene.work({ ...RUNNABLE, nodes: [node.name] });
  expect((await scene.cli({ ...held.options, id: 'held' })).report.result).toBe('pulled');
  expect((await scene.cli({ ...loose.options, id: 'loose', hold: 0 })).report.result).toBe('pulled');

  await eventually(async () => expect(await imagesOn(node.name)).not.toContain(loose.images[0]), 400);

  await expectNoDownload(scene, deployment(held));
});
