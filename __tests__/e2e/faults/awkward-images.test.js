import { expect } from 'vitest';
import { eventually, expectPulled, REGISTRY, slowTest, test } from '../harness/index.js';

// In the lab's images /data is a file.
test.for([
  ['a named user', { user: 'jovyan' }],
  ['a working directory that cannot exist', { workdir: '/data/work' }],
  ['a VOLUME that is a file', { volume: '/data' }],
])('an image with %s is pulled', async ([, options], { scene }) => {
  const work = await scene.work(options);

  await expectPulled(scene, await scene.cli(work.options), work);
});

slowTest("more images than the kubelet's own rate limit lets through at once are pulled", async ({ scene }) => {
  // The limit allows a burst of 10, so at one pull a second it bites even on a busy machine.
  const node = await scene.addNode('--pull-qps', 1);
  const work = await scene.work({ images: await scene.images(24), nodes: [node.name] });

  await expectPulled(scene, await scene.cli({ ...work.options, timeout: '3m' }), work);
});

test('a registry host with capitals is pulled as written, which is how a pod asks for it', async ({ scene }) => {
  const image = (await scene.image({ shell: true })).replace(REGISTRY, 'Registry.Test');
  const work = await scene.work({ images: [image] });

  const run = await scene.cli(work.options);

  await expectPulled(scene, run, work);
  expect(run.report.warnings).toEqual([]);
  const containers = [{ name: 'main', image, imagePullPolicy: 'Never', command: ['/bin/sh', '-c', 'true'] }];
  const spec = { containers, nodeName: scene.node, restartPolicy: 'Never' };
  await scene.objects.create('pods', { metadata: { name: 'deploy' }, spec });
  await eventually(async () => expect((await scene.objects.get('pods', 'deploy')).status.phase).toBe('Succeeded'));
});
