import { expect } from 'vitest';
import {
  apiProxy,
  deployment,
  enforceRestricted,
  expectFailed,
  expectNoDownload,
  expectPulled,
  expectSkipped,
  expectStored,
  imagesOn,
  lab,
  mutatePods,
  NODES,
  OURS,
  onNodes,
  ROOT,
  RUNNABLE,
  registryProxy,
  runLab,
  slowTest,
  test,
} from './harness/index.js';

test('a list of images reaches every node, is skipped the next time, and is pulled again with the gate off', async ({
  scene,
}) => {
  const images = await scene.images(2);
  const work = { images, nodes: NODES };

  await expectPulled(scene, await scene.cli({ images }), work);
  expectSkipped(await scene.cli({ images: images.toReversed() }));
  await expectPulled(scene, await scene.cli({ images, gate: 'off' }), work);
});

test('an image with no shell is pulled in a namespace that enforces restricted', async ({ scene }) => {
  await enforceRestricted(scene);
  const work = await scene.work({ shell: false, nodes: NODES });

  await expectPulled(scene, await scene.cli(work.options), work);
});

test('plan says that there is something to pull, and writes nothing', async ({ scene }) => {
  const work = await scene.work();

  const run = await scene.cli({ ...work.options, mode: 'plan', report: '-' });

  expect(run.code).toBe(0);
  expect(JSON.parse(run.stdout)).toMatchObject({ format: 1, result: 'planned', changed: true, previousChecksum: null });
  expect((await scene.requests()).filter(({ verb }) => !['get', 'list'].includes(verb))).toEqual([]);
  expect(await imagesOn(scene.node)).not.toContain(work.images[0]);
});

test('an offline plan asks the cluster nothing', async ({ scene }) => {
  const proxy = await apiProxy(scene);

  const run = await scene.cli({ mode: 'plan', offline: true, images: scene.reference(), kubeconfig: proxy.kubeconfig });

  expect(run).toMatchObject({ code: 0, report: { result: 'planned', changed: null } });
  expect(proxy.calls).toEqual([]);
});

test('everything that a run creates carries its label', async ({ scene }) => {
  const proxy = await apiProxy(scene);
  const work = await scene.work();

  await expectPulled(scene, await scene.cli({ ...work.options, kubeconfig: proxy.kubeconfig }), work);

  const posted = proxy.calls.filter(({ method }) => method === 'POST').map(({ body }) => JSON.parse(body));
  const created = posted.filter(({ kind }) => kind !== 'SelfSubjectAccessReview');
  const daemonSet = created.find(({ kind }) => kind === 'DaemonSet');
  const record = await scene.objects.get('configmaps', 'kube-prepull');
  const [key, value] = OURS.split('=');
  for (const { metadata } of [...created, daemonSet.spec.template, record]) expect(metadata.labels[key]).toBe(value);
});

test('a tainted node counts only with a toleration, and node-selector narrows the rest', async ({ scene }) => {
  const tainted = await scene.addNode();
  const work = await scene.work({ nodes: [scene.node, tainted.name] });
  const { tolerations, ...selector } = onNodes(work.nodes);

  await expectPulled(scene, await scene.cli({ images: work.images, ...selector }), { ...work, nodes: [scene.node] });
  expect(await imagesOn(tainted.name)).not.toContain(work.images[0]);

  await expectPulled(scene, await scene.cli({ images: work.images, ...selector, tolerations }), work);
  expect(await imagesOn(NODES.find((node) => node !== scene.node))).not.toContain(work.images[0]);
});

test('the post step does nothing if the main step never ran', async ({ scene }) => {
  const env = { INPUT_IMAGES: await scene.image(), INPUT_KUBECONFIG: scene.defaults.kubeconfig };

  const run = await scene.spawn([lab.node24, `${ROOT}/dist/post.js`], { env }).done;

  expect([run.code, run.stdout, await scene.requests()]).toEqual([0, 'Nothing is left to clean up\n', []]);
});

test('a legacy auth provider in the kubeconfig signs in', async ({ scene }) => {
  const command = scene.file(
    'token',
    `#!/bin/sh\necho '{"token": "${scene.token}", "until": "2999-01-01T00:00:00Z"}'`,
    0o700,
  );
  const config = { 'cmd-path': command, 'token-key': '{.token}', 'expiry-key': '{.until}' };
  const kubeconfig = scene.kubeconfig({ user: { 'auth-provider': { name: 'gcp', config } } });

  const run = await scene.cli({ mode: 'plan', images: scene.reference(), kubeconfig });

  expect(run.report).toMatchObject({ result: 'planned', changed: true });
});

test('an image in the record is only checked, and is pulled again by a node that has lost it', async ({ scene }) => {
  const first = await scene.work();
  await expectPulled(scene, await scene.cli(first.options), first);
  await runLab('forget', scene.node.slice('node-'.length), first.images[0]);
  expect(await imagesOn(scene.node)).not.toContain(first.images[0]);

  const both = await scene.work({ images: [...first.images, await scene.image()] });
  await expectPulled(scene, await scene.cli(both.options), both);

  const events = await scene.objects.list('events');
  expect(events.filter(({ message }) => message.includes('ONLY_CHECKS_THIS_IMAGE'))).toHaveLength(1);
});

test('a tiny change starts no container, unless it is to be held, and its deploy downloads nothing', async ({
  scene,
}) => {
  const images = [];
  const startsAfterChange = async (options) => {
    images.push(await scene.image({ ...RUNNABLE, registry: lab.registry }));
    const work = await scene.work({ images: [...images] });
    const run = await scene.cli({ ...work.options, ...options, 'insecure-registries': lab.registry });
    expect(run.report.result).toBe('pulled');
    await expectStored(work);
    return (await scene.objects.list('events', { fieldSelector: 'reason=Started' })).length;
  };

  const first = await startsAfterChange();
  expect(await startsAfterChange()).toBe(first);
  expect(await startsAfterChange({ hold: '1s' })).toBeGreaterThan(first);
  await expectNoDownload(scene, deployment({ images, nodes: [scene.node] }));
});

slowTest('a webhook that appends to volumes and their mounts stops no later pull', async ({ scene }) => {
  const append = (path, value) => ({ op: 'add', path: `/spec/${path}/-`, value: { name: 'ca', ...value } });
  await mutatePods(scene, ({ spec }) => [
    append('volumes', { emptyDir: {} }),
    ...spec.containers.map((_, at) => append(`containers/${at}/volumeMounts`, { mountPath: '/ca' })),
  ]);
  const images = await scene.images(2, { registry: lab.registry });

  for (const count of [1, 2]) {
    const work = await scene.work({ images: images.slice(0, count) });
    await expectPulled(scene, await scene.cli({ ...work.options, 'insecure-registries': lab.registry }), work);
  }
});

test('an image in the record that is gone from the node and the registry is a failure', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  await expectPulled(scene, await scene.cli(work.options), work);
  await runLab('forget', scene.node.slice('node-'.length), work.images[0]);
  registry.answer(404);

  const run = await scene.cli({ ...work.options, gate: 'off' });

  expect(run.report).toMatchObject({ result: 'failed', problems: [{ cause: 'image-not-found' }] });
});

test('a helper that is no busybox is named as the cause', async ({ scene }) => {
  const work = await scene.work();

  await expectFailed(
    scene,
    await scene.cli({ ...work.options, 'helper-image': await scene.image() }),
    work,
    'helper-failed',
  );
});
