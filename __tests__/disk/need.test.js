import { expect, test } from 'vitest';
import { guardFor, spaceFor } from '../../src/disk/need.ts';
import { growthByNode, nodesInDoubt } from '../../src/disk/pressure.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';

const GB = 1e9;
const LAYERS = { app: { base: GB, app: GB }, tool: { base: GB }, cuda: { cuda: 10 * GB }, tiny: { tiny: 1e6 } };
const layers = {
  of: (ref) => LAYERS[ref] && Object.entries(LAYERS[ref]).map(([digest, bytes]) => ({ digest, bytes })),
  bytes: (ref) => LAYERS[ref] && Object.values(LAYERS[ref]).reduce((a, b) => a + b),
  unpackedBytes: ({ bytes }) => bytes * 10,
};
const [app, tool, cuda, tiny, unsized] = ['app', 'tool', 'cuda', 'tiny', 'unsized'].map((ref) => ({ ref }));
const GPU = { ...ANYWHERE, nodeSelector: { pool: 'gpu' } };
/** The download, and its unpacked size with a tenth on top. */
const space = (download, hasUnknown = false) => ({ bytes: expect.closeTo(download * 12, -1), hasUnknown });
const guard = (known, placement = ANYWHERE, stays = false) => guardFor(known, placement, stays);

function node(name, unlisted, { pool = 'cpu', ...rest } = {}) {
  const info = { name, labels: { 'kubernetes.io/os': 'linux', pool }, taints: [], resources: [], listedImages: [] };
  return { info, architecture: 'amd64', capacity: 100 * GB, unlisted, ...rest };
}

function survey(images, nodes, recorded = []) {
  const groups = [
    { placement: ANYWHERE, images },
    { placement: GPU, images: [cuda] },
  ];
  return { plan: { groups }, layers, nodes, recorded: new Set(recorded), corrected: new Map() };
}

test('a layer counts once, and not at all if the node holds it', () => {
  expect(spaceFor(layers, [app, tool], 'amd64')).toEqual(space(2 * GB));
  expect(spaceFor(layers, [app, unsized], 'amd64', new Set(['base']))).toEqual(space(GB, true));
});

test('a node has the need of all its groups, and one that joins has that of its pool', () => {
  const known = survey([app], [node('cpu', [app]), node('warm', []), node('gpu', [app, cuda], { pool: 'gpu' })]);

  expect([guard(known).need, guard(known, GPU).need]).toEqual([space(2 * GB), space(12 * GB)]);
  expect(Object.fromEntries(guard(known).byNode)).toEqual({ gpu: space(12 * GB), warm: space(0) });
});

test.for([
  ['a tiny pull', [tiny], false, false],
  ['a tiny pull by a puller that stays', [tiny], true, true],
  ['a pull of unknown size', [unsized], false, true],
])('%s has a guard or not', ([, images, stays, isGuarded]) => {
  expect(Boolean(guard(survey(images, [node('a', images)]), ANYWHERE, stays))).toBe(isGuarded);
});

test('an image of the last pull needs no room if a full list has no place for it', () => {
  const nodes = [node('cut', [app, tool], { cutAt: 1.5 * GB }), node('short', [tool])];

  const { byNode } = guard(survey([app, tool, tiny], nodes, [app, tool]));

  expect(Object.fromEntries(byNode)).toEqual({ cut: space(2 * GB), short: space(GB) });
  expect(guard(survey([tool], [node('a', [tool], { cutAt: GB })], [tool]))).toBeUndefined();
});

test('the guard of 5,000 nodes names few, and the neediest first', () => {
  const warm = Array.from({ length: 5000 }, (_, n) => node(`n${n}`, []));

  const { byNode } = guard(survey([app], [...warm, node('gpu', [app, cuda], { pool: 'gpu' })]));

  expect([byNode.size, byNode.has('gpu')]).toEqual([100, true]);
});

test.for([
  ['a known size that leaves room', [tool], 600, undefined, false],
  ['a known size that comes near the threshold', [app], 600, undefined, true],
  ['an unknown size, pulled too quickly to fill the disk', [unsized], 10, undefined, false],
  ['an unknown size, pulled for long', [unsized], 600, undefined, true],
  ['an unknown size that the kubelet says was small', [unsized], 600, GB, false],
  ['an unknown size that the kubelet says was large', [unsized], 600, 5 * GB, true],
])('after %s, the kubelet is waited for or not', ([, images, seconds, bytes, isInDoubt]) => {
  const known = survey(images, [node('a', images)]);
  const outcome = {
    nodes: [{ name: 'a', seconds }],
    groupNodes: new Map([[known.plan.groups[0], ['a']]]),
    timings: new Map([[unsized, { seconds, bytes }]]),
    disks: new Map([['a', { size: 100 * GB, free: 50 * GB, threshold: 10 * GB }]]),
  };

  expect(nodesInDoubt(growthByNode(known, outcome, seconds), outcome)).toEqual(isInDoubt ? ['a'] : []);
});
