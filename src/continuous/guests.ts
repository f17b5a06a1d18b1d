// Finds the other namespaces in which an id has pullers, whether or not today's sources name them.

import { CLUSTER_SCOPE, type Cluster, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden, isForbidden } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import { guestId } from '../puller/names.ts';
import { deletePullers, listPullers, type PullerOwner } from '../reconciler/owned-pullers.ts';
import type { Run } from '../run/run.ts';
import type { Target } from '../target/target.ts';

/** `known` are the namespaces to go by where DaemonSets may not be listed in the whole cluster. */
export async function findGuests(
  run: Run,
  cluster: ClusterReader,
  home: PullerOwner,
  known: readonly string[],
): Promise<PullerOwner[]> {
  const id = guestId(home.id, home.namespace);
  const found = await listPullers(run, cluster, { namespace: CLUSTER_SCOPE, id }).catch(ignoreForbidden);
  if (!found && run.settings['workload-namespaces']) {
    run.log.warn(
      'not allowed to list daemonsets in the cluster, so pullers in namespaces that the sources do not name are not found',
    );
  }
  const namespaces = found?.flatMap(({ metadata }) => metadata?.namespace ?? []) ?? known;
  return unique(namespaces)
    .sort()
    .map((namespace) => ({ namespace, id }));
}

/** Deletes the id's pullers in every namespace but those that are `used`. */
export async function deleteUnusedPullers(
  run: Run,
  cluster: Cluster,
  target: Target,
  used: readonly string[],
): Promise<void> {
  const guests = await findGuests(
    run,
    cluster,
    target,
    target.guests.map(({ namespace }) => namespace),
  );
  for (const owner of [target, ...guests].filter(({ namespace }) => !used.includes(namespace))) {
    await deletePullers(run, cluster, owner).catch((error) => {
      if (!isForbidden(error)) throw error;
      run.log.warn(`${error.message}, so a puller that is no longer needed may stay there`);
    });
  }
}
