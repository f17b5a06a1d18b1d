// Finds the other namespaces in which an id has pullers, whether or not today's sources name them.

import pMap from 'p-map';
import { CLUSTER_SCOPE, type Cluster, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden, isForbidden } from '../cluster/errors.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import { guestId } from '../puller/names.ts';
import { deletePullers, listPullers, type PullerOwner } from '../reconciler/owned-pullers.ts';
import type { Run } from '../run/run.ts';
import type { Target } from '../target/target.ts';

/** `known` gives the namespaces to go by where DaemonSets may not be listed in the whole cluster. */
export async function findGuests(
  run: Run,
  cluster: ClusterReader,
  home: PullerOwner,
  known: () => Promise<readonly string[]>,
): Promise<PullerOwner[]> {
  const id = guestId(home.id, home.namespace);
  const found = await listPullers(run, cluster, { namespace: CLUSTER_SCOPE, id }).catch(ignoreForbidden);
  if (!found && run.settings['workload-namespaces']) {
    run.log.warn(
      'not allowed to list daemonsets in the cluster, so pullers in namespaces that the sources do not name are not found',
    );
  }
  const namespaces = found?.flatMap(({ metadata }) => metadata?.namespace ?? []) ?? (await known());
  return unique(namespaces)
    .sort()
    .map((namespace) => ({ namespace, id }));
}

export interface Installed {
  readonly owner: PullerOwner;
  readonly daemonSets: readonly ObjectTypes['daemonsets'][];
}

/** The id's pullers in each namespace that has any. */
export async function findInstalled(run: Run, cluster: ClusterReader, target: Target): Promise<Installed[]> {
  const known = async () => target.guests.map(({ namespace }) => namespace);
  const owners = [target, ...(await findGuests(run, cluster, target, known))];
  const read = async (owner: PullerOwner) => {
    const daemonSets = await listPullers(run, cluster, owner).catch(ignoreForbidden);
    return daemonSets?.length ? [{ owner, daemonSets }] : [];
  };
  return (await pMap(owners, read, { concurrency: 8 })).flat();
}

export async function deleteUnusedPullers(run: Run, cluster: Cluster, unused: readonly PullerOwner[]): Promise<void> {
  for (const owner of unused) {
    await deletePullers(run, cluster, owner).catch((error) => {
      if (!isForbidden(error)) throw error;
      run.log.warn(`${error.message}, so a puller that is no longer needed may stay there`);
    });
  }
}
