// Compares what a node must download with the room on its disk. It is pure.
import { groupBy } from '../collections.ts';
import type { Problem } from '../errors.ts';
import { formatBytes, formatList } from '../format.ts';
import { type LayerIndex, totalBytes } from '../registry/layers.ts';
import type { Measurement } from '../status/probe.ts';
import { type DiskNode, evictionShare } from './nodes.ts';

export interface Fit {
  readonly kind: 'fits' | 'collected' | 'full' | 'maybe-collected' | 'maybe-full';
  readonly node: DiskNode;
  readonly download: number;
  /** Above the eviction threshold. */
  readonly room: number;
}

/** Layers unpack to about twice their size, and containerd keeps the download beside them. */
export const UNPACK_FACTOR = 3;
/** By default a kubelet deletes unused images below this share of free space, and may evict for them. */
const COLLECTION_SHARE = 0.15;
const DEFAULT_EVICTION_SHARE = 0.1;
const TINY_SHARE = 0.01;
const TINY_BYTES_ON_UNKNOWN_DISK = 32e6;

/** Each distinct layer that the node lacks, as far as sizes are known. */
export function downloadOf({ lacking, held, architecture }: DiskNode, layers: Pick<LayerIndex, 'of'>): number {
  const layersOf = (ref: string) => layers.of(ref, architecture) ?? [];
  const present = new Set(held.flatMap(layersOf).map(({ digest }) => digest));
  return totalBytes(lacking.flatMap(({ ref }) => layersOf(ref)).filter(({ digest }) => !present.has(digest)));
}

export function isTiny({ disk }: DiskNode, download: number): boolean {
  return download * UNPACK_FACTOR <= (disk ? disk.allocatable * TINY_SHARE : TINY_BYTES_ON_UNKNOWN_DISK);
}

function thresholdOf({ disk }: DiskNode, { size, free }: Measurement): number {
  if (!disk) return 0;
  const share = evictionShare(disk);
  // A node that is past it and reports no pressure has a lower one. So may a disk that is only for images.
  const isDoubtful = free < share * size || Math.abs(size - disk.capacity) > size * 0.01;
  return size * (isDoubtful ? Math.min(share, DEFAULT_EVICTION_SHARE) : share);
}

/** Whether no kubelet is likely to see pressure once so many more bytes are used. */
export function isClearOfPressure({ disk }: DiskNode, { size, free }: Measurement, moreBytes = 0): boolean {
  return free - moreBytes > size * Math.max(disk ? evictionShare(disk) : 0, COLLECTION_SHARE);
}

/** Only a measurement can say `full`. Undefined if there is not even an estimate. */
export function fitOf(node: DiskNode, download: number, measurement: Measurement | undefined): Fit | undefined {
  const { disk, listedBytes } = node;
  const estimate = disk && { size: disk.capacity, free: disk.capacity - listedBytes };
  const space = measurement ?? estimate;
  if (!space) return undefined;
  const room = Math.max(space.free - thresholdOf(node, space), 0);
  const need = download * UNPACK_FACTOR;
  const fit = { node, download, room };
  if (isTiny(node, download) && need <= room) return { ...fit, kind: 'fits' };
  if (need > room) return { ...fit, kind: measurement ? 'full' : 'maybe-full' };
  if (space.free - need >= space.size * COLLECTION_SHARE) return { ...fit, kind: 'fits' };
  return { ...fit, kind: measurement ? 'collected' : 'maybe-collected' };
}

function describeFit({ node, download, room }: Fit): string {
  const need = `${formatBytes(download * UNPACK_FACTOR)} (${formatBytes(download)} to download, times ${UNPACK_FACTOR} once unpacked)`;
  return `${node.info.name} needs about ${need} and has room for ${formatBytes(room)}`;
}

export function diskFullProblem(fits: readonly Fit[]): Problem {
  const refs = [...new Set(fits.flatMap(({ node }) => node.lacking.map(({ ref }) => ref)))];
  return {
    cause: 'disk-full',
    image: refs.length === 1 ? refs[0] : undefined,
    nodes: fits.map(({ node }) => node.info.name).sort(),
    message: `${formatList(refs)} would not fit above the disk's eviction threshold, so the download was not started`,
    detail: formatList(fits.map(describeFit), 5),
    fix: 'free or enlarge the disk, leave out images with exclude or nodes with node-selector, or set disk-check to false to pull anyway',
  };
}

const COLLECTION = 'past 85% full, where by default a kubelet deletes unused images, these too, and may evict pods';
const WARNINGS: Partial<Record<Fit['kind'], string>> = {
  collected: `image garbage collection is likely to undo the pull, which takes disks ${COLLECTION}`,
  'maybe-collected': `image garbage collection may undo the pull, which by an estimate takes disks ${COLLECTION}`,
  'maybe-full': 'the images may not fit on the disk, by an estimate of its room',
};

export function fitWarnings(fits: readonly Fit[]): string[] {
  return [...groupBy(fits, ({ kind }) => WARNINGS[kind])].flatMap(([warning, same]) =>
    warning ? [`${warning}: ${formatList(same.map(describeFit))}`] : [],
  );
}
