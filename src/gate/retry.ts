// Works out which nodes an unchanged plan is still owed to. It is pure.
import type { ListedImageMatcher, NodeInfo } from '../cluster/nodes.ts';
import { unique } from '../collections.ts';
import { formatCount, formatList } from '../format.ts';
import { fingerprint } from '../plan/checksum.ts';
import { matchesNode } from '../plan/match.ts';
import { describeNodes } from '../plan/placement.ts';
import type { Group, Plan } from '../plan/plan.ts';
import type { PullRecord } from '../record/record.ts';

export interface RetryDecision {
  readonly pull: boolean;
  readonly reason: string;
  /** The record to store in place of one whose owed nodes are all gone. */
  readonly completed?: PullRecord;
  readonly warning?: string | undefined;
}

export function groupFingerprint({ placement }: Group): string {
  return fingerprint({ ...placement, offeredBy: undefined });
}

function refsOf(groups: readonly Group[]): string[] {
  return unique(groups.flatMap(({ images }) => images.map(({ ref }) => ref))).sort();
}

/** It fits no other machine of the same name, nor this one once its labels give it other images. */
export function warmNodeFingerprint({ uid }: Pick<NodeInfo, 'uid'>, groups: readonly Group[]): string {
  return fingerprint(uid, refsOf(groups));
}

/** Takes the record as proof for the nodes that it holds as warm, so that pullers go only to the others. */
export function recordedImageMatcher(plan: Plan, { warmNodes }: PullRecord): ListedImageMatcher {
  const warm = new Set(warmNodes);
  return (_, node) => {
    const groups = plan.groups.filter(({ placement }) => matchesNode(placement, node));
    return warm.has(warmNodeFingerprint(node, groups)) ? refsOf(groups) : [];
  };
}

/** `nodes` is undefined if they cannot be read. */
export function decideRetry(plan: Plan, record: PullRecord, nodes: readonly NodeInfo[] | undefined): RetryDecision {
  const { owedNodes = [], emptyGroups = [], ...rest } = record;
  if (!nodes) {
    const before = record.complete ? 'a group matched no node last time' : 'the last pull left out some nodes';
    return { pull: true, reason: `${before}, and nodes may not be listed` };
  }
  const staying = nodes.filter((node) => !node.isLeaving);
  const owed = staying.map(({ name }) => name).filter((name) => owedNodes.includes(name));
  if (owed.length > 0) return { pull: true, reason: `the last pull left out ${formatList(owed)}` };

  if (!emptyGroups.every((one) => plan.groups.some((group) => groupFingerprint(group) === one))) {
    return { pull: true, reason: 'a group matched no node last time, and its placement has changed' };
  }
  const empty = plan.groups.filter((group) => emptyGroups.includes(groupFingerprint(group)));
  const filled = empty.find(({ placement }) => staying.some((node) => node.isReady && matchesNode(placement, node)));
  if (filled) {
    return {
      pull: true,
      reason: `there were no ${describeNodes(filled.placement).replace(/^all /, '')}, and now there are`,
    };
  }
  // A pull would fail for a group with no node that can take it, and the record still remembers the group.
  const notReady = staying.filter((node) => empty.some(({ placement }) => matchesNode(placement, node)));
  const warning =
    notReady.length > 0
      ? `not pulled to ${formatList(notReady.map(({ name }) => name))}: new, and NotReady; the next run looks again`
      : undefined;
  if (record.complete) {
    return {
      pull: false,
      warning,
      reason: `nothing changed since the last pull, with no node yet for ${formatCount(empty.length, 'group')}`,
    };
  }
  return {
    pull: false,
    warning,
    reason: 'nothing changed since the last pull, and the nodes that it left out are gone',
    completed: { ...rest, complete: true, ...(empty.length > 0 ? { emptyGroups } : { warmNodes: undefined }) },
  };
}
