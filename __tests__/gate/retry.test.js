import { expect, test } from 'vitest';
import { evaluateGate } from '../../src/gate/evaluate.ts';
import { decideRetry, groupFingerprint, recordedImageMatcher, warmNodeFingerprint } from '../../src/gate/retry.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { dependsOnNodes, withinBounds } from '../../src/record/record.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

const group = (pool, ref) => ({ placement: { ...ANYWHERE, nodeSelector: { pool } }, images: [{ ref }] });
const [web, gpu] = [group('web', 'web:1'), group('gpu', 'cuda:1')];
const plan = { groups: [web, gpu] };
const node = (name, pool, rest) => ({
  name,
  uid: `uid-${name}`,
  labels: { 'kubernetes.io/os': 'linux', pool },
  isReady: true,
  taints: [],
  resources: [],
  ...rest,
});
const emptyPool = { complete: true, emptyGroups: [groupFingerprint(gpu)] };
const owing = { complete: false, owedNodes: ['b'] };

test.for([
  ['a complete record', { complete: true }, false],
  ["the first release's incomplete record, which is owed to all", { complete: false }, false],
  ['too many owed nodes to name', { ...emptyPool, complete: false }, false],
  ['an empty group', emptyPool, true],
  ['owed nodes', owing, true],
])('whether the nodes are listed for %s', ([, record, expected]) => {
  expect(dependsOnNodes(record)).toBe(expected);
});

test.for([
  ['the pool is still empty', emptyPool, [node('a', 'web')], false],
  ['the pool has a node', emptyPool, [node('a', 'web'), node('g', 'gpu')], true],
  ["the pool's only node is leaving", emptyPool, [node('g', 'gpu', { isLeaving: true })], false],
  ['nodes may not be listed', emptyPool, undefined, true],
  ['the empty group is none of the plan', { complete: true, emptyGroups: ['0123456789ab'] }, [], true],
  ['an owed node exists', owing, [node('b', 'web')], true],
  ['the owed node is leaving', owing, [node('b', 'web', { isLeaving: true })], false],
  ['the owed node is gone, and another has joined', owing, [node('c', 'web')], false],
  ['the owed node is gone, and the pool has a node', { ...emptyPool, ...owing }, [node('g', 'gpu')], true],
])('whether it pulls when %s', ([, record, nodes, pull]) => {
  expect(decideRetry(plan, record, nodes).pull).toBe(pull);
});

test("a pool's first node that is NotReady is named, and does not turn a skip into a failure", async () => {
  const run = { ...testContext(), updateReport() {} };
  const checksum = 'a'.repeat(64);
  const annotations = { 'kube-prepull/app': JSON.stringify({ format: 1, checksum, ...emptyPool }) };
  const items = [{ metadata: node('g', 'gpu'), status: { conditions: [{ type: 'Ready', status: 'False' }] } }];
  const { cluster } = await apiServer(run, (response) => reply(response, 200, { metadata: { annotations }, items }));
  const location = { id: 'app', namespace: 'home', configMap: 'kube-prepull' };
  const target = { plan: { ...plan, checksum }, location, otherHubs: [], gate: 'checksum', unresolved: [] };

  expect(await evaluateGate(run, cluster, target)).toMatchObject({ pull: false });
  expect(run.lines).toContainEqual(expect.stringMatching(/not pulled to g: .*NotReady/));
});

test.for([
  ['nodes', 'False', ['registry.test/web:1']],
  ['nodes', 'True', []],
  ['checksum', 'False', ['registry.test/web:1']],
  ['checksum', 'True', []],
])('what gate %s takes for held on a warm node whose DiskPressure is %s', async ([gate, status, held]) => {
  const run = { ...testContext(), updateReport() {} };
  const checksum = 'a'.repeat(64);
  const listable = { ...web, images: [{ ref: 'registry.test/web:1', reference: {} }] };
  const warmNodes = [warmNodeFingerprint(node('a', 'web'), [listable])];
  const annotations = { 'kube-prepull/app': JSON.stringify({ format: 1, checksum, ...owing, warmNodes }) };
  const images = [{ names: ['registry.test/web:1'] }];
  const items = [
    { metadata: node('a', 'web'), status: { conditions: [{ type: 'DiskPressure', status }], images } },
    { metadata: node('b', 'other') },
  ];
  const { cluster } = await apiServer(run, (response) => reply(response, 200, { metadata: { annotations }, items }));
  const location = { id: 'app', namespace: 'home', configMap: 'kube-prepull' };
  const target = {
    plan: { groups: [listable], images: listable.images, checksum },
    location,
    otherHubs: [],
    gate,
    unresolved: [],
    admit: async () => target,
  };

  const { pull, listing } = await evaluateGate(run, cluster, target);

  expect([pull, listing.nodes[0].listedImages]).toEqual([gate === 'checksum' || held.length === 0, held]);
});

test('a record whose owed nodes are gone is completed, and keeps its empty groups', () => {
  const record = { ...emptyPool, ...owing, warmNodes: ['x'] };

  expect(decideRetry(plan, record, []).completed).toEqual({ ...emptyPool, warmNodes: ['x'] });
  expect(decideRetry(plan, emptyPool, []).completed).toBeUndefined();
});

test.for([
  ['the same node', node('a', 'web'), ['web:1']],
  ['one that joined since', node('c', 'web'), []],
  ['a new machine of the same name', node('a', 'web', { uid: 'other' }), []],
  ['the same node in another pool', node('a', 'gpu'), []],
])('what the record proves of %s', ([, candidate, refs]) => {
  const record = { warmNodes: [warmNodeFingerprint(node('a', 'web'), [web])] };

  expect(recordedImageMatcher(plan, record)([], candidate)).toEqual(refs);
});

test('a record stays small in any cluster, and never names only some of the owed nodes', () => {
  const names = (count, length) => Array.from({ length: count }, (_, index) => String(index).padStart(length, 'n'));

  expect(JSON.stringify(withinBounds({ owedNodes: names(100, 63), warmNodes: names(5000, 12) })).length).toBeLessThan(
    22_000,
  );
  expect(withinBounds({ owedNodes: names(100, 63) }).owedNodes).toHaveLength(100);
  expect(withinBounds({ owedNodes: names(101, 63) }).owedNodes).toBeUndefined();
});
