import { expect } from 'vitest';
import { call } from './harness/api.js';
import {
  addQuota,
  cluster,
  EXTRA_TAINT,
  eventually,
  expectFailed,
  expectPulled,
  forbidPriorityClasses,
  HELPER_IMAGE,
  registryProxy,
  requireMemory,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const pullersCreated = async (scene) =>
  (await scene.requests()).filter(
    (request) => request.verb === 'create' && JSON.stringify(request).includes('daemonsets'),
  ).length;

const workOn = async (scene, node, count) => scene.work({ images: await scene.images(count), nodes: [node.name] });

slowTest('by default new images are spread over several pods, and under a quota over one', async ({ scene }) => {
  const node = await scene.addNode();
  const work = await workOn(scene, node, 3);
  await expectPulled(scene, await scene.cli(work.options), work);
  expect(await pullersCreated(scene)).toBe(3);

  await addQuota(scene, { pods: '0' });
  await scene.objects.patch('resourcequotas', 'tight', { spec: { hard: { pods: '1' } } });
  const more = await workOn(scene, node, 3);
  await expectPulled(scene, await scene.cli(more.options), more);
  expect(await pullersCreated(scene)).toBe(4);
});

slowTest('pods that are too small for a LimitRange are tried again as one', async ({ scene }) => {
  const work = await workOn(scene, await scene.addNode(), 4);
  await requireMemory(scene, '32Mi', 'Pod');

  const run = await scene.cli(work.options);

  expect(run.output).toContain('so trying with one');
  await expectPulled(scene, run, work);
});

/** Gives a puller a class to borrow. It stays, as the pullers of other tests may borrow it too. */
const addLowClass = () => call('POST', cluster.path('priorityclasses'), { metadata: { name: 'low' }, value: -1 });

test('a puller preempts no pod, unless it was given a PriorityClass', async ({ scene }) => {
  const node = await scene.addNode('--max-pods', 1);
  await addLowClass();
  const spec = {
    priorityClassName: 'low',
    nodeSelector: { 'kubernetes.io/hostname': node.name },
    tolerations: [{ key: EXTRA_TAINT, operator: 'Exists' }],
    terminationGracePeriodSeconds: 1,
    containers: [{ name: 'batch', image: HELPER_IMAGE, command: ['/bin/sleep', '9999'] }],
  };
  await eventually(() => scene.objects.create('pods', { metadata: { name: 'batch', labels: { app: 'batch' } }, spec }));
  const batch = () => scene.objects.list('pods', { labelSelector: 'app=batch' });
  const running = [{ status: { phase: 'Running' } }];
  await eventually(async () => expect(await batch()).toMatchObject(running));
  const work = await scene.work({ nodes: [scene.node, node.name] });
  const options = { ...work.options, 'pod-scheduling-wait': 3 };

  await expectPulled(scene, await scene.cli(options), work, { without: [node.name] });
  expect(await batch()).toMatchObject(running);

  await cluster.create('priorityclasses', { metadata: { name: `${scene.namespace}-puller` }, value: 1 });
  const overrides = `spec: {priorityClassName: ${scene.namespace}-puller}`;
  await expectPulled(scene, await scene.cli({ ...work.options, 'pod-overrides': overrides }), work);
  expect(await batch()).toEqual([]);
});

test('a quota against the borrowed PriorityClass is named, and the way out that is given works', async ({ scene }) => {
  await addLowClass();
  const scopeSelector = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'Exists' }] };
  await scene.objects.create('resourcequotas', {
    metadata: { name: 'low' },
    spec: { hard: { pods: '0' }, scopeSelector },
  });
  await eventually(async () => expect((await scene.objects.get('resourcequotas', 'low')).status.used).toBeDefined());
  const work = await scene.work();

  const { message, fix } = await expectFailed(scene, await scene.cli(work.options), work, 'pods-rejected');

  expect(message).toContain('refuses pods of the PriorityClass');
  const [overrides] = /spec: \{.*\}/.exec(fix);
  await expectPulled(scene, await scene.cli({ ...work.options, 'pod-overrides': overrides }), work);
});

test('a policy against it is named too, and leaves no continuous puller that could preempt', async ({ scene }) => {
  await addLowClass();
  await forbidPriorityClasses(scene);
  const work = await scene.work();

  const { report } = await scene.cli({ ...work.options, mode: 'continuous' });

  expect(report.problems).toMatchObject([{ message: expect.stringContaining('refuses pods of the PriorityClass') }]);
  await eventually(async () => expect(await scene.ours('daemonsets')).toEqual([]));
});

test('an account that cannot see quotas and priorities gets one pod, and is told why', async ({ scene }) => {
  const work = await scene.work({ images: await scene.images(2) });
  const resources = ['configmaps', 'daemonsets', 'pods', 'jobs', 'events'];
  const rules = [{ apiGroups: ['', 'apps', 'batch'], resources, verbs: ['*'] }];
  await scene.objects.create('roles', { metadata: { name: 'puller' }, rules });
  await scene.objects.create('rolebindings', {
    metadata: { name: 'puller' },
    roleRef: { kind: 'Role', name: 'puller' },
    subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: scene.namespace }],
  });
  const kubeconfig = scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'default') } });

  const run = await scene.cli({ ...work.options, kubeconfig });

  expect(run.output).toContain('Using one pod a node: this account is not allowed to list resourcequotas');
  await expectPulled(scene, run, work);
});

test('pods-per-node spreads the images over that many pods', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ images: await scene.images(4, { registry: registry.address }) });
  registry.hold();

  const started = scene.startCli({ ...work.options, 'pods-per-node': 2 });
  const imagesIn = ({ spec }) => spec.containers.filter(({ image }) => work.images.includes(image)).length;
  await eventually(async () => expect((await scene.ours('pods')).map(imagesIn)).toEqual([2, 2]));
  registry.release();

  await expectPulled(scene, await started.done, work);
});
