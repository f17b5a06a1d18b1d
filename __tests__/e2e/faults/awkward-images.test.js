import { expectPulled, test } from '../harness/index.js';

// In the lab's images /data is a file.
test.for([
  ['a named user', { user: 'jovyan' }],
  ['a working directory that cannot exist', { workdir: '/data/work' }],
  ['a VOLUME that is a file', { volume: '/data' }],
])('an image with %s is pulled', async ([, options], { scene }) => {
  const work = await scene.work(options);

  await expectPulled(scene, await scene.cli(work.options), work);
});

test("more images than the kubelet's own rate limit lets through at once are pulled", async ({ scene }) => {
  // The limit allows a burst of 10, so at one pull a second it bites even on a busy machine.
  const node = await scene.addNode('--pull-qps', 1);
  const work = await scene.work({ images: await scene.images(24), nodes: [node.name] });

  await expectPulled(scene, await scene.cli({ ...work.options, timeout: '3m' }), work);
});
