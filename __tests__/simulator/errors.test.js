import { expect, test, vi } from 'vitest';
import { imagesNamed, simulate } from './simulate.js';

const [FIRST, SECOND] = imagesNamed(2);
const BUSY = { nodes: { a: { seconds: { [SECOND]: 25 } } }, images: [FIRST, SECOND] };
const failing =
  (error, until = Number.POSITIVE_INFINITY) =>
  ({ ref, now }) =>
    ref === FIRST && now < until ? error : undefined;

test('a 404 that lasts a second, on a node that is busy with another download, is no failure', async () => {
  const run = await simulate({ ...BUSY, registry: failing('not found', 3), isAbsent: async () => false });

  expect([run.problems, run.held.a]).toEqual([[], [FIRST, SECOND]]);
  expect(run.lines.join('\n')).toContain('not found');
});

test.for([
  ['the registry agrees', { ...BUSY, isAbsent: async () => true }, 8],
  ['another node agrees', { ...BUSY, nodes: { a: BUSY.nodes.a, b: BUSY.nodes.a } }, 4],
  ['a new pod has repeated it', { nodes: { a: {} } }, 10],
  ['the busy node has tried again', BUSY, 32],
])('a missing image fails the run once %s', async ([, given, seconds]) => {
  const run = await simulate({ ...given, registry: failing('not found') });

  expect(run.problems).toMatchObject([{ cause: 'image-not-found', image: FIRST, nodes: Object.keys(given.nodes) }]);
  expect(run.seconds).toBeLessThan(seconds);
});

test('a download that ends short is tried again, on however many nodes', async () => {
  const error =
    'failed commit on ref "layer-sha256:1": commit failed: unexpected commit size 5, expected 9: failed precondition';

  expect((await simulate({ nodes: { a: {}, b: {} }, registry: failing(error, 20) })).problems).toEqual([]);
});

test('an image in a format that the runtime has dropped fails at once', async () => {
  const error =
    'failed to get converter for "r.test/a:0": Pulling Schema 1 images have been deprecated and disabled by default since containerd v2.0.';

  const run = await simulate({ ...BUSY, registry: failing(error) });

  expect(run.problems).toMatchObject([{ cause: 'wrong-platform', message: expect.stringMatching(/format/) }]);
  expect(run.seconds).toBeLessThan(4);
});

const TWICE = {
  nodes: { a: { seconds: 40 } },
  groups: ['home', 'other'].map((namespace) => ({ namespace, images: [FIRST] })),
};
const deniedIn = (...namespaces) =>
  Object.assign(({ namespace }) => (namespaces.includes(namespace) ? '403 Forbidden' : undefined), {
    isCheckedAlways: true,
  });

test('an image that one group is denied is done once another has brought it, and the outcome says so', async () => {
  const run = await simulate({ ...TWICE, registry: deniedIn('other') });

  expect([run.problems, run.states]).toEqual([[], { a: 'ready' }]);
  expect(run.denied).toMatchObject([{ group: [...run.groupNodes.keys()][1], image: { ref: FIRST } }]);
});

test('an image that every group is denied fails the run', async () => {
  expect((await simulate({ ...TWICE, registry: deniedIn('home', 'other') })).causes).toEqual(['image-denied']);
});

test("one group's proof is not another's, and a problem names its namespace", async () => {
  const registry = Object.assign(({ namespace, now }) => namespace === 'other' && (now < 60 ? '503' : 'not found'), {
    isCheckedAlways: true,
  });

  const { problems } = await simulate({ ...TWICE, registry });

  expect(problems).toMatchObject([{ cause: 'image-not-found', message: expect.stringContaining('namespace other') }]);
});

test.for([
  [1, []],
  [9, ['puller-deleted']],
])('a puller whose owner is deleted %i times is created again, up to a limit', async ([times, causes]) => {
  const deleteOwner = ({ api }) => api.all('jobs').map((job) => api.delete('jobs', job));
  const script = Array.from({ length: times }, (_, index) => [3 + index * 3, deleteOwner]);

  const run = await simulate({ nodes: { a: { seconds: 10 } }, script });

  const creations = run.writes.filter(({ verb, resource }) => verb === 'create' && resource === 'daemonsets');
  expect([run.causes, creations.length]).toEqual([causes, Math.min(times + 1, 4)]);
});

test('the namespace is asked about only when pods stay away, and only once', async () => {
  const checkNamespace = vi.fn();
  await simulate({ nodes: { a: { seconds: 30 } }, checkNamespace });
  expect(checkNamespace).not.toHaveBeenCalled();

  const run = await simulate({ nodes: { a: {} }, admit: () => 'etcdserver: leader changed', checkNamespace });
  expect([run.causes, checkNamespace.mock.calls.map(([, namespace]) => namespace)]).toEqual([
    ['pods-rejected'],
    ['home'],
  ]);
});

test.for([
  ['expires', (api, event) => api.remove('events', event), []],
  ['happens again', (api, event) => api.put('events', { ...event, count: 5 }), ['pods-rejected']],
])('an event from before the run counts only if it happens again: it %s', async ([, change, causes]) => {
  const involvedObject = { kind: 'DaemonSet', name: 'puller-0-0' };
  const old = {
    metadata: { name: 'old', namespace: 'home' },
    involvedObject,
    type: 'Warning',
    reason: 'FailedCreate',
    message: 'denied the request',
    count: 4,
  };
  const before = ({ api }) => api.put('events', old);

  const run = await simulate({
    nodes: { a: {} },
    lag: { pods: 3 },
    before,
    script: [[0.2, ({ api }) => change(api, old)]],
  });

  expect(run.causes).toEqual(causes);
});
