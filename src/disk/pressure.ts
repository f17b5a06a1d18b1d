// After a pull: finds the nodes that it may have filled, and fails those whose kubelets then report disk pressure.
import { waitUntil } from '../clock.ts';
import type { ClusterReader } from '../cluster/cluster.ts';
import { listNodes } from '../cluster/nodes.ts';
import type { RunContext } from '../context.ts';
import type { Problem } from '../errors.ts';
import { formatList } from '../format.ts';
import type { Image } from '../plan/plan.ts';
import type { PullOutcome } from '../status/wait.ts';
import { lackingOn, type Survey, spaceFor } from './need.ts';
import { type DiskNode, USUAL_ARCHITECTURE } from './nodes.ts';

/** What a pull has added to a node's disk. */
export interface Growth {
  readonly likely: number;
  readonly most: number;
  /** Undefined for a node that joined during the pull. */
  readonly node: DiskNode | undefined;
}

/** Space for each byte downloaded, where no registry told the unpacked size. */
const UNPACKED = { likely: 3, most: 8 };
/** Very many small files take this much more than their layer's size. */
const SMALL_FILES = 1.5;
const FASTEST_BYTES_PER_SECOND = 1e9;
/** By default a kubelet deletes unused images below this share of free space, and may evict for them. */
const COLLECTION_SHARE = 0.15;
/** The room that a disk is taken to have if it was not measured. */
const UNMEASURED_SHARE = 0.01;
/** A kubelet looks at its disks every 10 s, and writes its status every 10 s. */
const KUBELET_SECONDS = 25;
const POLL_SECONDS = 2;
const REASON = 'the node reports DiskPressure';

/** For each node that may have downloaded, and whose kubelet looks after its disk. `seconds` is the pull's time. */
export function growthByNode(survey: Survey, outcome: PullOutcome, seconds: number): Map<string, Growth> {
  const { layers, nodes = [] } = survey;
  const before = new Map(nodes.map((node) => [node.info.name, node]));
  const members = [...outcome.groupNodes].map(([group, names]) => ({ group, names: new Set(names) }));
  const downloadOf = (image: Image) => {
    const timing = outcome.timings?.get(image);
    return timing?.bytes ?? (timing?.seconds === 0 ? 0 : undefined);
  };
  const growths = outcome.nodes.flatMap((result) => {
    const node = before.get(result.name);
    const isUntouched = result.exempt || node?.info.hasDiskPressure;
    if (!survey.nodes || isUntouched || (node && !node.capacity)) return [];
    // A node may have come to match a group during the pull, as when a taint lifts.
    const planned = members.flatMap(({ group, names }) => (names.has(result.name) ? group.images : []));
    // Where a guard held one pod, another may have downloaded before it.
    const kept = outcome.disks?.get(result.name)?.isHeld ? [...result.missing, ...result.unknown] : [];
    const unlisted = [...new Set(planned)].filter(
      ({ ref }) => !node?.info.listedImages.includes(ref) && !kept.includes(ref),
    );
    const lacking = node ? lackingOn(survey, { ...node, unlisted }) : unlisted;
    const architecture = node?.architecture ?? USUAL_ARCHITECTURE;
    const { bytes } = survey.corrected.get(result.name) ?? spaceFor(layers, lacking, architecture);
    const downloads = lacking.filter(({ ref }) => !layers.of(ref, architecture)).map(downloadOf);
    const told = downloads.reduce((sum: number, one) => sum + (one ?? 0), 0);
    const bySize = downloads.includes(undefined)
      ? Number.POSITIVE_INFINITY
      : bytes * SMALL_FILES + told * UNPACKED.most;
    const most = Math.min(bySize, (result.seconds ?? seconds) * FASTEST_BYTES_PER_SECOND);
    return most > 0 ? [[result.name, { node, most, likely: bytes + told * UNPACKED.likely }] as const] : [];
  });
  return new Map(growths);
}

/** The nodes that may now be short enough of space for their kubelets to evict pods or delete images. */
export function nodesInDoubt(growths: ReadonlyMap<string, Growth>, { disks }: PullOutcome): string[] {
  const isInDoubt = ([name, { most, node }]: [string, Growth]) => {
    const disk = disks?.get(name);
    if (!disk) return most > (node?.capacity ?? 0) * UNMEASURED_SHARE;
    // A disk that was past this line with no pressure is not evicted for at it.
    const line = disk.size * COLLECTION_SHARE;
    return disk.free - most <= Math.max(disk.threshold, disk.free < line ? 0 : line);
  };
  return [...growths].filter(isInDoubt).map(([name]) => name);
}

/** A kubelet reports pressure late. It will evict pods and delete the images, so its node must not count as warm. */
export async function checkPressure(
  ctx: RunContext,
  cluster: ClusterReader,
  outcome: PullOutcome,
  inDoubt: readonly string[],
): Promise<PullOutcome> {
  ctx.log.info(`Waiting to see whether the pull has caused disk pressure on ${formatList(inDoubt)}`);
  const look = async () =>
    (await listNodes(ctx, cluster))?.filter((node) => node.hasDiskPressure && inDoubt.includes(node.name)) ?? [];
  const patience = { pause: POLL_SECONDS, seconds: KUBELET_SECONDS };
  const pressed = await waitUntil(ctx, look, { ...patience, isDone: (found) => found.length > 0 });
  const names = pressed.map(({ name }) => name).sort();
  if (names.length === 0) return outcome;
  const problem: Problem = {
    cause: 'disk-full',
    reason: 'DiskPressure',
    nodes: names,
    message: 'the disk is past its eviction threshold after the pull, so the images will not stay',
    detail: REASON,
    fix: 'free or enlarge the disk, or leave out images with exclude or nodes with node-selector',
  };
  const nodes = outcome.nodes.map((node) =>
    names.includes(node.name) ? { ...node, state: 'failed' as const, reason: REASON, seconds: null } : node,
  );
  return { ...outcome, problems: [problem], nodes };
}
