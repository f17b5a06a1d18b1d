// Tells whether a puller's pods could take the place of someone else's on a full node.
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { metadataName } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';

/** Reading more would take longer than further pods are likely to save. */
const MAX_PODS_READ = 5000;

async function findLowerPod(
  ctx: RunContext,
  cluster: ClusterReader,
  priority: number,
  nodes: ReadonlySet<string> | undefined,
): Promise<string | undefined> {
  for await (const { items, metadata } of cluster.pages(ctx, 'pods', CLUSTER_SCOPE, {})) {
    const lower = items?.find(
      ({ spec, status }) =>
        (spec?.priority ?? 0) < priority &&
        spec?.nodeName &&
        (nodes?.has(spec.nodeName) ?? true) &&
        status?.phase !== 'Succeeded' &&
        status?.phase !== 'Failed',
    );
    if (lower) return `more could preempt pods of a lower priority, as on ${lower.spec?.nodeName}`;
    if ((metadata.remainingItemCount ?? 0) > MAX_PODS_READ) return 'more could preempt pods of a lower priority';
  }
  return undefined;
}

/** Why pods of this class may preempt others on these nodes, or undefined if they cannot. */
export async function preemptionRisk(
  ctx: RunContext,
  cluster: ClusterReader,
  className: unknown,
  nodes: ReadonlySet<string> | undefined,
): Promise<string | undefined> {
  const classes = await cluster.list(ctx, 'priorityclasses', CLUSTER_SCOPE, {}, (one) => one).catch(ignoreForbidden);
  if (!classes) return 'this account is not allowed to list priorityclasses, and more could preempt other pods';
  const own = classes.find((one) => metadataName(one) === className) ?? classes.find((one) => one.globalDefault);
  const priority = own?.value ?? 0;
  // A pod without a class has priority 0.
  const outranksSome = priority > 0 || classes.some(({ value = 0 }) => value < priority);
  if (own?.preemptionPolicy === 'Never' || !outranksSome) return undefined;
  return findLowerPod(ctx, cluster, priority, nodes).catch(
    (error) => ignoreForbidden(error) ?? 'more could preempt pods of a lower PriorityClass',
  );
}
