// Decides whether `pods-per-node: auto` spreads the new images over several pods a node.
import type { ClusterReader } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { hasQuota } from '../cluster/quotas.ts';
import { matchesNode } from '../plan/match.ts';
import type { Group, Image } from '../plan/plan.ts';
import { autoPodCounts } from '../puller/pod-count.ts';
import type { Run } from '../run/run.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { getPath } from '../yaml/fields.ts';
import { preemptionRisk } from './preemption.ts';

async function quotaRisk(run: Run, cluster: ClusterReader, namespace: string): Promise<string | undefined> {
  const isLimited = await hasQuota(run, cluster, namespace);
  if (isLimited === undefined) return 'this account is not allowed to list resourcequotas, and more could meet one';
  return isLimited ? 'the namespace has a ResourceQuota' : undefined;
}

/** Each group's pods a node. Undefined for one each: where more would gain nothing, be refused or do harm. */
export async function choosePodCounts(
  run: Run,
  cluster: ClusterReader,
  { plan, namespace, defaults }: PlannedTarget,
  isNew: (image: Image) => boolean,
  nodes: readonly NodeInfo[] | undefined,
): Promise<Map<Group, number> | undefined> {
  const counts = autoPodCounts(plan, isNew, nodes);
  const spread = [...counts].filter(([, count]) => count > 1).map(([group]) => group);
  if (spread.length === 0) return undefined;

  const crowded = nodes?.filter((node) => spread.some(({ placement }) => matchesNode(placement, node)));
  const className = getPath(run.settings['pod-overrides'], 'spec', 'priorityClassName') ?? defaults?.priorityClass;
  const risks = await Promise.all([
    quotaRisk(run, cluster, namespace),
    preemptionRisk(run, cluster, className, crowded && new Set(crowded.map(({ name }) => name))),
  ]);
  const risk = risks.find(Boolean);
  if (!risk) return counts;
  run.log.info(`Using one pod a node: ${risk}`);
  return undefined;
}
