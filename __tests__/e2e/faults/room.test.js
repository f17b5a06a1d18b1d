import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { addQuota, expectPulled, expectStored, lab, leftovers, NODES, slowTest, test } from '../harness/index.js';

test("our finished pods make room for the rest on a node's max-pods", async ({ scene }) => {
  const node = await scene.addNode('--max-pods', 2);
  const work = await scene.work({ images: await scene.images(4), nodes: [node.name] });

  await expectPulled(scene, await scene.cli({ ...work.options, 'pods-per-node': 4 }), work);
});

test("our finished pod gives a node's only address to the next", async ({ scene }) => {
  const node = await scene.addNode();
  const file = `${lab.state}/${node.name}/cni/10-lab.conflist`;
  const network = JSON.parse(readFileSync(file, 'utf8'));
  const address = `10.244.${node.name.slice('node-'.length)}.10`;
  Object.assign(network.plugins[0].ipam, { rangeStart: address, rangeEnd: address });
  writeFileSync(file, JSON.stringify(network));
  const work = await scene.work({ images: await scene.images(2), nodes: [node.name] });

  await expectPulled(scene, await scene.cli({ ...work.options, 'pods-per-node': 2 }), work);
});

test('our finished pods make room for the rest in a quota, and none holds it when the run returns', async ({
  scene,
}) => {
  await addQuota(scene, { pods: '0' });
  await scene.objects.patch('resourcequotas', 'tight', { spec: { hard: { pods: '2' } } });
  const work = await scene.work({ images: await scene.images(2), nodes: NODES.slice(0, 2) });

  const run = await scene.cli({ ...work.options, 'pods-per-node': 2 });

  expect(await leftovers(scene, ['pods'])).toEqual([]);
  await expectPulled(scene, run, work);
});

slowTest('where a quota has room for a pod of 3 of the 6 images, they take turns', async ({ scene }) => {
  await addQuota(scene, { pods: '0' });
  await scene.objects.patch('resourcequotas', 'tight', { spec: { hard: { pods: null, 'requests.memory': '32Mi' } } });
  const work = await scene.work({ images: await scene.images(6), nodes: NODES.slice(0, 2) });

  await expectPulled(scene, await scene.cli(work.options), work);
});

test('a quota that refused a continuous puller, and has been lifted, does not fail the next run', async ({ scene }) => {
  await addQuota(scene, { pods: '0' });
  const work = await scene.work();
  const options = { ...work.options, mode: 'continuous' };
  expect((await scene.cli(options)).report.problems).toMatchObject([{ cause: 'pods-rejected' }]);
  await scene.objects.delete('resourcequotas', 'tight');

  expect((await scene.cli(options)).report).toMatchObject({ result: 'installed', problems: [] });
  await expectStored(work);
});
