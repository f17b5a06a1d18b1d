import { expect } from 'vitest';
import { createHub, expectNothingLeft, expectPulled, test, tokenFor } from './harness/index.js';

test.for([
  ['a list of images', (scene) => scene.work()],
  ['a hub', createHub],
])('the account that rbac prints to pull %s can remove its record too', async ([, makeWork], { scene }) => {
  const work = await makeWork(scene);
  const rules = scene.file('rules.yaml', (await scene.cli({ ...work.options, mode: 'rbac' })).stdout);
  const kubectl = (verb) => scene.spawn(['kubectl', '--kubeconfig', scene.defaults.kubeconfig, verb, '-f', rules]).done;
  await kubectl('apply');
  scene.defer(() => kubectl('delete'));
  const token = await tokenFor(scene.namespace, 'kube-prepull');
  const options = { ...work.options, kubeconfig: scene.kubeconfig({ user: { token } }) };
  await expectPulled(scene, await scene.cli(options), work);

  const run = await scene.cli({ ...options, mode: 'remove' });

  expect(run.report).toMatchObject({ result: 'removed', reason: expect.stringContaining('1 record'), warnings: [] });
  expect(await scene.record(work.record)).toBeUndefined();
  await expectNothingLeft(scene);
});
