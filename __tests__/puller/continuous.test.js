import { expect, test } from 'vitest';
import { matchesNode } from '../../src/plan/match.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { continuousPullers } from '../../src/puller/continuous.ts';
import { pinToResources } from '../../src/puller/pin.ts';

const GPU = 'nvidia.com/gpu';
const node = (name, labels = {}, resources = []) => ({
  name,
  labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/hostname': name, ...labels },
  taints: [],
  resources,
});
const cpu = node('cpu');
const pin = (resource, nodes, last) => pinToResources({ ...ANYWHERE, resources: [resource] }, nodes, last);
const takesIn = ({ pinTerms }, one) => matchesNode({ ...ANYWHERE, nodeSelectorTerms: pinTerms }, one);

test.for([
  [GPU, { 'cloud.google.com/gke-accelerator': 'nvidia-l4' }, true],
  [GPU, { 'k8s.amazonaws.com/accelerator': 'nvidia-tesla-t4' }, true],
  [GPU, { 'karpenter.k8s.aws/instance-gpu-manufacturer': 'nvidia' }, true],
  [GPU, { 'kubernetes.azure.com/accelerator': 'nvidia' }, true],
  [GPU, { 'nvidia.com/gpu.present': 'true' }, true],
  [GPU, { 'karpenter.k8s.aws/instance-gpu-manufacturer': 'amd' }, false],
  ['amd.com/gpu', { 'doks.digitalocean.com/gpu-brand': 'amd' }, true],
  ['aws.amazon.com/neuron', { 'eks.amazonaws.com/instance-category': 'inf' }, true],
  ['aws.amazon.com/neuron', { 'eks.amazonaws.com/instance-category': 'g' }, false],
  ['google.com/tpu', { 'cloud.google.com/gke-tpu-accelerator': 'tpu-v5-lite-podslice' }, true],
  ['google.com/tpu', { 'cloud.google.com/gke-accelerator': 'nvidia-l4' }, false],
])('a puller for %s, made while its pool is at zero, and a new node with %j', ([resource, labels, isTakenIn]) => {
  const pinned = pin(resource, [cpu]);

  expect([pinned.fitsNewNodes, takesIn(pinned, node('new', labels)), takesIn(pinned, cpu)]).toEqual([
    true,
    isTakenIn,
    false,
  ]);
});

test('a pool at zero whose resource has no known label gets no puller, or keeps the one that it had', () => {
  const last = [{ matchExpressions: [{ key: 'type', operator: 'In', values: ['fpga'] }] }];

  expect(pin('example.com/fpga', [cpu])).toEqual({ pinTerms: undefined, fitsNewNodes: false });
  expect(pin('example.com/fpga', [cpu], last).pinTerms).toEqual(last);
});

test('a GPU node with no known label is named, with a warning', () => {
  const bare = node('bare', {}, [GPU]);
  const pinned = pin(GPU, [cpu, bare]);

  expect([pinned.fitsNewNodes, takesIn(pinned, bare), takesIn(pinned, cpu)]).toEqual([false, true, false]);
});

test('a label is not used if it also marks GPUs that are offered under another name', () => {
  const split = node('mig', { 'nvidia.com/gpu.present': 'true' }, ['nvidia.com/mig-1g.5gb']);

  expect(takesIn(pin(GPU, [cpu, split]), split)).toBe(false);
});

test('groups with one placement get pullers of different names', () => {
  const groups = [['a', 'b'], ['c']].map((refs) => ({ placement: ANYWHERE, images: refs.map((ref) => ({ ref })) }));

  expect(continuousPullers({ groups }, 'shop', 2, []).map(({ name }) => name.split('-').at(-1))).toEqual([
    '0',
    '1',
    '2',
  ]);
});

test('the images that most pods start with come first', () => {
  const groups = [{ placement: ANYWHERE, images: ['a', 'b', 'c', 'd'].map((ref) => ({ ref })) }];
  const needs = [{ ref: 'a', pods: 0 }, { ref: 'b' }, { ref: 'c' }, { ref: 'c' }, { ref: 'd', pods: 5 }];

  expect(continuousPullers({ groups }, 'shop', 1, needs)[0].images.map(({ ref }) => ref)).toEqual(['d', 'c', 'b', 'a']);
});
