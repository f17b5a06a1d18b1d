import fc from 'fast-check';
import { expect, test } from 'vitest';
import { forAllAsync } from '../support.js';
import { count, imagesNamed, percent, simulate } from './simulate.js';

const NAMES = ['a', 'b', 'c', 'd'];
const POOL = { pool: 'x' };
const name = fc.constantFrom(...NAMES);
const sometimes = (...values) => fc.constantFrom(undefined, undefined, ...values);
const healthy = fc.record({
  seconds: fc.constantFrom(1, 3, 12),
  labels: fc.constantFrom({}, POOL, POOL),
  burst: fc.constantFrom(99, 99, 2),
  slots: fc.constantFrom(110, 110, 1),
});
const unwell = fc.constantFrom({ isReady: false }, { slots: 0 }, { hasDiskPressure: true }, { isTooSmall: true });
const nodesOf = (traits) =>
  fc
    .array(traits, { minLength: 1, maxLength: 4 })
    .map((all) => Object.fromEntries(all.map((one, index) => [NAMES[index], one])));

const FAULTS = {
  delete: (world, node) => world.remove(node),
  join: (world, node) => world.machines.has(node) || world.add(node, { labels: POOL }),
  break: (world, node) => world.change(node, { isReady: false }),
  mend: (world, node) => world.change(node, { isReady: true, slots: 110, hasDiskPressure: false }),
  relabel: (world, node) => world.change(node, { labels: {} }),
  fill: (world, node) => world.change(node, { hasDiskPressure: true }),
  deletePods: ({ api }) => api.all('pods').map((pod) => api.delete('pods', pod)),
  deletePullers: ({ api }) => api.all('daemonsets').map((daemonSet) => api.delete('daemonsets', daemonSet)),
};

const cluster = {
  groups: fc.constantFrom(
    [{ images: imagesNamed(3) }],
    [{ images: imagesNamed(2) }, { images: ['r.test/pool:1'], nodeSelector: POOL }],
    [{ images: imagesNamed(2) }, { images: ['r.test/b:1', 'r.test/a:0'], namespace: 'other' }],
  ),
  podsPerNode: fc.constantFrom(1, 2),
  quota: fc.constantFrom({}, {}, { pods: 1 }, { containers: 2 }, { containers: 5 }),
  maxParallelNodes: sometimes(count(1), count(2)),
  seedNodes: sometimes(count(1)),
  lag: fc.constantFrom({}, { pods: 1 }, { daemonsets: 1, events: 2 }),
  outage: fc.constantFrom(0, 0, 8),
};

const run = ({ outage, faults = [], ...options }) =>
  simulate({
    ...options,
    stragglerWait: 5,
    registry: ({ now }) => (now < outage ? '503 Service Unavailable' : undefined),
    script: faults.map(([time, fault, node]) => [time + 0.1, (world) => FAULTS[fault](world, node)]),
  });

test('whatever goes wrong, a run ends by itself, is green only over living warm nodes, and leaves nothing', async () => {
  const faults = fc.array(fc.tuple(fc.nat(20), fc.constantFrom(...Object.keys(FAULTS)), name), { maxLength: 4 });
  const nodes = nodesOf(fc.oneof({ arbitrary: healthy, weight: 3 }, unwell));
  const seen = new Set();

  await forAllAsync(
    [fc.record({ ...cluster, nodes, faults, minReady: sometimes(percent(50), percent(100)) })],
    async (given) => {
      const { causes, states, held, groupNodes, leftBehind } = await run(given);

      expect(causes).not.toContain('timeout');
      expect(leftBehind).toEqual([]);
      for (const one of [...causes, ...(causes.length > 0 ? [] : Object.values(states))]) seen.add(one);
      if (causes.length > 0) return;
      for (const [{ images }, names] of groupNodes) {
        const isWarm = (node) => images.every(({ ref }) => held[node]?.includes(ref));
        expect(names.length === 0 || names.some(isWarm), 'a group has a warm node').toBe(true);
        expect(
          names.filter((node) => states[node] === 'ready' && !isWarm(node)),
          'ready and not warm',
        ).toEqual([]);
      }
      expect(
        Object.keys(held).filter((node) => !states[node]),
        'nodes that are not named',
      ).toEqual([]);
      const counted = Object.values(states).filter((state) => state !== 'gone');
      const ready = counted.filter((state) => state === 'ready');
      expect(ready.length * 100).toBeGreaterThanOrEqual(counted.length * (given.minReady?.amount ?? 0));
    },
    Number(process.env.SIMULATIONS ?? 80),
  );

  expect([...seen]).toEqual(expect.arrayContaining(['ready', 'excused', 'gone', 'no-nodes', 'disk-full']));
}, 600_000);

test('healthy nodes all end warm, however tight their slots and quota, with no wave over its limit', async () => {
  await forAllAsync(
    [fc.record({ ...cluster, outage: fc.constant(0), nodes: nodesOf(healthy) })],
    async (given) => {
      const { problems, states, waves } = await run(given);

      expect(problems).toEqual([]);
      expect(Object.values(states)).toEqual(Object.keys(given.nodes).map(() => 'ready'));
      expect(Math.max(...waves.map(({ length }) => length))).toBeLessThanOrEqual(given.maxParallelNodes?.amount ?? 4);
    },
    Number(process.env.SIMULATIONS ?? 50),
  );
}, 600_000);
