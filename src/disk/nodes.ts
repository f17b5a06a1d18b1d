// Reads what nodes say of their disks, and works out their eviction thresholds from it.
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { intern } from '../cluster/memory.ts';
import { type NodeInfo, toNodeInfo } from '../cluster/nodes.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { matchesNode } from '../plan/match.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { Image, Plan } from '../plan/plan.ts';
import { listedImageMatcher } from '../status/presence.ts';

export interface Disk {
  readonly capacity: number;
  readonly allocatable: number;
}

/** A node, with what bears on the room for a pull. */
export interface DiskNode {
  readonly info: NodeInfo;
  readonly architecture: string;
  /** Undefined where the kubelet does not account for its disk. */
  readonly disk: Disk | undefined;
  /** The planned images that it is not known to hold. */
  readonly lacking: readonly Image[];
  /** A reference for each image that it is known to hold. */
  readonly held: readonly string[];
  /** The sum of the sizes in its status, which is only a rough guide to the disk's use. */
  readonly listedBytes: number;
}

/** The kubelet's default first. */
const USUAL_THRESHOLDS = [0.1, 0.05, 0.15, 0.2];

/** An API server gives quantities in their canonical form: a whole number and a suffix. */
export function parseBytes(quantity: string | undefined): number | undefined {
  const [, digits, prefix = '', binary] = /^(\d+)(?:([kKMGTPE])(i)?)?$/.exec(quantity ?? '') ?? [];
  const power = prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : 0;
  return digits ? Number(digits) * (binary ? 1024 : 1000) ** power : undefined;
}

/**
 * The share of a disk that must stay free. What a node keeps back from pods is that threshold plus reservations, which
 * evict nothing and on GKE are most of it. A kubelet works out a percentage in single precision, and the odd bytes that
 * this leaves beside a round reservation tell which one it was. Failing that, all that is kept back counts.
 */
export function evictionShare({ capacity, allocatable }: Disk): number {
  const keptBack = capacity - allocatable;
  const isRound = (bytes: number) => bytes % 2 ** 20 === 0 || bytes % 1e6 === 0;
  const explains = (share: number) => {
    const threshold = Math.floor(capacity * Math.fround(share));
    return threshold <= keptBack && !isRound(threshold) && isRound(keptBack - threshold);
  };
  return USUAL_THRESHOLDS.find(explains) ?? keptBack / capacity;
}

function diskOf({ status }: ObjectTypes['nodes']): Disk | undefined {
  const capacity = parseBytes(status?.capacity?.['ephemeral-storage']);
  const allocatable = parseBytes(status?.allocatable?.['ephemeral-storage']);
  return capacity && allocatable !== undefined ? { capacity, allocatable } : undefined;
}

/** Every node, those that the plan leaves alone included. Undefined if nodes may not be read. */
export function listDiskNodes(
  ctx: RunContext,
  cluster: ClusterReader,
  plan: Plan,
  matchListedImages = listedImageMatcher(plan),
): Promise<DiskNode[] | undefined> {
  const toDiskNode = (node: ObjectTypes['nodes']): DiskNode => {
    const info = toNodeInfo(node, matchListedImages);
    const planned = plan.groups.filter(({ placement }) => matchesNode(placement, info)).flatMap(({ images }) => images);
    const listed = node.status?.images ?? [];
    return {
      info,
      architecture: info.labels[ARCH_LABEL] ?? 'amd64',
      disk: diskOf(node),
      lacking: [...new Set(planned)].filter(({ ref }) => !info.listedImages.includes(ref)),
      held: listed.flatMap(({ names }) => names?.find((name) => name.includes('@')) ?? []).map(intern),
      listedBytes: listed.reduce((sum, { sizeBytes = 0 }) => sum + sizeBytes, 0),
    };
  };
  return cluster.list(ctx, 'nodes', CLUSTER_SCOPE, {}, toDiskNode).catch(ignoreForbidden);
}
