// Works out what a whole run adds to each node's disk, and from that each puller's guard. It is pure.
import { unique } from '../collections.ts';
import { covers, matchesNode } from '../plan/match.ts';
import type { Placement } from '../plan/placement.ts';
import type { Image, Plan } from '../plan/plan.ts';
import type { DiskGuard, SpaceNeed } from '../puller/disk-guard.ts';
import { distinctLayers, type LayerIndex, layerKey } from '../registry/layers.ts';
import { type DiskNode, USUAL_ARCHITECTURE } from './nodes.ts';

/** What a run knows before it pulls. */
export interface Survey {
  readonly plan: Plan;
  readonly layers: Pick<LayerIndex, 'of' | 'bytes' | 'unpackedBytes'>;
  /** The images of the last pull. */
  readonly recorded: ReadonlySet<Image>;
  /** Undefined if they may not be read. */
  readonly nodes: readonly DiskNode[] | undefined;
  /** By node, the needs that a closer look has found since. */
  readonly corrected: Map<string, SpaceNeed>;
}

/** A file takes whole blocks on a disk, and less in a layer. */
const BLOCK_OVERHEAD = 1.1;
/** A guard costs a second. A disk that so little would tip over is as good as past its threshold. */
const TINY_SHARE = 0.001;
const TINY_BYTES_ON_UNKNOWN_DISK = 32e6;
/** Each pod carries the names. */
const MAX_NAMED_NODES = 100;

/** Each distinct layer that is not `held`, once unpacked and once as its download, which containerd keeps. */
export function spaceFor(
  layers: Survey['layers'],
  images: readonly Image[],
  architecture: string,
  held: ReadonlySet<string> = new Set(),
): SpaceNeed {
  const all = images.map(({ ref }) => layers.of(ref, architecture));
  const lacking = distinctLayers(all.flatMap((own) => own ?? [])).filter((layer) => !held.has(layerKey(layer)));
  const bytes = lacking.reduce((sum, layer) => sum + layer.bytes + layers.unpackedBytes(layer) * BLOCK_OVERHEAD, 0);
  return { bytes: Math.ceil(bytes), hasUnknown: all.includes(undefined) };
}

/** An image of the last pull counts as there if the node's list has no place for it. */
export function lackingOn({ layers, recorded }: Survey, { unlisted, cutAt, architecture }: DiskNode): Image[] {
  const isCutOff = ({ ref }: Image) => cutAt !== undefined && (layers.bytes(ref, architecture) ?? 0) <= cutAt;
  return unlisted.filter((image) => !(recorded.has(image) && isCutOff(image)));
}

export function needOf(survey: Survey, node: DiskNode): SpaceNeed {
  return spaceFor(survey.layers, lackingOn(survey, node), node.architecture);
}

export function isTiny({ bytes, hasUnknown }: SpaceNeed, { capacity }: DiskNode): boolean {
  return !hasUnknown && bytes <= (capacity ? capacity * TINY_SHARE : TINY_BYTES_ON_UNKNOWN_DISK);
}

/** What a node that joins a pool needs: the images of every group that is sure to reach it, or reaches all its peers. */
function needOfNewNode({ plan, layers, nodes, recorded }: Survey, pool: Placement, peers: DiskNode[]): SpaceNeed {
  const reaches = (other: Placement) =>
    covers(other, pool) || (peers.length > 0 && peers.every(({ info }) => matchesNode(other, info)));
  const images = unique(plan.groups.filter(({ placement }) => reaches(placement)).flatMap((group) => group.images));
  // Where nodes cannot be read, this is every node's need, and most of them are not new.
  const lacking = images.filter((image) => nodes || !recorded.has(image));
  return spaceFor(layers, lacking, (peers[0] ?? nodes?.[0])?.architecture ?? USUAL_ARCHITECTURE);
}

/** Undefined where the pull is tiny for every node, unless the puller `stays` for nodes that come later. */
export function guardFor(survey: Survey, placement: Placement, stays: boolean): DiskGuard | undefined {
  const peers = survey.nodes?.filter(({ info }) => matchesNode(placement, info)) ?? [];
  const needs = peers.map((node) => ({ node, own: needOf(survey, node) }));
  if (!stays && needs.length > 0 && needs.every(({ node, own }) => isTiny(own, node))) return undefined;
  const need = needOfNewNode(survey, placement, peers);
  const named = needs
    .filter(({ own }) => own.bytes !== need.bytes || own.hasUnknown !== need.hasUnknown)
    .sort((a, b) => b.own.bytes - a.own.bytes)
    .slice(0, MAX_NAMED_NODES)
    .map(({ node, own }) => [node.info.name, own] as const);
  return { need, byNode: new Map([...named, ...survey.corrected]) };
}
