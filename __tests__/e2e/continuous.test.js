import { expect } from 'vitest';
import {
  createHub,
  EXTRA_TAINT,
  eventually,
  expectNothingLeft,
  expectPulled,
  expectStored,
  lab,
  onNodes,
  pushImage,
  slowTest,
  test,
} from './harness/index.js';

const identities = async (scene, resource) =>
  (await scene.ours(resource)).map(({ metadata }) => [metadata.uid, metadata.generation]);

async function install(scene, options) {
  const run = await scene.cli({ mode: 'continuous', ...options });
  expect({ code: run.code, result: run.report.result }).toEqual({ code: 0, result: 'installed' });
}

test('is idempotent, updates in place, drops groups that are gone, and warms a node that joins later', async ({
  scene,
}) => {
  const late = scene.reserveNode('--label', `pool=${scene.namespace}`);
  const [shared, first, second] = await scene.images(3);
  const pod = (image, nodeSelector) => ({ kind: 'Pod', spec: { containers: [{ image }], nodeSelector } });
  const options = (...items) => ({
    manifests: scene.file('pods.json', { kind: 'List', items }),
    tolerations: EXTRA_TAINT,
  });
  const [here, pool] = [{ 'kubernetes.io/hostname': scene.node }, { pool: scene.namespace }];

  await install(scene, options(pod(shared, here), pod(first, pool)));
  await expectStored({ images: [shared], nodes: [scene.node] });
  const [daemonSets, pods] = [await identities(scene, 'daemonsets'), await identities(scene, 'pods')];
  expect(daemonSets).toHaveLength(2);

  await install(scene, options(pod(first, pool), pod(shared, here)));
  expect([await identities(scene, 'daemonsets'), await identities(scene, 'pods')]).toEqual([daemonSets, pods]);

  await late.start();
  await eventually(() => expectStored({ images: [first], nodes: [late.name] }));

  await install(scene, { ...options(pod(second, pool)), id: 'default' });
  await expectStored({ images: [second], nodes: [late.name] });
  expect(await identities(scene, 'daemonsets')).toEqual([[expect.toBeOneOf(daemonSets.map(([uid]) => uid)), 2]]);
  expect(await scene.record()).toBeUndefined();
});

test('fails on a missing image, and succeeds once it is pushed', async ({ scene }) => {
  const work = await scene.work({ images: [scene.reference()] });

  expect((await scene.cli({ mode: 'continuous', ...work.options })).report.problems).toMatchObject([
    { cause: 'image-not-found' },
  ]);
  await eventually(async () =>
    expect(JSON.stringify(await scene.ours('pods'))).toMatch(/ErrImagePull|ImagePullBackOff/),
  );
  await pushImage(work.images[0], { shell: false });

  await install(scene, work.options);
  await expectStored(work);
});

slowTest("remove takes this id's pullers, pull secrets and record, and nothing else", async ({ scene }) => {
  const login = lab.privateRegistry;
  const hub = await createHub(scene, {
    registry: login.registry,
    values: { imagePullSecret: { create: true, ...login } },
  });
  const other = { ...(await scene.work()).options, id: 'other', ...onNodes([scene.node]) };
  await expectPulled(scene, await scene.cli(hub.options), hub);
  await hub.deploy();
  await scene.cli(other);
  await install(scene, hub.options);
  await install(scene, other);
  const { data } = await hub.configMap();
  const ids = async (resource) =>
    (await scene.ours(resource)).map(({ metadata }) => metadata.labels['kube-prepull/id']);
  expect(await ids('secrets')).toEqual([hub.release]);

  expect((await scene.cli({ mode: 'remove', release: hub.release })).report.result).toBe('removed');

  expect([await ids('daemonsets'), await ids('secrets'), await scene.record(hub.record)]).toEqual([
    ['other'],
    [],
    undefined,
  ]);
  expect((await hub.configMap()).data).toEqual(data);
  expect(await scene.objects.get('secrets', 'image-pull-secret')).toBeDefined();
  expect(await scene.record({ id: 'other' })).toBeDefined();

  await scene.cli({ mode: 'remove', id: 'other' });
  await expectNothingLeft(scene);
  expect(await scene.ours('configmaps')).toEqual([]);
});

test('a rejected puller leaves no copy of a pull secret', async ({ scene }) => {
  const hub = await createHub(scene, { values: { imagePullSecret: { create: true, ...lab.privateRegistry } } });

  const run = await scene.cli({ ...hub.options, mode: 'continuous', 'pod-overrides': 'spec: {restartPolicy: Never}' });

  expect(run.report.problems).toMatchObject([{ cause: 'pods-rejected' }]);
  await expectNothingLeft(scene);
});

test("remove undoes a first pull under the wrong release, which would keep Helm from the hub's ConfigMap", async ({
  scene,
}) => {
  const hub = await createHub(scene);
  await scene.cli({ ...hub.options, release: 'typo' });
  expect((await scene.cli(hub.options)).report.problems[0].fix).toContain('mode remove');

  await scene.cli({ mode: 'remove', release: 'typo' });

  await expectPulled(scene, await scene.cli(hub.options), hub);
  expect(await hub.deploy()).toEqual({ ranHook: false });
});

test("another deploy's images do not replace a puller by accident, and what is given up is named", async ({
  scene,
}) => {
  const [shop, blog] = [await scene.work(), await scene.work()];
  await install(scene, shop.options);
  const before = await identities(scene, 'daemonsets');

  const refused = await scene.cli({ ...blog.options, mode: 'continuous' });

  expect(refused.report.problems).toMatchObject([{ cause: 'bad-input', fix: expect.stringContaining('set id') }]);
  expect(await identities(scene, 'daemonsets')).toEqual(before);
  const meant = await scene.cli({ ...blog.options, mode: 'continuous', id: 'default' });
  expect(meant.output).toContain(`No longer kept warm: ${shop.images[0]}`);
});

test("a new node takes the image of a hub's default profile first", async ({ scene }) => {
  const images = await scene.images(3);
  const profileList = images.map((image, index) => ({
    display_name: `Profile ${index}`,
    default: index === 2,
    kubespawner_override: { image },
  }));
  const hub = await createHub(scene, {
    values: { singleuser: { profileList, cloudMetadata: { blockWithIptables: false } } },
  });

  await install(scene, hub.options);

  const [{ spec }] = await scene.ours('daemonsets');
  const order = spec.template.spec.containers.map(({ image }) => image).filter((image) => images.includes(image));
  expect(order).toEqual([images[2], images[0], images[1]]);
});
