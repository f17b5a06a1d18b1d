// Reads what nodes say of their disks and of the images on them.

import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { type ListedImageMatcher, type NodeInfo, toNodeInfo } from '../cluster/nodes.ts';
import { amountOf } from '../cluster/quantity.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { compact, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { matchesNode } from '../plan/match.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { Image, Plan } from '../plan/plan.ts';
import { listedImageMatcher } from '../status/presence.ts';

/** A node, with what bears on the room for a pull. */
export interface DiskNode {
  readonly info: NodeInfo;
  readonly architecture: string;
  /** Undefined where the kubelet does not account for its disk. */
  readonly capacity: number | undefined;
  /** Its planned images that its status does not list. */
  readonly unlisted: readonly Image[];
  /** If its list is full, the size of the smallest entry. It may hold any image up to that size. */
  readonly cutAt: number | undefined;
  /** The names of each image in its status, if they were asked for. */
  readonly listed: readonly (readonly string[])[];
}

export interface DiskNodeOptions {
  readonly matchListedImages?: ListedImageMatcher | undefined;
  /** The nodes whose lists of images are kept. */
  readonly withLists?: ReadonlySet<string>;
}

export const USUAL_ARCHITECTURE = 'amd64';
const FULL_LIST = 50;

/** Every node, those that the plan leaves alone included. Undefined if nodes may not be read. */
export function listDiskNodes(
  ctx: RunContext,
  cluster: ClusterReader,
  plan: Plan,
  { matchListedImages = listedImageMatcher(plan), withLists }: DiskNodeOptions = {},
): Promise<DiskNode[] | undefined> {
  const toDiskNode = (node: ObjectTypes['nodes']): DiskNode => {
    const info = toNodeInfo(node, matchListedImages);
    const planned = plan.groups.filter(({ placement }) => matchesNode(placement, info)).flatMap(({ images }) => images);
    const listed = node.status?.images ?? [];
    const unlisted = unique(planned).filter(({ ref }) => !info.listedImages.includes(ref));
    return {
      info,
      architecture: info.labels[ARCH_LABEL] ?? USUAL_ARCHITECTURE,
      capacity: amountOf(node.status?.capacity?.['ephemeral-storage']) || undefined,
      unlisted: unlisted.length === plan.images.length ? plan.images : compact(unlisted),
      cutAt: listed.length >= FULL_LIST ? Math.min(...listed.map(({ sizeBytes = 0 }) => sizeBytes)) : undefined,
      listed: withLists?.has(info.name) ? listed.map(({ names }) => names ?? []) : compact([]),
    };
  };
  return cluster.list(ctx, 'nodes', CLUSTER_SCOPE, {}, toDiskNode).catch(ignoreForbidden);
}
