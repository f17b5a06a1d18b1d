import { expect } from 'vitest';
import { createHub, expectFailed, expectPulled, lab, test } from '../harness/index.js';

const login = lab.privateRegistry;
const { registry } = login;

function addPullSecret(scene, name, password) {
  const stringData = {
    '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username: login.username, password } } }),
  };
  return scene.objects.create('secrets', { metadata: { name }, type: 'kubernetes.io/dockerconfigjson', stringData });
}

test('wrong credentials are denied, and image-pull-secrets with the right ones pulls', async ({ scene }) => {
  const work = await scene.work({ registry });
  await addPullSecret(scene, 'wrong', 'not-the-password');
  await addPullSecret(scene, 'right', login.password);

  const run = await scene.cli({ ...work.options, 'image-pull-secrets': 'wrong' });

  expect(await expectFailed(scene, run, work, 'image-denied')).toMatchObject({
    image: work.images[0],
    fix: expect.stringMatching(/secret/),
  });
  await expectPulled(scene, await scene.cli({ ...work.options, 'image-pull-secrets': ['wrong', 'right'] }), work);
});

test.for([3, 4])(
  'pulls before the pull secret and the PriorityClass exist, and Helm %i then installs',
  async (helm, { scene }) => {
    const values = { imagePullSecret: { create: true, ...login }, scheduling: { podPriority: { enabled: true } } };
    const hub = await createHub(scene, { helm, registry, values });
    const priorityClass = `${hub.release}-image-puller-priority`;

    const run = await scene.cli(hub.options);

    await expectPulled(scene, run, hub);
    expect(run.report.warnings).toContainEqual(expect.stringContaining(priorityClass));
    expect(await scene.objects.list('secrets')).toEqual([]);
    expect(await hub.deploy()).toEqual({ ranHook: false });
  },
);

test('pulls with a rotated password while the cluster still holds the old one', async ({ scene }) => {
  const hub = await createHub(scene, {
    values: { imagePullSecret: { create: true, ...login, password: 'the-old-one' } },
  });
  await hub.deploy();
  const live = await scene.objects.get('secrets', 'image-pull-secret');
  hub.change({ imagePullSecret: login });
  await hub.changeImage({ registry });

  await expectPulled(scene, await scene.cli(hub.options), hub);

  expect(await scene.objects.get('secrets', 'image-pull-secret')).toEqual(live);
  expect(await hub.deploy()).toEqual({ ranHook: false });
});
