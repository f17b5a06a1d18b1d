import { expect, test } from 'vitest';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { namePrefix } from '../../src/puller/names.ts';
import { pinToNodes, pinToResources } from '../../src/puller/pin.ts';
import { podTemplate } from '../../src/puller/template.ts';

const term = (key, ...values) => ({ matchExpressions: [{ key, operator: 'In', values }] });
const node = (name, labels, resources = []) => ({
  name,
  labels: { 'kubernetes.io/os': 'linux', ...labels },
  taints: [],
  resources,
});
const [HOST, TYPE] = ['kubernetes.io/hostname', 'node.kubernetes.io/instance-type'];
/** No cloud has a label for it. */
const DEVICE = 'acme.test/fpga';

test("the chart's values and then pod-overrides shape the pod, but cannot take away its labels or its pull secrets", () => {
  const defaults = {
    labels: { team: 'a' },
    annotations: { note: 'b' },
    resources: { limits: { memory: '1Gi' } },
    securityContext: { runAsUser: 7 },
  };
  const overrides = {
    metadata: { labels: { run: 'theirs' } },
    spec: { priorityClassName: 'high', imagePullSecrets: [{ name: 'theirs' }] },
    container: { securityContext: { runAsGroup: null }, resources: { limits: { cpu: '1' } } },
  };
  const placement = { ...ANYWHERE, tolerations: [{ key: 'ours' }] };
  const pod = {
    labels: { run: 'ours' },
    images: [{ ref: 'a:1', fingerprint: '1' }],
    placement,
    pinTerms: [term(HOST, 'n')],
    secrets: ['ours'],
  };

  const { metadata, spec } = podTemplate({ helperImage: 'h:1', defaults, overrides }, pod);

  expect(metadata).toMatchObject({ labels: { run: 'ours', team: 'a' }, annotations: { note: 'b' } });
  expect(spec).toMatchObject({ priorityClassName: 'high', tolerations: [{ key: 'ours' }] });
  expect(spec.imagePullSecrets).toEqual([{ name: 'ours' }, { name: 'theirs' }]);
  for (const { resources, securityContext } of spec.containers) {
    expect(resources).toEqual({ limits: { memory: '1Gi', cpu: '1' } });
    expect([securityContext.runAsUser, securityContext.runAsGroup, securityContext.runAsNonRoot]).toEqual([
      7,
      undefined,
      true,
    ]);
  }
});

test('nodes are pinned by hostname, or by name where two share one', () => {
  const nodes = [node('a', { [HOST]: 'one' }), node('b', { [HOST]: 'two' }), node('c', { [HOST]: 'two' })];

  expect(pinToNodes(new Set(['a']), nodes)).toEqual([term(HOST, 'one')]);
  expect(pinToNodes(new Set(['b']), nodes)).toEqual([
    { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['b'] }] },
  ]);
});

test.for([
  ['its own selector', { pool: 'gpu' }, [node('cpu', {})], { pinTerms: [], fitsNewNodes: true }],
  [
    'the instance type',
    {},
    [node('cpu', { [TYPE]: 'm5' }), node('gpu', { [TYPE]: 'g4' }, [DEVICE])],
    { pinTerms: [term(TYPE, 'g4')], fitsNewNodes: true },
  ],
  [
    'the hostname',
    {},
    [node('cpu', {}), node('gpu', { [HOST]: 'gpu' }, [DEVICE])],
    { pinTerms: [term(HOST, 'gpu')], fitsNewNodes: false },
  ],
  ['nothing, and so is not made', {}, [node('cpu', {})], { pinTerms: undefined, fitsNewNodes: false }],
])('a continuous puller finds the nodes with a device by %s', ([, nodeSelector, nodes, expected]) => {
  expect(pinToResources({ ...ANYWHERE, nodeSelector, resources: [DEVICE] }, nodes)).toEqual(expected);
});

test('long and dotted ids give short, valid and different names', () => {
  const names = ['a'.repeat(63), `${'a'.repeat(62)}b`, 'a.b', 'a-b'].map((id) => namePrefix(id, 'abcdef', '12345678'));

  expect(new Set(names).size).toBe(4);
  for (const name of names) expect(name).toMatch(/^[a-z0-9-]{1,50}$/);
});

const onePod = {
  labels: {},
  images: [{ ref: 'a:1', fingerprint: '1' }],
  placement: ANYWHERE,
  pinTerms: [],
  secrets: [],
};
const templateWith = (options) => podTemplate({ helperImage: 'h:1', overrides: {}, ...options }, onePod);

test("where the cluster assigns users, neither our user nor the chart's is asked for, but that of pod-overrides is", () => {
  const defaults = { resources: {}, securityContext: { runAsUser: 65534, runAsGroup: 65534 } };
  const usersWith = (overrides) =>
    templateWith({ isUserAssigned: true, defaults, overrides }).spec.containers.map(({ securityContext }) => [
      securityContext.runAsUser,
      securityContext.runAsGroup,
      securityContext.runAsNonRoot,
    ]);

  expect(usersWith({})).toEqual(Array(2).fill([undefined, undefined, true]));
  expect(usersWith({ container: { securityContext: { runAsUser: 7 } } })).toEqual(Array(2).fill([7, undefined, true]));
});

test('the probes of pod-overrides stay off the disk guard, as an init container may have none', () => {
  const probe = { exec: { command: ['true'] } };
  const container = { livenessProbe: probe, readinessProbe: probe, startupProbe: probe };
  const guard = { need: { bytes: 1, hasUnknown: false }, byNode: new Map() };
  const pod = { labels: {}, images: [], placement: ANYWHERE, pinTerms: [], secrets: [], guard };

  const { spec } = podTemplate({ helperImage: 'h:1', overrides: { container } }, pod);

  expect(spec.containers).toMatchObject([container]);
  expect(JSON.stringify(spec.initContainers)).not.toContain('Probe');
});

test("a container that is never started keeps the overrides' variables, which a policy may demand", () => {
  const image = { ref: 'old', fingerprint: 'old' };
  const { spec } = podTemplate(
    { helperImage: 'busybox', overrides: { container: { env: [{ name: 'TEAM', value: 'web' }] } } },
    { labels: {}, images: [image], unstarted: new Set([image]), placement: ANYWHERE, pinTerms: [], secrets: [] },
  );

  expect(spec.containers[0].env.map(({ name }) => name)).toEqual(['UNSET', 'TEAM']);
});

test('a pod that only checks its images starts no container, and one with a new image has the helper', () => {
  const [old, fresh] = ['old', 'fresh'].map((ref) => ({ ref, fingerprint: ref }));
  const namesFor = (images) =>
    podTemplate(
      { helperImage: 'busybox', overrides: {} },
      { labels: {}, images, unstarted: new Set([old]), placement: ANYWHERE, pinTerms: [], secrets: [] },
    ).spec.containers.map(({ name }) => name);

  expect(namesFor([old])).toEqual(['image-old']);
  expect(namesFor([fresh, old])).toEqual(['helper', 'image-fresh', 'image-old']);
});
