// Runs the guard's script in a real shell, with a `stat` that tells of disks that the lab cannot have.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diskReportOf, guardContainer, requiredBytes } from '../../src/puller/disk-guard.ts';
import { folder } from '../support.js';

const [MIB, GIB, GB] = [2 ** 20, 2 ** 30, 1e9];
const known = (bytes) => ({ bytes, hasUnknown: false });

/** As a kubelet computes it. */
const diskWith = (capacity, share, reserved = 0) => ({
  capacity,
  allocatable: capacity - reserved - Math.floor(capacity * Math.fround(share)),
});
const GKE = { capacity: 101203873792, allocatable: 47060071478 };

function guard({ capacity, allocatable, size = capacity, free = size - MIB, need = known(1), ...rest }) {
  const { requested = 0, byNode = [], root = '/ / rw - overlay overlay rw' } = rest;
  const files = folder({ log: '', mounts: `1 0 0:1 ${root}\n2 1 8:1 /etc/hosts /etc/hosts rw - ext4 /dev/sda1 rw\n` });
  const log = join(files, 'log');
  const { name, command, args } = guardContainer({ need, byNode: new Map(byNode) });
  const stat = size
    ? `stat() { echo 1 ${size} ${free}; echo 1 ${capacity} ${size === capacity ? free : capacity}; }`
    : 'stat() { :; }';
  const script = `${stat}\n${command[2].replace('>/dev/termination-log', `>${log}`).replace('/proc/self/mountinfo', `${files}/mounts`)}`;
  const env = { NODE: 'b', ALLOCATABLE: String(allocatable), REQUESTED: String(requested) };
  const { status, stderr } = spawnSync('/bin/sh', ['-c', script, name, ...args], { env, encoding: 'utf8' });
  const terminated = { message: readFileSync(log, 'utf8') };
  const report = diskReportOf({ status: { initContainerStatuses: [{ name, state: { terminated } }] } });
  expect([stderr, status]).toEqual(['', report?.isHeld ? 1 : 0]);
  return report;
}

test.for([
  ["GKE's, where most of what is kept back is a reservation", GKE, 0.1],
  ["k3s's", diskWith(41111748608, 0.05), 0.05],
  ["the kubelet's defaults, which evict for images at 15%", diskWith(41111748608, 0.1), 0.15],
  [
    'the default 10%, on a node that is past 15% with no pressure',
    { ...diskWith(41111748608, 0.1), free: 5 * GB },
    0.1,
  ],
  ['an absolute one', { capacity: 256 * MIB, allocatable: 56 * MIB }, 200 / 256],
  ['an absolute one, on a disk of which a tenth is round', { capacity: 200 * MIB, allocatable: 50 * MIB }, 0.75],
  [
    'less free than is kept back, and yet no pressure',
    { capacity: 100 * GB, allocatable: 30 * GB, free: 60 * GB },
    0.1,
  ],
  ['a disk that is only for images', { capacity: 100 * GB, allocatable: 30 * GB, size: 1000 * GB }, 0.1],
  ['a limit on the container, which hides what is allocatable', { ...GKE, allocatable: GIB, requested: GIB }, 0.15],
  ['nothing kept back', { capacity: 100 * GIB, allocatable: 100 * GIB }, 0],
  ['a kubelet that does not account for its disk', { capacity: 100 * GIB, allocatable: 0 }, 0],
])('the eviction threshold is found: %s', ([, disk, share]) => {
  const { threshold, size } = guard(disk);

  expect(threshold / size).toBeCloseTo(share, 5);
});

test('a reservation is never taken for the threshold, on disks of up to 64 TB', () => {
  fc.assert(
    fc.property(fc.integer({ min: 3e6, max: 2e9 }), fc.integer({ min: 1, max: 5000 }), (blocks, reserved) => {
      const disk = diskWith(blocks * 32768, 0.1, reserved * MIB);
      expect(guard(disk).threshold).toBe(Math.floor(disk.capacity * Math.fround(0.1)));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test.for([
  ['a known need', 100 * GB, known(7 * GB)],
  ['an unknown size on a small disk', GB, { bytes: 0, hasUnknown: true }],
  ['an unknown size beside known ones, on a large disk', 100 * GB, { bytes: GB, hasUnknown: true }],
])('with %s, a pod is held from the byte at which the runner would refuse it', ([, capacity, need]) => {
  const free = capacity / 4 + requiredBytes(need, capacity);
  const isHeld = (bytes) => guard({ capacity, allocatable: capacity * 0.75, need, free: bytes }).isHeld;

  expect([isHeld(free), isHeld(free - 1)]).toEqual([false, true]);
});

test("a node that is named has its own need, and no other node's", () => {
  const full = { ...GKE, free: 0, need: known(GB) };

  expect(guard({ ...full, byNode: [['b', known(0)]] }).isHeld).toBe(false);
  expect(guard({ ...full, byNode: [['ab', known(0)]] }).isHeld).toBe(true);
});

test.for([
  ['a devmapper volume', { root: '/ / rw,relatime master:1 - ext4 /dev/mapper/pool-snap-5 rw' }, false],
  ['an XFS volume', { root: '/ / rw - xfs /dev/mapper/pool-snap-5 rw' }, false],
  ['an overlay under a quota', { free: 10 * GB - 8192 }, false],
  ['an overlay on a disk for images', {}, true],
  ['a folder of a disk for images', { root: '/snapshots/5 / rw - ext4 /dev/sdb rw' }, true],
])('a root of 10 GB that is %s holds back 20 GB, or does not', ([, root, isHeld]) => {
  expect(guard({ ...GKE, size: 10 * GB, need: known(20 * GB), ...root }).isHeld).toBe(isHeld);
});

test('a helper that cannot measure holds nothing back', () => {
  expect(guard({ ...GKE, size: 0 })).toBeUndefined();
});
