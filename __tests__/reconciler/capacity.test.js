import { expect, test } from 'vitest';
import { pinToNodes } from '../../src/puller/pin.ts';
import { PULLED, world } from '../status/world.js';

const vacated = ({ apply }) => apply.map(({ puller, spec }) => [puller.name, [...spec.without]]);

function withTwoPullers(first, second, options) {
  const run = world({ images: ['r.test/a:1', 'r.test/b:1'], podsPerNode: 2, ...options }).begin({ a: first });
  run.daemonSet(1, { puller: run.pullers[1] });
  if (second) run.pod('a', second, { puller: run.pullers[1] });
  else run.warning('p0-1', 'FailedCreate', 'exceeded quota: tight');
  return run;
}

test.for([
  ['the node is full', 'unschedulable'],
  ['the quota is full', undefined],
])('when %s with our own pod, it gives way once it has finished, however long that takes', async ([, second]) => {
  const run = withTwoPullers([{}], second);
  expect([run.kindsAt(900), (await run.step()).apply]).toEqual([['waiting'], []]);

  run.pod('a', [PULLED]);
  expect([vacated(await run.step()), (await run.step()).apply]).toEqual([[['p0-0', ['a']]], []]);
  run.daemonSet(0);
  run.observe.podDeleted('p0-0-a');

  expect(
    run.kindsAt(911, 912, 922).filter((_, index) => index !== 1),
    'if that was not enough',
  ).toEqual(['waiting', 'failed']);
});

test('a finished pod gives way to one that could not get an address', async () => {
  const run = withTwoPullers([{}], [{}]);
  run.warning('p0-1-a', 'FailedCreatePodSandBox', 'no IP addresses available in range set');
  run.pod('a', [PULLED]);

  expect(vacated(await run.step())).toEqual([['p0-0', ['a']]]);
});

test('a puller that the quota refused is nudged when room is made', async () => {
  const run = withTwoPullers([PULLED]);
  await run.step();
  run.time = 30;
  run.daemonSet(0);
  run.observe.podDeleted('p0-0-a');

  expect((await run.step()).apply).toMatchObject([{ puller: { name: 'p0-1' }, spec: { nudges: 1 } }]);
  run.daemonSet(1, { puller: run.pullers[1], generation: 2, observed: 1 });
  expect(run.kindsAt(74, 75), 'while the controller has not seen that').toEqual(['waiting', 'failed']);
});

test('continuous pullers never give way, so a full quota fails them', () => {
  expect(withTwoPullers([PULLED], undefined, { arePermanent: true }).kindsAt(5, 6)).toEqual(['waiting', 'failed']);
});

test('where nodes cannot be read, a vacated node does not stand in for one that is still unknown', async () => {
  const run = world();
  run.snapshot.unreadable.add('nodes');
  run.history.listedAt = 0;
  await run.step();
  run.daemonSet(2);
  run.pod('a', [PULLED]);
  run.warning('p0-0', 'FailedCreate', 'exceeded quota: tight');
  expect(vacated(await run.step())).toEqual([['p0-0', ['a']]]);

  run.daemonSet(1);

  expect(run.status().kind).toBe('waiting');
});

test.for([
  ['node-1', 'kubernetes.io/hostname'],
  ['gk3-prod-pool-1-a1b2', 'metadata.name'],
])('%s is pinned by %s, as Autopilot refuses the label', ([name, key]) => {
  const [term] = pinToNodes(new Set([name]), [{ name, labels: { 'kubernetes.io/hostname': name } }]);

  expect(term.matchExpressions ?? term.matchFields).toEqual([{ key, operator: 'In', values: [name] }]);
});
