import { expect, test } from 'vitest';
import { count, imagesNamed, percent, simulate } from './simulate.js';

const alike = (names, traits = {}) => Object.fromEntries([...names].map((name) => [name, traits]));
const ARM = { labels: { 'kubernetes.io/arch': 'arm64' }, seconds: 20 };

test.for(['maxParallelNodes', 'seedNodes'])(
  'with %s, a node keeps its place while a download outlasts straggler-wait',
  async (option) => {
    const run = await simulate({ nodes: alike('ab', { seconds: 20 }), [option]: count(1), stragglerWait: 8 });

    expect([run.states, run.waves]).toEqual([{ a: 'ready', b: 'ready' }, [['a'], ['b']]]);
  },
);

test.for([
  ['keeps failing', { nodes: alike('abc'), registry: ({ node }) => node === 'a' && '503 Service Unavailable' }],
  ['is full', { nodes: { a: { slots: 0 }, b: {}, c: {} } }],
])('a node that %s gives up its place, to one other', async ([, given]) => {
  const run = await simulate({ ...given, maxParallelNodes: count(1), minReady: count(2), stragglerWait: 8 });

  expect([run.states, run.waves]).toEqual([{ a: 'excused', b: 'ready', c: 'ready' }, [['b'], ['c']]]);
});

test('a node that waits for its turn is not excused for that, and has its full time once let go', async () => {
  const run = await simulate({
    nodes: alike('abcd', { seconds: 5 }),
    maxParallelNodes: count(1),
    minReady: count(1),
    stragglerWait: 8,
  });

  expect(run.states).toEqual(alike('abcd', 'ready'));
});

test('namespaces are pulled at once, each under its own Job, and within one limit', async () => {
  const groups = [...'xyz'].map((namespace) => ({ namespace, images: [`r.test/${namespace}:1`] }));

  const run = await simulate({ nodes: alike('ab', { seconds: 20 }), groups, maxParallelNodes: count(1) });

  expect([run.waves, run.jobs, run.held.b.length, run.leftBehind]).toEqual([[['a'], ['b']], [...'xyz'], 3, []]);
  expect(run.seconds).toBeLessThan(50);
});

test.for([
  [
    'one of each architecture, and each frees its own kind',
    { nodes: { ...alike('abc'), ...alike('xy', ARM) } },
    ['ax', 'x', 'bcx', 'x', 'y'],
  ],
  [
    'and the rest follow within max-parallel-nodes',
    { nodes: alike('abcd'), maxParallelNodes: count(2) },
    ['a', 'bc', 'd'],
  ],
  [
    'all of a share',
    { nodes: { a: {}, b: { seconds: 9 }, ...alike('cd') }, seedNodes: percent(50) },
    ['ab', 'b', 'cd'],
  ],
  ['another in place of one that is excused', { nodes: { a: { slots: 0 }, ...alike('bcd') } }, ['b', 'cd']],
])('seeds pull first: %s', async ([, given, waves]) => {
  expect((await simulate({ seedNodes: count(1), ...given })).waves.map((wave) => wave.join(''))).toEqual(waves);
});

test('when admission holds the pods of two seeds, all the rest are tried at once', async () => {
  const admit = (pod) => void pod.spec.schedulingGates.push({ name: 'kueue.x-k8s.io/admission' });

  const run = await simulate({ nodes: alike('abcdefgh'), seedNodes: count(1), admit });

  expect([run.causes, Math.round(run.seconds / 40)]).toEqual([['pods-rejected'], 3]);
});

test.for([
  ['a node has one slot', { nodes: alike('ab', { slots: 1, seconds: 100 }) }],
  ['a quota allows one pod', { nodes: alike('ab', { seconds: 60 }), quota: { pods: 1 } }],
  [
    'a quota allows one pod, and neither nodes nor events can be read',
    { nodes: alike('ab'), quota: { pods: 1 }, forbidden: ['nodes', 'events'] },
  ],
])('our own pods take turns where %s', async ([, given]) => {
  const run = await simulate({ images: imagesNamed(2), podsPerNode: 2, ...given });

  expect([run.problems, run.held]).toEqual([[], alike('ab', imagesNamed(2))]);
});

test('finished pods stay where nothing needs their place', async () => {
  const run = await simulate({ nodes: { a: {}, b: { seconds: 30 } }, images: imagesNamed(2), podsPerNode: 2 });

  expect(run.writes.filter(({ verb }) => verb === 'patch')).toEqual([]);
});

test('where a quota has room for a pod of 6 of the 12 images, they take turns', async () => {
  const images = imagesNamed(12);

  const run = await simulate({ nodes: alike('abc', { seconds: 1 }), images, quota: { containers: 7 } });

  expect([run.problems, run.held]).toEqual([[], alike('abc', images.toSorted())]);
  expect(run.seconds).toBeLessThan(90);
});

test.for([{ pods: 0 }, { containers: 1 }])('a quota of %o, which no pod meets, fails the run soon', async (quota) => {
  const run = await simulate({ nodes: alike('ab'), images: imagesNamed(12), quota });

  expect(run.problems).toMatchObject([{ cause: 'pods-rejected', reason: 'QuotaExceeded' }]);
  expect(run.seconds).toBeLessThan(16);
});

test.for([[[]], [['nodes']]])(
  'a node that the images will not fit gives its part of a quota to the others (forbidden: %o)',
  async ([forbidden]) => {
    const run = await simulate({ nodes: { a: { isTooSmall: true }, b: {}, c: {} }, quota: { pods: 1 }, forbidden });

    expect(run.problems).toMatchObject([{ reason: 'DiskTooSmall', nodes: ['a'] }]);
    expect(run.nodes.map(({ state }) => state)).toEqual(['excused', 'ready', 'ready']);
  },
);
