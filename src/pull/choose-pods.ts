// Decides whether `pods-per-node: auto` spreads the new images over several pods a node.

import type { ClusterReader } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { hasQuota } from '../cluster/quotas.ts';
import { unique } from '../collections.ts';
import type { Group, Image, Plan } from '../plan/plan.ts';
import { autoPodCounts } from '../puller/pod-count.ts';
import type { Run } from '../run/run.ts';

async function quotaRisk(run: Run, cluster: ClusterReader, namespace: string): Promise<string | undefined> {
  const isLimited = await hasQuota(run, cluster, namespace);
  if (isLimited === undefined) return 'this account is not allowed to list resourcequotas, and more could meet one';
  return isLimited ? 'the namespace has a ResourceQuota' : undefined;
}

/** Each group's pods a node. Undefined for one each: where more would gain nothing, be refused or do harm. */
export async function choosePodCounts(
  run: Run,
  cluster: ClusterReader,
  plan: Plan,
  isNew: (image: Image) => boolean,
  nodes: readonly NodeInfo[] | undefined,
  preemptionRisk: string | undefined,
): Promise<Map<Group, number> | undefined> {
  const counts = autoPodCounts(plan, isNew, nodes);
  if ([...counts.values()].every((count) => count <= 1)) return undefined;

  const spread = [...counts].flatMap(([{ identity }, count]) => (count > 1 && identity ? [identity.namespace] : []));
  const risks = await Promise.all(unique(spread).map((namespace) => quotaRisk(run, cluster, namespace)));
  const risk = risks.find(Boolean) ?? preemptionRisk;
  if (!risk) return counts;
  run.log.info(`Using one pod a node: ${risk}`);
  return undefined;
}
