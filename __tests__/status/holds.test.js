import { expect, test } from 'vitest';
import { PULLED, waiting, world } from './world.js';

const INITIALIZING = [waiting('PodInitializing')];
const CRASHED = { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: { exitCode: 2 } } };

test.for([
  ['mesh-init crashes with exit code 2', INITIALIZING, CRASHED, 25, 'pods-rejected'],
  ['its image cannot be pulled', INITIALIZING, waiting('ImagePullBackOff'), 25, 'pods-rejected'],
  ['mesh-init does not finish', INITIALIZING, { state: { running: {} } }, 40, 'pods-rejected'],
  ['kueue.x-k8s.io/admission', 'queued', undefined, 40, 'pods-rejected'],
  ['kubelet does not answer', 'scheduled', undefined, 40, 'no-nodes'],
])('the only node fails the run with "%s"', ([words, statuses, init, seconds, cause]) => {
  const run = world().begin({ a: 'gated' });
  run.pod('a', statuses, { init });

  expect(run.kindsAt(seconds - 1, seconds)).toEqual(['waiting', 'failed']);
  expect(run.status().problems).toMatchObject([{ cause, detail: expect.stringContaining(words) }]);
});

test('an init container that crashes once and then succeeds holds nothing up', () => {
  const run = world().begin({ a: [{}] });
  run.pod('a', INITIALIZING, { init: CRASHED });
  run.pod('a', INITIALIZING, { init: { ...CRASHED, state: { terminated: { exitCode: 0 } } } });

  expect(run.kindsAt(100)).toEqual(['waiting']);
});

test('a puller that is only watched must not be deleted, even if its pods have finished', () => {
  const run = world({ arePermanent: true }).begin({ a: [PULLED] });
  expect(run.status().kind).toBe('pulled');

  run.observe.daemonSetDeleted('p0-0');

  expect(run.status().problems).toMatchObject([{ cause: 'puller-deleted' }]);
});

test('a puller that is only watched, and is gone before the watch begins, is a failure', () => {
  expect(world({ arePermanent: true }).status().problems).toMatchObject([{ cause: 'puller-deleted' }]);
});

test("a continuous puller's pod that has outlasted its node makes no node ready", () => {
  const run = world({ arePermanent: true });
  run.pod('deleted', [PULLED]);

  expect(run.begin({ a: [{}] }).status().nodes).toEqual({ a: 'pending' });
});
