// Turns a status into each node's entry in the report.

import { compareStrings, groupBy, unique } from '../collections.ts';
import type { Image } from '../plan/plan.ts';
import type { Exemption, GroupStatus, NodePullStatus } from './node-status.ts';
import { missingImages, type NodeState } from './state.ts';

export interface NodeResult {
  readonly name: string;
  readonly state: NodePullStatus['kind'];
  readonly reason: string | null;
  /** From its first pod's release to its last image. */
  readonly seconds: number | null;
  /** The references that it is known to lack. */
  readonly missing: readonly string[];
  /** Those that it has not shown, and may hold all the same. */
  readonly unknown: readonly string[];
  /** Only in mode status. Null if no known label names it. */
  readonly pool?: string | null;
  /** Only in mode status, where `unknown` has any. */
  readonly whyUnknown?: string;
  /** On an excused node that no later run could warm. */
  readonly exempt?: Exemption;
}

/** Whether a later run still has to warm the node. */
export function isOwed({ state, exempt }: NodeResult): boolean {
  return state !== 'ready' && !exempt;
}

const WORST_FIRST: readonly NodePullStatus['kind'][] = ['failed', 'pending', 'excused', 'ready'];

function reasonOf(status: NodePullStatus): string | null {
  if (status.kind === 'ready') return null;
  return status.kind === 'failed' ? (status.errors[0]?.detail ?? null) : status.reason;
}

/** A pod's status lags, so only a failed pull shows that an image is missing. */
function unshownImages(node: NodeState): Pick<NodeResult, 'missing' | 'unknown'> {
  const unshown = unique([...node.groups].flatMap((group) => missingImages(node, group.images)));
  const isMissing = (image: Image) => node.errors.has(image) && !image.mayBeStale;
  return {
    missing: unshown.filter(isMissing).map(({ ref }) => ref),
    unknown: unshown.filter((image) => !isMissing(image)).map(({ ref }) => ref),
  };
}

/** Each node once, as it stands in the worst of its groups. */
export function nodeResults(groups: readonly GroupStatus[]): NodeResult[] {
  const all = groups.flatMap(({ nodes }) => [...nodes]);
  return [...groupBy(all, ([node]) => node)]
    .map(([node, statuses]) => {
      const [[, worst]] = statuses.sort(([, a], [, b]) => WORST_FIRST.indexOf(a.kind) - WORST_FIRST.indexOf(b.kind));
      const taken = node.startedAt === undefined ? 0 : Math.max(0, Math.max(...node.readyAt.values()) - node.startedAt);
      const seconds = worst.kind === 'ready' ? Number(taken.toFixed(1)) : null;
      const exemption = worst.kind === 'excused' && worst.exempt ? { exempt: worst.exempt } : {};
      return {
        name: node.name,
        state: worst.kind,
        reason: reasonOf(worst),
        seconds,
        ...unshownImages(node),
        ...exemption,
      };
    })
    .sort((a, b) => compareStrings(a.name, b.name));
}
