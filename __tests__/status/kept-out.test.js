import { expect, test } from 'vitest';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { isOwed } from '../../src/status/results.ts';
import { PULLED, world } from './world.js';

const taint = (text) => {
  const [key, value] = text.split('=');
  return { key, value, effect: 'NoSchedule' };
};
const young = (...taints) => ({ age: 90, taints: taints.map(taint) });

test.for([
  'example.com/hold',
  'example.com/agent=true',
  'example.com/agent=installing',
  'nvidia.com/gpu-not-ready',
  'gpu-driver=loading',
])('a young node with the taint %s is waited for, then named and owed', (text) => {
  const run = world().begin({ a: [PULLED] });
  run.node('new', young(text));

  expect(run.kindsAt(9, 10)).toEqual(['waiting', 'pulled']);
  expect(run.status().results.filter(isOwed)).toMatchObject([{ name: 'new', reason: expect.stringContaining(text) }]);
});

test.for([
  ['is old', { ...young('example.com/hold'), age: 3600 }],
  ['is old, with a taint under a prefix of Kubernetes', { taints: [taint('node.kubernetes.io/lifecycle=spot')] }],
  ['is for GPUs', young('nvidia.com/gpu')],
  ['is for the control plane', young('node-role.kubernetes.io/control-plane')],
  ['has a label like its taint', { ...young('example.com/db=true'), labels: { 'example.com/db': 'true' } }],
  ['has the taint of an old node', young('example.com/old')],
  ['is starting, but in a dedicated pool', young('example.com/hold', 'dedicated=db')],
  ['runs Windows', { ...young('example.com/hold'), labels: { 'kubernetes.io/os': 'windows' } }],
])('a tainted node that %s is not named', ([, node]) => {
  const run = world().begin({ a: [PULLED] });
  run.node('other', node);
  run.node('old', { taints: [taint('example.com/old')] });

  expect([run.status().kind, run.status().nodes]).toEqual(['pulled', { a: 'ready' }]);
});

test('a node whose taint lifts late still gets time for its pod', () => {
  const run = world().begin({ a: [{}] });
  run.node('new', young('example.com/hold'));
  run.time = 100;
  run.pod('a', [PULLED]);
  run.node('new', young());

  expect(run.status().nodes.new).toBe('pending');
});

test('a starting node alone is no failure, and gets no puller', async () => {
  const run = world();
  run.node('new', young('example.com/hold'));

  expect([(await run.step()).apply, run.kindsAt(10)]).toEqual([[], ['pulled']]);
});

test.for([{ type: 'virtual-kubelet' }, { 'eks.amazonaws.com/compute-type': 'fargate' }])(
  'a node with the labels %o is named at once, and not owed',
  (labels) => {
    const run = world().begin({ a: [PULLED] });
    run.node('v', { labels });

    expect(run.status()).toMatchObject({ kind: 'pulled', results: [{ name: 'a' }, { name: 'v', exempt: 'virtual' }] });
  },
);

test.for([
  [false, 'pulled'],
  [true, 'failed'],
])('a group whose nodes all went is like one with no nodes (on-no-nodes fails: %s)', ([failOnNoNodes, kind]) => {
  const run = world({ failOnNoNodes }).begin({ a: [{}], b: [{}] });
  run.observe.nodeDeleted('a');
  run.node('b', { taints: [taint('ToBeDeletedByClusterAutoscaler=1')] });
  run.daemonSet(0);

  expect([run.status().kind, run.status().results.filter(isOwed)]).toEqual([kind, []]);
});

const GPU = 'nvidia.com/gpu';
const GPU_LABEL = { 'cloud.google.com/gke-accelerator': 'nvidia-l4' };
const offering = (resource, allocatable = '4') => ({
  capacity: { [resource]: '4' },
  allocatable: { [resource]: allocatable },
});

test.for([
  ['has a device plugin that is restarting', { status: offering(GPU, '0') }, 'pending'],
  ['is young, with an accelerator label', { age: 90, labels: GPU_LABEL }, 'pending'],
  ["is young, with the resource's taint", young(GPU), 'pending'],
  ['is young, with no sign of a GPU', { age: 90 }, undefined],
  [
    'is young, with GPUs split by MIG',
    { age: 90, labels: GPU_LABEL, status: offering('nvidia.com/mig-1g.5gb') },
    undefined,
  ],
  ['is old, with an accelerator label', { labels: GPU_LABEL }, undefined],
])('for pods that ask for a GPU, the state of a node that %s', ([, node, state]) => {
  const run = world({ placement: { ...ANYWHERE, resources: [GPU], tolerations: [{ key: GPU, operator: 'Exists' }] } });
  run.node('other', node);

  expect(run.status().nodes.other).toBe(state);
});
