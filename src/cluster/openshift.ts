// Tells whether the cluster is OpenShift, which chooses the user of each pod.

import type { RunContext } from '../context.ts';
import type { ClusterReader } from './cluster.ts';
import { ignoreStatus } from './errors.ts';

/** Every account may read the list of APIs, while the range of users is on the Namespace, which few may. */
export async function assignsUsers(ctx: RunContext, cluster: ClusterReader): Promise<boolean> {
  const group = cluster.getRaw(ctx, '/apis/security.openshift.io', 'application/json');
  return (await group.catch(ignoreStatus(403, 404))) !== undefined;
}
