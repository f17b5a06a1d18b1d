// Reads from the cluster the RuntimeClasses that pods name and the sources do not define.

import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { formatList } from '../format.ts';
import type { Need } from '../plan/need.ts';
import type { Placement } from '../plan/placement.ts';
import { applyRuntimeClasses, schedulingOf } from '../sources/runtime-class.ts';

/** The names, each with the needs that wait for it. */
export function missingRuntimeClasses(needs: readonly Need[]): Map<string, Need[]> {
  const waiting = needs.filter(({ placement }) => placement.runtimeClass);
  return groupBy(waiting, ({ placement }) => placement.runtimeClass ?? '');
}

/** A string says why it could not be had. */
async function readScheduling(
  ctx: RunContext,
  cluster: ClusterReader | undefined,
  name: string,
): Promise<Placement | string> {
  if (!cluster) return 'no cluster is asked';
  try {
    const found = await cluster.get(ctx, 'runtimeclasses', CLUSTER_SCOPE, name);
    return found ? schedulingOf(name, found) : 'the cluster has none of that name';
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return 'it may not be read in the cluster';
  }
}

export async function addClusterRuntimeClasses(
  ctx: RunContext,
  cluster: ClusterReader | undefined,
  needs: readonly Need[],
): Promise<{ needs: readonly Need[]; warnings: string[] }> {
  const missing = missingRuntimeClasses(needs);
  if (missing.size === 0) return { needs, warnings: [] };
  const found = new Map<string, Placement>();
  const warnings: string[] = [];
  for (const [name, waiting] of missing) {
    const scheduling = await readScheduling(ctx, cluster, name);
    if (typeof scheduling !== 'string') {
      found.set(name, scheduling);
      continue;
    }
    const users = formatList(unique(waiting.map(({ from }) => from)));
    warnings.push(
      `RuntimeClass/${name} is not in the sources, and ${scheduling}, so the nodes of ${users} may be others than planned; ` +
        'add it to manifests, or grant what mode rbac prints',
    );
  }
  return { needs: applyRuntimeClasses(needs, (name) => found.get(name)), warnings };
}
