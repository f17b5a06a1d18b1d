import { expect, test } from 'vitest';
import { withDiskCheck } from '../../src/disk/check.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { parseReference } from '../../src/plan/reference.ts';
import { testContext } from '../context.js';

const GB = 1e9;
const [first, second] = ['r.test/a:1', 'r.test/b:1'].map((ref) => ({ ref, reference: parseReference(ref) }));
const group = { placement: ANYWHERE, images: [first, second] };
const plan = { groups: [group], images: group.images };
const TOO_SMALL = { cause: 'disk-full', reason: 'DiskTooSmall' };
const READY = { name: 'a', state: 'ready', seconds: 60, missing: [], unknown: [] };

/** Node `a`, whose guard held a pod with `free` GB left, before the node had shown the `unknown` images. */
function held(free, unknown, ...problems) {
  return {
    problems,
    nodes: [{ ...READY, state: 'excused', seconds: null, unknown: unknown.map(({ ref }) => ref) }],
    disks: new Map([['a', { size: 100 * GB, free: free * GB, threshold: 10 * GB, isHeld: true }]]),
  };
}

/** Each attempt takes a minute, and ends with the next outcome. An image needs 2.1 GB, if its size is known. */
async function check(outcomes, { isSized = true, isPressed = false, guards = [] } = {}) {
  const run = { ...testContext(), settings: { 'disk-check': true } };
  const of = (ref) => (isSized ? [{ digest: ref, bytes: GB }] : undefined);
  const layers = { of, unpackedBytes: ({ bytes }) => bytes, inspect() {}, load() {} };
  const labels = { 'kubernetes.io/os': 'linux' };
  const conditions = [{ type: 'DiskPressure', status: isPressed ? 'True' : 'False' }];
  const object = { metadata: { name: 'a', labels }, status: { conditions } };
  const cluster = { list: async (_, resource, _namespace, _query, map) => (resource === 'nodes' ? [map(object)] : []) };
  const info = { name: 'a', labels, taints: [], resources: [], listedImages: [] };
  const nodes = ['a', 'b', 'c'].map((name) => ({
    info: { ...info, name },
    architecture: 'amd64',
    capacity: 100 * GB,
    unlisted: plan.images,
  }));
  const survey = { plan, layers, nodes, recorded: new Set(), corrected: new Map() };
  let isVoided = false;
  const onHarm = () => {
    isVoided = true;
  };
  const attempt = async (guardFor) => {
    guards.push(guardFor(ANYWHERE));
    await run.clock.sleep(60, run.signal);
    return { groupNodes: new Map([[group, ['a']]]), ...outcomes.shift() };
  };
  const { problems } = await withDiskCheck(run, cluster, { plan, resolver: { layers } }, survey, { onHarm }, attempt);
  return { reasons: problems.map(({ reason }) => reason), isVoided };
}

test.for([
  ['disk-full', 'DiskTooSmall'],
  ['disk-full', 'PriorDiskPressure'],
  ['no-nodes', 'NodeFull'],
  ['pods-rejected', 'QuotaExceeded'],
])('a held node that turns out to have room is tried again, after %s (%s)', async ([cause, reason]) => {
  const outcomes = [held(13, [second], { cause, reason }), { problems: [], nodes: [READY] }];

  expect((await check(outcomes)).reasons).toEqual([]);
});

test('a node that has its images is not asked for their room again, when another is tried again', async () => {
  const first = held(13, [second], TOO_SMALL);
  for (const [name, free] of Object.entries({ b: 15, c: 90 })) {
    first.nodes.push({ ...READY, name });
    first.disks.set(name, { size: 100 * GB, free: free * GB, threshold: 10 * GB, isHeld: false });
  }
  const guards = [];

  await check([first, { problems: [], nodes: [READY] }], { guards });

  expect([...guards[1].byNode].map(([name, { bytes }]) => [name, Math.round(bytes / GB)])).toEqual([
    ['a', 2],
    ['b', 0],
  ]);
});

test('a missing image is not tried again for a held node', async () => {
  const missing = { cause: 'image-not-found', reason: 'Missing' };

  expect((await check([held(13, [second], missing)])).reasons).toEqual(['Missing']);
});

test('a node that was held before it downloaded anything leaves the record alone', async () => {
  expect(await check([held(11, [first, second], TOO_SMALL)], { isSized: false })).toEqual({
    reasons: ['DiskTooSmall'],
    isVoided: false,
  });
});

test.for([
  ['fails the run', [TOO_SMALL], 'DiskTooSmall'],
  ['is let go by min-ready', [], 'DiskPressure'],
])('a node that one pod filled, and that %s as the next is held, counts as harmed', async ([, problems, reason]) => {
  expect(await check([held(9, [second], ...problems)], { isSized: false, isPressed: true })).toEqual({
    reasons: [reason],
    isVoided: true,
  });
});

test('a node that an earlier attempt filled counts as harmed, although the last one downloaded nothing', async () => {
  const timings = new Map(plan.images.map((image) => [image, { seconds: 0 }]));
  const outcomes = [held(9, [], TOO_SMALL), { problems: [], nodes: [READY], timings }];

  expect(await check(outcomes, { isSized: false, isPressed: true })).toEqual({
    reasons: ['DiskPressure'],
    isVoided: true,
  });
});
