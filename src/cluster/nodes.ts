import type { Candidate } from '../plan/match.ts';
import type { Cluster } from './cluster.ts';
import { unlessForbidden } from './errors.ts';
import type { Objects } from './kinds.ts';

/** The little of a Node that matters here. */
export interface Node extends Candidate {
  readonly uid: string;
  readonly isReady: boolean;
  readonly hasDiskPressure: boolean;
  /** Those of the sought images that its status lists. */
  readonly holds: readonly string[];
}

/** Picks from the names of each image in a node's status. */
export type Holdings = (images: readonly (readonly string[])[]) => readonly string[];

export function toNode({ metadata, spec, status }: Objects['nodes'], holdings?: Holdings): Node {
  const is = (type: string) => status?.conditions?.some((one) => one.type === type && one.status === 'True') ?? false;
  const offered = Object.entries(status?.allocatable ?? {}).filter(
    ([name, amount]) => name.includes('/') && amount !== '0',
  );
  return {
    name: metadata?.name ?? '',
    uid: metadata?.uid ?? '',
    labels: metadata?.labels ?? {},
    taints: spec?.taints ?? [],
    resources: offered.map(([name]) => name),
    isReady: is('Ready'),
    hasDiskPressure: is('DiskPressure'),
    holds: holdings?.((status?.images ?? []).map((image) => image.names ?? [])) ?? [],
  };
}

/** Undefined if nodes may not be read. */
export function listNodes(cluster: Cluster, holdings?: Holdings): Promise<Node[] | undefined> {
  return cluster.list('nodes', {}, (node) => toNode(node, holdings)).catch(unlessForbidden);
}
