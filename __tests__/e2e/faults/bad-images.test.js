import { expect } from 'vitest';
import { createHub, eventually, expectFailed, lab, NODES, nameAndTag, registryProxy, test } from '../harness/index.js';

const { registry } = lab.privateRegistry;

/** The run ended as soon as the error was confirmed. */
async function expectFewRetries(scene, image) {
  const failures = await eventually(async () => {
    const events = await scene.objects.list('events', { fieldSelector: 'reason=Failed' });
    const found = events.filter(({ message }) => message.startsWith(`Failed to pull image "${image}"`));
    expect(found, "the kubelets' errors").not.toEqual([]);
    return found;
  });
  const attempts = failures.flatMap(({ source, count }) => Array(count).fill(source.host));
  for (const host of attempts) expect(attempts.filter((each) => each === host).length, host).toBeLessThanOrEqual(3);
}

const BAD = [
  {
    what: 'a missing tag',
    cause: 'image-not-found',
    make: async (scene) => (await scene.image()).replace(/:1$/, ':2'),
  },
  { what: 'a missing repository', cause: 'image-not-found', make: (scene) => scene.reference() },
  { what: 'a private image with no credentials', cause: 'image-denied', make: (scene) => scene.image({ registry }) },
  {
    what: 'an index without our platform',
    cause: 'wrong-platform',
    make: (scene) => scene.image({ index: true, arch: 's390x' }),
  },
];

test.for(BAD)(
  '$what fails once it is repeated, with the image, source, nodes and fix',
  async ({ cause, make }, { scene }) => {
    const image = await make(scene);
    const hub = await createHub(scene, { values: { prePuller: { extraImages: { culprit: nameAndTag(image) } } } });

    const run = await scene.cli(hub.options);

    const problem = await expectFailed(scene, run, hub, cause);
    expect(problem).toMatchObject({ image, nodes: [scene.node] });
    for (const words of [image, 'prePuller.extraImages', scene.node, problem.fix]) expect(run.stderr).toContain(words);
    await expectFewRetries(scene, image);
  },
);

test('a missing tag on all nodes is one problem', async ({ scene }) => {
  const work = await scene.work({ images: [scene.reference()], nodes: NODES });

  const run = await scene.action(work.options);

  await expectFailed(scene, run, work, 'image-not-found');
  expect(run.report.problems).toHaveLength(1);
  expect(run.outputs.result).toBe('failed');
  expect(run.stdout).toMatch(new RegExp(`^::error.*${work.images[0]}`, 'm'));
  await expectFewRetries(scene, work.images[0]);
});

test('a missing tag among 20 good images fails once the registry agrees, on a kubelet that is busy with the rest', async ({
  scene,
}) => {
  const [node, stalled] = await Promise.all([scene.addNode(), registryProxy(scene)]);
  // The lab's registry sorts before the proxy, so in one pod the kubelet meets the missing tag and then a pull that never ends.
  const [early, missing] = [await scene.images(3, { registry: lab.registry }), scene.reference(lab.registry)];
  const late = await scene.images(17, { registry: stalled.address });
  stalled.hold();
  const work = await scene.work({ images: [...early, missing, ...late], nodes: [node.name] });

  const run = await scene.cli({
    ...work.options,
    'insecure-registries': lab.registry,
    'disk-check': false,
    'pods-per-node': 1,
  });

  expect(await expectFailed(scene, run, work, 'image-not-found')).toMatchObject({ image: missing, nodes: [node.name] });
  expect(run.report.problems).toHaveLength(1);
  stalled.release();
  await expectFewRetries(scene, missing);
});

test('an invalid name is refused before anything is created', async ({ scene }) => {
  const work = await scene.work({ images: ['registry.test/Not/Lowercase:1'] });

  const run = await scene.cli(work.options);

  expect((await expectFailed(scene, run, work, 'bad-input')).message).toContain(work.images[0]);
  expect((await scene.requests()).filter(({ verb }) => verb === 'create')).toEqual([]);
});

test('a missing helper image fails once it is repeated, and names helper-image', async ({ scene }) => {
  const work = await scene.work();
  const helper = scene.reference();

  const run = await scene.cli({ ...work.options, 'helper-image': helper });

  const problem = await expectFailed(scene, run, work, 'image-not-found');
  expect(problem).toMatchObject({ image: helper, nodes: [scene.node], fix: expect.stringContaining('helper-image') });
  await expectFewRetries(scene, helper);
});

test('with fail-on-error off, a failed pull is a warning and bad input still fails', async ({ scene }) => {
  const work = await scene.work({ images: [scene.reference()] });

  const run = await scene.action({ ...work.options, 'fail-on-error': false });

  await expectFailed(scene, run, work, 'image-not-found', { code: 0 });
  expect(run.stdout).toMatch(/^::warning/m);
  expect(run.stdout).not.toMatch(/^::error/m);
  await expectFailed(scene, await scene.cli({ images: 'Not/Lowercase:1', 'fail-on-error': false }), work, 'bad-input');
});
