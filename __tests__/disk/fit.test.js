import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diskFullProblem, downloadOf, fitOf, fitWarnings, isTiny } from '../../src/disk/fit.ts';
import { evictionShare, parseBytes } from '../../src/disk/nodes.ts';

const [MIB, GIB, GB] = [2 ** 20, 2 ** 30, 1e9];
const SEEDED = { seed: 1, numRuns: 200 };

/** As a kubelet computes it. */
const diskWith = (capacity, share, reserved = 0) => ({
  capacity,
  allocatable: capacity - reserved - Math.floor(capacity * Math.fround(share)),
});
const DISK = diskWith(100 * GB, 0.1, 41 * GIB);
const node = (fields) => ({ info: { name: 'n' }, disk: DISK, lacking: [{ ref: 'a:1' }], listedBytes: 0, ...fields });

test.for([
  ['98831908Ki', 101203873792],
  ['47060071478', 47060071478],
  ['256Mi', 256 * MIB],
  ['20G', 20 * GB],
  ['5k', 5000],
  ['1500m', undefined],
  [undefined, undefined],
])('the quantity %s is %s bytes', ([quantity, bytes]) => {
  expect(parseBytes(quantity)).toBe(bytes);
});

test.for([
  ["GKE's, which is mostly a reservation", { capacity: 101203873792, allocatable: 47060071478 }, 0.1],
  ["k3s's", diskWith(41111748608, 0.05), 0.05],
  ['an absolute one', { capacity: 256 * MIB, allocatable: 56 * MIB }, 200 / 256],
  ['an absolute one, on a disk of which a tenth is round', { capacity: 200 * MIB, allocatable: 50 * MIB }, 0.75],
  ['none', { capacity: 100 * GIB, allocatable: 100 * GIB }, 0],
])('the eviction threshold is found: %s', ([, disk, share]) => {
  expect(evictionShare(disk)).toBe(share);
});

test('a reservation is never taken for the default threshold', () => {
  fc.assert(
    fc.property(fc.integer({ min: 3e6, max: 5e8 }), fc.nat(5000), (blocks, reserved) => {
      expect(evictionShare(diskWith(blocks * 4096, 0.1, reserved * MIB))).toBe(0.1);
    }),
    SEEDED,
  );
});

test("a download is the distinct layers for the node's architecture, less those that it holds", () => {
  const sizes = { base: 1000, one: 100, two: 10, other: 5 };
  const table = {
    'arm64 a:2': ['base', 'one'],
    'arm64 b:1': ['base', 'one', 'two'],
    'arm64 a@old': ['base'],
    'amd64 a:2': ['other'],
  };
  const layers = { of: (ref, name) => table[`${name} ${ref}`]?.map((digest) => ({ digest, bytes: sizes[digest] })) };
  const lacking = ['a:2', 'b:1', 'unknown:1'].map((ref) => ({ ref }));
  const download = (architecture, held) => downloadOf({ architecture, lacking, held }, layers);

  expect([download('arm64', []), download('arm64', ['a@old']), download('amd64', [])]).toEqual([1110, 110, 5]);
});

test.for([
  ['plenty of room', {}, 5, 60, 'fits'],
  ['room, but past 85%', {}, 16, 60, 'collected'],
  ['no room above the threshold', {}, 17, 60, 'full'],
  ['nothing left to download', {}, 0, 11, 'fits'],
  ['a disk that is not accounted for, and big enough', { disk: undefined }, 19, 60, 'collected'],
  ['a disk that is not accounted for, and too small', { disk: undefined }, 21, 60, 'full'],
  [
    'less free than is kept back, and yet no pressure',
    { disk: { capacity: 100 * GB, allocatable: 30 * GB } },
    5,
    60,
    'fits',
  ],
  ['no measurement, and few images', { listedBytes: 10 * GB }, 5, undefined, 'fits'],
  ['no measurement, and many images', { listedBytes: 72 * GB }, 5, undefined, 'maybe-collected'],
  ['no measurement, and far too much', {}, 500, undefined, 'maybe-full'],
  ['nothing known', { disk: undefined }, 500, undefined, undefined],
])('with %s', ([, fields, download, free, kind]) => {
  const fit = fitOf(node(fields), download * GB, free && { size: 100 * GB, free: free * GB });

  expect(fit?.kind).toBe(kind);
  expect(fitWarnings(fit ? [fit] : [])).toHaveLength(['fits', 'full', undefined].includes(kind) ? 0 : 1);
});

test('a disk that is only for images is judged by its own size', () => {
  expect(fitOf(node(), 100 * GB, { size: 1000 * GB, free: 900 * GB })).toMatchObject({ kind: 'fits', room: 800 * GB });
});

test('a refusal names the node, its need and its room', () => {
  const problem = diskFullProblem([fitOf(node(), 20 * GB, { size: 100 * GB, free: 60 * GB })]);

  expect(problem).toMatchObject({ cause: 'disk-full', image: 'a:1', nodes: ['n'] });
  expect(problem.detail).toMatch(/^n needs about 60.0 GB \(20.0 GB to download.* room for 50.0 GB$/);
});

test('tiny goes by the disk', () => {
  const small = { capacity: 256 * MIB, allocatable: 56 * MIB };

  expect([DISK, small, undefined].map((disk) => isTiny({ disk }, 50e6))).toEqual([true, false, false]);
});
