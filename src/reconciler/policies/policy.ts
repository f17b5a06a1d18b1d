// What a rollout policy is: a pure rule for which nodes may start to pull. Each is a file here.
import { failuresOf } from '../../status/attempts.ts';
import type { PullStatus } from '../../status/compute.ts';
import { counts, type Verdict } from '../../status/conditions.ts';
import type { NodeView, Observed } from '../../status/views.ts';

/** How long the controller may take to give a node its next pod. */
const NEXT_POD_SECONDS = 5;

/**
 * With any policy, pods start behind a scheduling gate. Each policy in turn narrows the nodes that are waiting, and the
 * pods of those that are left are released.
 */
export interface RolloutPolicy {
  admit(waiting: readonly NodeView[], status: PullStatus, observed: Observed): NodeView[];
}

/**
 * The nodes that hold a place. One keeps it for as long as it pulls. It gives it up when it is excused, when it is still
 * failing `straggler-wait` after its last image, and when its next pod does not come, as gated pods may fill a quota.
 */
export function pullingNodes({ verdicts }: PullStatus, { options, now }: Observed): Set<NodeView> {
  const isPulling = (verdict: Verdict) => {
    const { node, state, reason, pod, past } = verdict;
    if (state !== 'pending' || reason === 'Queued' || !counts(verdict)) return false;
    if (!pod)
      return node.past.hasRun && now - Math.max(node.past.provenAt, node.past.freedAt, past.since) < NEXT_POD_SECONDS;
    if (pod.state === 'gated') return reason === 'Scheduling';
    const progressAt = Math.max(node.past.provenAt, node.past.startedAt ?? now);
    return !failuresOf(verdict).some(([, { lastAt }]) => lastAt - progressAt >= Math.max(options.stragglerWait, 1));
  };
  return new Set(verdicts.filter(isPulling).map(({ node }) => node));
}
