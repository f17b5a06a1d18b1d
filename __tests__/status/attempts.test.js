import { expect, test } from 'vitest';
import { PULLED, waiting, world } from './world.js';

const MISSING = 'r.test/a:1: not found';
const FAILED = waiting('ErrImagePull', MISSING);
const BACKING_OFF = waiting('ImagePullBackOff', `Back-off pulling image "r.test/a:1": ErrImagePull: ${MISSING}`);
const TWO = { images: ['r.test/a:1', 'r.test/b:1'] };

test('an event, a status and a back-off that tell of one attempt are not a repeat', () => {
  const run = world().begin({ a: [FAILED] });
  run.pullError('p0-0-a', MISSING);
  run.pullError('p0-0-a', MISSING);
  run.pod('a', [FAILED]);
  run.pod('a', [BACKING_OFF]);

  expect(run.kindsAt(0, 600)).toEqual(['waiting', 'waiting']);
});

test.for([
  ['a higher count', (run) => run.pullError('p0-0-a', MISSING, { count: 2 })],
  ['another event', (run) => run.pullError('p0-0-a', MISSING, { name: 'other' })],
  ['a status after the back-off', (run) => run.pod('a', [FAILED])],
  ['a new pod', (run) => run.pod('a', [FAILED], { name: 'new' })],
  ['another node', (run) => run.pod('b', [FAILED])],
])('a final error is confirmed by %s', ([, confirm]) => {
  const run = world().begin({ a: [BACKING_OFF], b: [{}] });
  run.pullError('p0-0-a', MISSING);
  expect(run.status().kind).toBe('waiting');

  confirm(run);

  expect(run.status().problems).toMatchObject([{ cause: 'image-not-found' }]);
});

test('the first errors of pods that try side by side are not a repeat', () => {
  const run = world({ ...TWO, podsPerNode: 2 }).begin({ a: [{}] });
  run.pod('a', [{}], { puller: run.pullers[1] });
  const fail = (pod, count) => run.pullError(pod, MISSING, { image: 'helper', name: pod, count });
  fail('p0-0-a', 1);
  fail('p0-1-a', 1);
  expect(run.status().kind).toBe('waiting');

  fail('p0-1-a', 2);
  expect(run.status().kind).toBe('failed');
});

test('a pod that met a final error is replaced once, after 4 s, and its successor may succeed', async () => {
  const run = world().begin({ a: [FAILED] });
  const replacedAt = async (time) => (await Object.assign(run, { time }).step()).replace;
  expect([await replacedAt(3), await replacedAt(4), await replacedAt(5)]).toEqual([[], ['p0-0-a'], []]);

  run.pod('a', [{}], { name: 'new' });
  expect(await replacedAt(60)).toEqual([]);
  run.pod('a', [PULLED], { name: 'new' });
  expect(run.status().kind).toBe('pulled');
});

test('a bad moment that hit all of the images does not stand while their retry downloads', () => {
  const run = world(TWO).begin({ a: [FAILED, FAILED] });
  run.pod('a', [{}, {}], { name: 'new' });

  expect(run.kindsAt(100)).toEqual(['waiting']);
});

test('a host that is not found fails the run only at the third attempt, after 30 s', () => {
  const run = world().begin({ a: [{}] });
  const fail = (count) => run.pullError('p0-0-a', 'dial tcp: lookup qauy.test: no such host', { count });
  fail(2);
  expect(run.kindsAt(40)).toEqual(['waiting']);

  fail(3);
  expect(run.kindsAt(29, 30)).toEqual(['waiting', 'failed']);
});

test.for([
  [
    'ErrImageNeverPull',
    'Container image "r.test/a:1" is not present with pull policy of Never',
    /imagePullPolicy: Never/,
  ],
  ['ErrImagePull', 'write /var/lib/containerd/data: no space left on device', /does not fit/],
])('%s "%s" needs no second attempt', ([reason, message, words]) => {
  const { problems } = world()
    .begin({ a: [waiting(reason, message)] })
    .status();

  expect(problems).toMatchObject([{ message: expect.stringMatching(words) }]);
});
