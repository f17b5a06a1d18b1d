import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestKey } from '../../src/status/history.ts';
import { forAll } from '../support.js';
import { PULLED, waiting, world } from './world.js';

test.for([
  [PULLED, 'ready'],
  [waiting('CreateContainerError', 'not a directory'), 'ready'],
  [{ ready: true }, 'pending'],
  [waiting('ContainerCreating'), 'pending'],
  [waiting('CreateContainerError', 'failed to get image from containerd: image "sha256:1": not found'), 'pending'],
  [waiting('ErrImagePull', 'pull QPS exceeded'), 'pending'],
  [waiting('PodInitializing'), 'pending'],
  [waiting('ImagePullBackOff', 'Back-off pulling image "r.test/a:1"'), 'pending'],
  [{ state: { terminated: { reason: 'ContainerStatusUnknown', exitCode: 137 } } }, 'pending'],
])('a node whose container has the status %j is %s', ([status, state]) => {
  expect(
    world()
      .begin({ a: [status] })
      .status().nodes,
  ).toEqual({ a: state });
});

test('a DaemonSet that the controller has not seen yet proves nothing', () => {
  const run = world();
  run.snapshot.unreadable.add('nodes');
  run.step();

  run.daemonSet(0, { observed: 0 });
  expect(run.status().kind).toBe('waiting');
  run.daemonSet(2);
  run.pod('a', [PULLED]);
  expect(run.status().kind).toBe('waiting');
  run.pod('b', [PULLED]);
  expect(run.status().kind).toBe('pulled');
});

test.for([
  [10, 9, 'pending'],
  [10, 10, 'excused'],
  [Number.POSITIVE_INFINITY, 1e6, 'pending'],
])('with a scheduling wait of %d, a full node after %d s is %s', ([schedulingWait, time, state]) => {
  const run = world({ schedulingWait }).begin({ a: [PULLED], b: 'unschedulable' });
  run.time = time;

  expect(run.status().nodes).toEqual({ a: 'ready', b: state });
});

test('70% and then 300 s more: the clock starts when the seventh of ten is ready', () => {
  const names = [...'abcdefghij'];
  const run = world({ minReady: { kind: 'percent', amount: 70 } }).begin(
    Object.fromEntries(names.map((name) => [name, [{}]])),
  );
  for (const name of names.slice(0, 6)) run.pod(name, [PULLED]);
  run.time = 1000;
  run.pod('g', [PULLED]);

  run.time = 1299;
  expect(run.status().kind).toBe('waiting');
  run.time = 1300;
  expect(run.status()).toMatchObject({ kind: 'pulled', nodes: { g: 'ready', h: 'excused' } });
});

test('another digest counts only where the registry says that it is the same image', () => {
  const [resolved, other] = ['1', '2'].map((digit) => `sha256:${digit.repeat(64)}`);
  const reported = [{ imageID: `r.test/a@${other}` }];
  const run = world({ digests: { 'r.test/a:1': resolved } }).begin({
    a: reported,
    b: reported,
    c: [{ imageID: `r.test/a@${resolved}` }],
  });
  run.node('b', { architecture: 'arm64' });
  expect(run.status().nodes).toEqual({ a: 'pending', b: 'pending', c: 'ready' });

  run.history.digestMatches.set(digestKey(run.pullers[0].images[0], other), ['amd64']);

  expect(run.status()).toMatchObject({
    nodes: { a: 'ready' },
    problems: [{ cause: 'digest-mismatch', nodes: ['b'] }],
  });
});

test('a node that was there from the start is waited for, in whatever order the first lists arrive', () => {
  const arrivals = [
    (run) => run.node('quick'),
    (run) => run.node('slow'),
    (run) => run.daemonSet(2),
    (run) => run.pod('quick', [PULLED]),
    (run) => run.pod('slow', [{}]),
  ];
  forAll([fc.shuffledSubarray(arrivals, { minLength: arrivals.length })], (order) => {
    const run = world({ arePermanent: true });
    for (const arrive of order) arrive(run);
    run.history.listedAt = 0;
    run.time = 400;

    expect(run.status()).toMatchObject({ kind: 'waiting', nodes: { quick: 'ready', slow: 'pending' } });
  });
});

test('nodes that keep joining cannot put the result off for ever', () => {
  const run = world().begin({ a: [PULLED] });
  for (let index = 1; run.time < 300; index++) {
    run.time += 0.5;
    run.node(`late-${index}`);
    run.daemonSet(index + 1);
    run.pod(`late-${index}`, [{}]);
    if (index > 1) run.pod(`late-${index - 1}`, [PULLED]);
    expect(run.status().kind).toBe('waiting');
    run.time += 100;
  }

  expect(run.status()).toMatchObject({ kind: 'pulled', nodes: { 'late-2': 'ready', 'late-3': 'excused' } });
});

test.for([
  ['admission webhook "policy" denied the request', 0],
  ['pods "p-x" is forbidden: violates PodSecurity "restricted:latest"', 0],
  ['Pod "p-x" is invalid: spec.containers[0].resources.requests', 0],
  ['etcdserver: leader changed', 30],
  ['Post "https://10.0.0.1/api/v1/pods": http2: client connection lost', 30],
  ['exceeded quota: pods', 6],
  ['failed calling webhook "mesh": context deadline exceeded', 30],
])('pods that are refused with "%s" fail after %i s', ([message, seconds]) => {
  const run = world().begin({});
  run.node('a');
  run.step();
  run.daemonSet(1);
  run.warning('p0-0', 'FailedCreate', message);

  const kindAt = (time) => Object.assign(run, { time }).status().kind;
  expect([kindAt(seconds - 1), kindAt(seconds)]).toEqual(['waiting', 'failed']);
});

test('a refusal that a retry has overtaken is forgotten', () => {
  const run = world().begin({ a: [{}] });
  run.warning('p0-0', 'FailedCreate', 'the object has been modified');
  run.time = 60;
  run.daemonSet(2);

  expect(run.status().kind).toBe('waiting');
});

test('a node that keeps failing to make the sandbox is excused', () => {
  const run = world().begin({ a: [PULLED], b: [{}] });
  const fail = () => run.warning('p0-0-b', 'FailedCreatePodSandBox', 'failed to assign an IP address');
  fail();
  run.time = 60;
  expect(run.status().nodes.b).toBe('pending');

  fail();
  expect(run.status().nodes.b).toBe('excused');
});

test.for([
  ['tls: failed to verify certificate: x509: certificate signed by unknown authority', 'failed'],
  ['dial tcp: lookup r.test: no such host', 'waiting'],
  ['dial tcp: lookup r.test: server misbehaving', 'waiting'],
  [
    'code = NotFound desc = failed to prepare extraction snapshot "x": parent snapshot y does not exist: not found',
    'waiting',
  ],
])('after the pull error "%s" on two nodes, the result is %s', ([message, kind]) => {
  expect(
    world()
      .begin({ a: [waiting('ErrImagePull', message)], b: [waiting('ErrImagePull', message)] })
      .status().kind,
  ).toBe(kind);
});
