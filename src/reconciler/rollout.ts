// Decides which nodes may start to pull, under `seed-nodes` and `max-parallel-nodes`.
import { getOrAdd, groupBy } from '../collections.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import { type Share, shareOf } from '../share.ts';
import { failuresOf } from '../status/attempts.ts';
import type { PullStatus } from '../status/compute.ts';
import { counts, type Verdict, worstByNode } from '../status/conditions.ts';
import type { NodeView, Observed } from '../status/views.ts';

export interface RolloutOptions {
  readonly seedNodes: Share | undefined;
  readonly maxParallelNodes: Share;
}

/**
 * With any policy, pods start behind a scheduling gate. Each policy in turn narrows the nodes that are waiting, and the
 * pods of those that are left are released. `pulling` are the nodes that hold a place.
 */
export type RolloutPolicy = (
  waiting: readonly NodeView[],
  pulling: ReadonlySet<NodeView>,
  status: PullStatus,
) => NodeView[];

/** Of the nodes of one architecture that count for one image: all, those that hold it, and those that pull it. */
type Cohort = Record<'nodes' | 'holding' | 'seeding', number>;

/** How long the controller may take to give a node its next pod. */
const NEXT_POD_SECONDS = 5;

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

function inWaves(limit: Share): RolloutPolicy {
  return (waiting, pulling, { verdicts }) => {
    let places = shareOf(limit, worstByNode(verdicts).length) - pulling.size;
    return waiting.filter((node) => pulling.has(node) || places-- > 0);
  };
}

/** A few nodes pull each image first, and fill a cache or mirror for the rest. Nodes of one architecture share layers. */
function seedsFirst(seedNodes: Share): RolloutPolicy {
  return (waiting, pulling, { verdicts }) => {
    const cohorts = new Map<string, Cohort>();
    const lacking = new Map<NodeView, Cohort[]>();
    const counted = verdicts.filter((one) => counts(one) && one.state !== 'excused');
    for (const [node, own] of groupBy(counted, ({ node }) => node)) {
      const missing = new Set(own.flatMap(({ missing }) => missing.map(({ ref }) => ref)));
      for (const ref of new Set(own.flatMap(({ puller }) => puller.puller.images.map(({ ref }) => ref)))) {
        const key = `${node.info?.labels[ARCH_LABEL]} ${ref}`;
        const cohort = getOrAdd(cohorts, key, () => ({ nodes: 0, holding: 0, seeding: 0 }));
        cohort.nodes += 1;
        if (!missing.has(ref)) cohort.holding += 1;
        else if (pulling.has(node)) cohort.seeding += 1;
        else getOrAdd(lacking, node, () => []).push(cohort);
      }
    }
    return waiting.filter((node) => {
      const unseeded = lacking.get(node)?.filter(({ nodes, holding }) => holding < shareOf(seedNodes, nodes)) ?? [];
      if (unseeded.some(({ nodes, holding, seeding }) => holding + seeding >= shareOf(seedNodes, nodes))) return false;
      for (const cohort of unseeded) cohort.seeding += 1;
      return true;
    });
  };
}

export function rolloutPolicies({ seedNodes, maxParallelNodes }: RolloutOptions): RolloutPolicy[] {
  const isLimited = maxParallelNodes.kind === 'count' || maxParallelNodes.amount < 100;
  return [...(seedNodes ? [seedsFirst(seedNodes)] : []), ...(isLimited ? [inWaves(maxParallelNodes)] : [])];
}
