import { expect } from 'vitest';
import { expectFailed, expectPulled, HELPER_IMAGE, pushImage, test } from '../harness/index.js';

function addBuild(scene, script, spec) {
  const containers = [{ name: 'build', image: HELPER_IMAGE, command: ['/bin/sh', '-c', script] }];
  const template = { spec: { containers, restartPolicy: 'Never' } };
  return scene.objects.create('jobs', {
    metadata: { name: 'image-build', labels: { role: 'build' } },
    spec: { backoffLimit: 0, template, ...spec },
  });
}

test('waits for the Job that builds the image before it pulls', async ({ scene }) => {
  const work = await scene.work({ images: [scene.reference()] });
  await addBuild(scene, 'true', { suspend: true });

  const started = scene.startCli({ ...work.options, 'wait-for-jobs': 'role=build' });
  await started.says(/image-build/);
  expect(await scene.ours('daemonsets')).toEqual([]);
  await pushImage(work.images[0]);
  await scene.objects.patch('jobs', 'image-build', { spec: { suspend: false } });

  await expectPulled(scene, await started.done, work);
});

test('a Job that fails is named, and fails the run', async ({ scene }) => {
  const work = await scene.work();
  await addBuild(scene, 'exit 1');

  const run = await scene.cli({ ...work.options, 'wait-for-jobs': 'role=build' });

  expect((await expectFailed(scene, run, work, 'job-failed')).message).toContain('image-build');
});

test('a selector that matches no Job is named, and fails the run', async ({ scene }) => {
  const work = await scene.work();

  const run = await scene.cli({ ...work.options, 'wait-for-jobs': 'role=build' });

  expect((await expectFailed(scene, run, work, 'job-failed')).message).toContain('role=build');
});
