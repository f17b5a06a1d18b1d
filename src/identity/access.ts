// Finds out whether pullers can be made in a namespace.

import type { Cluster } from '../cluster/cluster.ts';
import { ApiError } from '../cluster/errors.ts';
import type { RunContext } from '../context.ts';

export type Access = 'allowed' | 'forbidden' | 'missing' | 'terminating';

/** An empty DaemonSet is refused as invalid only once the permission and the namespace have been checked. */
export async function accessTo(ctx: RunContext, cluster: Cluster, namespace: string): Promise<Access> {
  try {
    await cluster.dryRunCreate(ctx, 'daemonsets', namespace, { metadata: { name: 'kube-prepull-dry-run' } });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.isForbidden) return 'forbidden';
    if (error.isNamespaceMissing) return error.status === 404 ? 'missing' : 'terminating';
  }
  return 'allowed';
}
