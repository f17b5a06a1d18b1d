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

const guardThat = (terminated) => ({ name: 'disk', imageID: 'sha256:1', state: { terminated } });
const HELD = '9 bytes do not fit: 5 of 100 are free, and the eviction threshold is 1';

test.for([
  ['has no shell', guardThat({ exitCode: 128, message: 'exec: "/bin/sh": no such file' }), 'helper-failed'],
  ['is for another platform', guardThat({ exitCode: 1, reason: 'Error' }), 'helper-failed'],
  ['may not run', { name: 'disk', ...waiting('CreateContainerConfigError', 'will run as root') }, 'helper-failed'],
  ['holds its pod', guardThat({ exitCode: 1, message: HELD }), 'disk-full'],
  ['cannot measure', guardThat({ exitCode: 0 }), undefined],
])('a disk guard that %s is not waited for in vain', ([, init, cause]) => {
  const run = world().begin({ a: 'scheduled' });

  run.pod('a', INITIALIZING, { init });

  expect(run.status().problems[0]?.cause).toBe(cause);
});
