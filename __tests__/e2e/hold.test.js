import { expect } from 'vitest';
import {
  addQuota,
  deployment,
  eventually,
  expectNoDownload,
  expectNothingLeft,
  expectPulled,
  lab,
  RUNNABLE,
  test,
} from './harness/index.js';

const expectHeld = (scene, { images }) =>
  eventually(async () => {
    expect(await scene.ours('daemonsets')).toEqual([]);
    const pods = await scene.ours('pods');
    expect(pods).toMatchObject([{ status: { phase: 'Failed' }, metadata: { ownerReferences: [{ kind: 'Job' }] } }]);
    expect(pods[0].spec.containers.map(({ image }) => image)).toContain(images[0]);
  });

test("a hold takes neither the node's only slot nor the quota, and Kubernetes ends it", async ({ scene }) => {
  const node = await scene.addNode('--max-pods', 1);
  await addQuota(scene, { pods: '0' });
  await scene.objects.patch('resourcequotas', 'tight', { spec: { hard: { pods: '1' } } });
  const work = await scene.work({ ...RUNNABLE, nodes: [node.name] });

  const run = await scene.cli({ ...work.options, hold: '25s' });

  expect(run.report).toMatchObject({ result: 'pulled', warnings: [] });
  await expectHeld(scene, work);
  await expectNoDownload(scene, deployment(work));
  await expectNothingLeft(scene);
});

test('a hold gives way to the next version, and to mode remove', async ({ scene }) => {
  for (const work of [await scene.work(), await scene.work()]) {
    await scene.cli({ ...work.options, hold: '1h' });
    await expectHeld(scene, work);
  }

  await scene.cli({ mode: 'remove' });

  await expectNothingLeft(scene);
});

test('nothing is held under a quota that counts finished pods', async ({ scene }) => {
  await scene.objects.create('resourcequotas', { metadata: { name: 'all' }, spec: { hard: { 'count/pods': '5' } } });
  const work = await scene.work();

  const run = await scene.cli({ ...work.options, hold: '1h' });

  await expectPulled(scene, run, work);
  expect(run.report.warnings).toEqual([expect.stringMatching(/not held.*count\/pods/)]);
});

test.for([
  ['a disk is over 80% full', ['--disk', '128m', '--evict-below', '1Mi'], 56],
  ['a kubelet has imageMaximumGCAge', ['--kubelet', 'imageMaximumGCAge: 1h'], 0],
])('by default images are held if %s', async ([reason, nodeOptions, mb], { scene }) => {
  const node = await scene.addNode(...nodeOptions);
  const work = await scene.work({ mb, nodes: [node.name], registry: lab.registry });

  const run = await scene.cli({ ...work.options, 'insecure-registries': lab.registry });

  expect(run.output).toContain(`for 6m, as ${reason}`);
  await expectHeld(scene, work);
});
