// The latest nodes, pods and DaemonSets of a pull, trimmed. Each is replaced when it changes, and removed when it goes.
import { type ListedImageMatcher, type NodeInfo, toNodeInfo } from '../cluster/nodes.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { compact } from '../collections.ts';
import { matchesNode } from '../plan/match.ts';
import type { Group } from '../plan/plan.ts';
import type { Puller } from '../puller/pullers.ts';
import { isYoungAt } from './kept-out.ts';
import type { Pod } from './pods.ts';

/** A pull's pullers in one namespace. A group's may lie in several. */
export interface Scope {
  readonly namespace: string;
  readonly pullers: readonly Puller[];
  readonly daemonSetSelector: string;
  readonly podSelector: string;
}

export interface Node {
  readonly info: NodeInfo;
  readonly isYoung: boolean;
  readonly groups: readonly Group[];
  /** For each resolved image that its status lists under several digests, those digests. */
  readonly digestAliases: readonly (readonly string[])[];
}

export class Snapshot {
  readonly nodes = new Map<string, Node>();
  /** By node. */
  readonly pods = new Map<string, readonly Pod[]>();
  readonly daemonSets = new Map<Puller, ObjectTypes['daemonsets']>();
  /** What may not be read: the nodes, or a scope's events. */
  readonly unreadable = new Set<'nodes' | Scope>();

  replacePod(node: string, before: Pod | undefined, after: Pod | undefined): void {
    const others = this.pods.get(node)?.filter((pod) => pod !== before) ?? [];
    this.pods.set(node, others.concat(after ?? []));
  }

  /** The node of each of the puller's pods that is not terminating. */
  *nodesWithPod(puller: Puller): Generator<string> {
    for (const own of this.pods.values()) {
      for (const pod of own) if (pod.puller === puller && pod.state !== 'terminating') yield pod.node;
    }
  }

  clusterNodes(): NodeInfo[] {
    return [...this.nodes.values()].map(({ info }) => info);
  }
}

/** `date` is the time of day, in milliseconds since 1970. */
export function nodeReader(groups: readonly Group[], matchListedImages: ListedImageMatcher | undefined) {
  const resolved = new Set(groups.flatMap(({ images }) => images.flatMap(({ digest }) => digest ?? [])));
  return (object: ObjectTypes['nodes'], date: number): Node => {
    const info = toNodeInfo(object, matchListedImages);
    const own = groups.filter(({ placement }) => matchesNode(placement, info));
    const digestAliases = (resolved.size > 0 ? (object.status?.images ?? []) : [])
      .map(({ names }) => (names ?? []).flatMap((name) => name.split('@')[1] ?? []))
      .filter((digests) => digests.length > 1 && digests.some((digest) => resolved.has(digest)));
    return {
      info,
      isYoung: isYoungAt(info, date),
      groups: own.length === groups.length ? groups : compact(own),
      digestAliases: compact(digestAliases),
    };
  };
}
