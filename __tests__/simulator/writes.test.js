import { expect, test } from 'vitest';
import { count, imagesNamed, simulate } from './simulate.js';

const DIES = [2, (world) => world.change('b', { isReady: false })];

test.for([[[]], [['jobs']]])(
  'a run leaves nothing, not even a pod on a node that died (forbidden: %o)',
  async ([forbidden]) => {
    const run = await simulate({ nodes: { a: {}, b: {} }, script: [DIES], forbidden });

    expect([run.states, run.leftBehind]).toEqual([{ a: 'ready', b: 'excused' }, []]);
  },
);

test('the owner comes first, then the pull secrets, then the puller, and each only once', async () => {
  const { writes } = await simulate({ nodes: { a: {}, b: {} } });

  expect(writes.filter(({ verb }) => verb === 'create').map(({ resource }) => resource)).toEqual([
    'jobs',
    'secrets',
    'daemonsets',
  ]);
});

test("pods that meet the kubelet's rate limit are replaced at once, by ones with only the rest", async () => {
  const sizes = [];
  const admit = ({ spec }) => void sizes.push(spec.containers.length - 1);

  const run = await simulate({ nodes: { a: { burst: 2, seconds: 1 } }, images: imagesNamed(6), admit, timeout: 13 });

  expect([run.problems, run.held.a, sizes]).toEqual([[], imagesNamed(6), [6, 4, 2]]);
});

test('a pod that was replaced gives its slot to the next', async () => {
  const run = await simulate({ nodes: { a: { burst: 1, slots: 1 } }, images: imagesNamed(2), timeout: 60 });

  expect(run.problems).toEqual([]);
});

test('each pod is released once', async () => {
  const { writes } = await simulate({
    nodes: { a: {}, b: {} },
    maxParallelNodes: count(1),
    lag: { pods: 2 },
    timeout: 60,
  });

  expect(writes.filter(({ verb, resource }) => verb === 'patch' && resource === 'pods')).toHaveLength(2);
});
