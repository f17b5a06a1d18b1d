import { expect, test } from 'vitest';
import { isOwed } from '../../src/status/results.ts';
import { count, imagesNamed, percent, simulate } from './simulate.js';

const POOL = { pool: 'x' };
const IN_POOL = [{ images: imagesNamed(1), nodeSelector: POOL }];
const taint = (key, value) => ({ age: 60, taints: [{ key, value, effect: 'NoSchedule' }] });

test('a node that pulled and was then deleted does not make the run green', async () => {
  const run = await simulate({ nodes: { a: {}, b: { isReady: false } }, script: [[7, (world) => world.remove('a')]] });

  expect([run.causes, run.states]).toEqual([['no-nodes'], { a: 'gone', b: 'excused' }]);
});

test.for([false, true])(
  'a node that leaves its pool ends the run as a fresh one would (on-no-nodes fails: %s)',
  async (failOnNoNodes) => {
    const leave = [5, (world) => world.change('a', { labels: {} })];

    const moved = await simulate({
      nodes: { a: { labels: POOL, seconds: 60 } },
      groups: IN_POOL,
      script: [leave],
      failOnNoNodes,
    });
    const fresh = await simulate({ nodes: { a: {} }, groups: IN_POOL, failOnNoNodes });

    expect([moved.problems, moved.nodes, moved.groupNodes]).toEqual([fresh.problems, [], fresh.groupNodes]);
    expect(moved.causes).toEqual(failOnNoNodes ? ['no-nodes'] : []);
  },
);

test("a taint's words decide nothing: a new node is waited for, and pulled to if its taint lifts", async () => {
  const nodes = {
    a: {},
    loading: taint('gpu-driver', 'loading'),
    team: taint('team', 'startups'),
    gpu: taint('nvidia.com/gpu'),
  };

  const run = await simulate({ nodes, script: [[8, (world) => world.change('loading', { taints: [] })]] });

  expect(run.states).toEqual({ a: 'ready', loading: 'ready', team: 'excused' });
});

test('a new machine under an old name gets the images itself', async () => {
  const swap = (world) => [world.remove('a'), world.add('a')];

  const run = await simulate({ nodes: { a: {}, b: { seconds: 20 } }, script: [[8.1, swap]] });

  expect([run.states.a, run.held.a]).toEqual(['ready', imagesNamed(1)]);
});

test.for([
  [undefined, []],
  [percent(100), ['no-nodes']],
  [count(3), ['no-nodes']],
  [count(2), []],
])('with one of three nodes NotReady, min-ready %o gives the problems %o', async ([minReady, causes]) => {
  const run = await simulate({ nodes: { a: {}, b: {}, c: { isReady: false } }, minReady });

  expect([run.causes, run.states]).toEqual([causes, { a: 'ready', b: 'ready', c: 'excused' }]);
});

test('min-ready counts the nodes that hold the images of every namespace', async () => {
  const groups = [{ images: ['r.test/a:1'] }, { images: ['r.test/b:1'], namespace: 'other' }];
  const nodes = { a: { seconds: { 'r.test/a:1': 100 } }, b: { seconds: { 'r.test/b:1': 200 } }, c: {} };

  const run = await simulate({ nodes, groups, minReady: count(2), stragglerWait: 10 });

  expect([run.causes, run.states]).toEqual([[], { a: 'ready', b: 'excused', c: 'ready' }]);
  expect(run.seconds).toBeGreaterThan(110);
});

test('a slow node is excused on time although no event wakes the loop', async () => {
  const run = await simulate({ nodes: { a: {}, b: { seconds: 800 } }, minReady: percent(50) });

  expect([run.causes, run.states, Math.round(run.seconds / 10)]).toEqual([[], { a: 'ready', b: 'excused' }, 30]);
  expect(run.lines.join('\n')).toMatch(/1\/2 nodes done.*\bb\b/);
});

test.for([[[]], [['nodes']]])(
  'a node with disk pressure of its own is excused and owed (forbidden: %o)',
  async ([forbidden]) => {
    const run = await simulate({ nodes: { a: {}, b: { hasDiskPressure: true } }, forbidden });

    expect([run.causes, run.held]).toEqual([[], { a: imagesNamed(1), b: [] }]);
    expect(run.nodes.filter(isOwed)).toMatchObject([{ name: 'b', reason: expect.stringMatching(/before the pull/) }]);
  },
);

test('a node whose own disk pressure passes in time is pulled to', async () => {
  const script = [[5, (world) => world.change('b', { hasDiskPressure: false })]];

  const run = await simulate({ nodes: { a: { seconds: 20 }, b: { hasDiskPressure: true } }, script });

  expect(run.states).toEqual({ a: 'ready', b: 'ready' });
});

test('disk pressure after our pull fails the run, although the node has its images and min-ready is met', async () => {
  const script = [[10, (world) => world.change('a', { hasDiskPressure: true })]];

  const run = await simulate({ nodes: { a: {}, b: {}, c: { seconds: 30 } }, minReady: count(1), script });

  expect(run.problems).toMatchObject([{ cause: 'disk-full', nodes: ['a'] }]);
});

test.for([
  [undefined, ['disk-full']],
  [count(2), ['disk-full']],
  [count(1), []],
])(
  'a node that the images will not fit gets none, the other does, and min-ready %o gives %o',
  async ([minReady, causes]) => {
    const run = await simulate({ nodes: { a: { seconds: 30 }, small: { isTooSmall: true } }, minReady });

    expect([run.causes, run.held]).toEqual([causes, { a: imagesNamed(1), small: [] }]);
    expect(run.disks.get('small')).toMatchObject({ isHeld: true, free: 5e6 });
  },
);

test('at the timeout, the outcome names the nodes and the image that are unfinished', async () => {
  const run = await simulate({ nodes: { a: { seconds: 99 }, b: { seconds: 99 } }, timeout: 20 });

  expect(run.problems).toMatchObject([{ cause: 'timeout', image: 'r.test/a:0', nodes: ['a', 'b'] }]);
  expect(run.states).toEqual({ a: 'pending', b: 'pending' });
});
