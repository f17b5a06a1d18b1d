// Deletes a run's objects.

import pMap from 'p-map';
import { waitUntil } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { hasQuota } from '../cluster/quotas.ts';
import { metadataName, type ObjectTypes, type Resource } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { type RunRef, runLabels, secretCopyName, toLabelSelector } from '../puller/names.ts';

const POD_WAIT_SECONDS = 3;

export async function deleteByName(
  ctx: RunContext,
  cluster: Cluster,
  resource: Resource,
  namespace: string,
  names: Iterable<string>,
  options?: object,
): Promise<void> {
  await pMap(names, (name) => cluster.delete(ctx, resource, namespace, name, options), { concurrency: 16 });
}

export async function deleteByLabel(
  ctx: RunContext,
  cluster: Cluster,
  resource: 'daemonsets' | 'jobs',
  namespace: string,
  labelSelector: string,
): Promise<void> {
  const names = await cluster.list(ctx, resource, namespace, { labelSelector }, metadataName);
  await deleteByName(ctx, cluster, resource, namespace, names);
}

/**
 * A pod on a dead node, or in the middle of a long pull, stays Terminating for as long as that lasts. Those that
 * outstay a short wait are deleted without their kubelet's word. They hold nothing, so that is safe.
 */
export async function forceDeleteLingeringPods(
  ctx: RunContext,
  cluster: Cluster,
  namespace: string,
  labelSelector: string,
): Promise<void> {
  // One page tells whether any are left, and with very many pods it is all that the wait can afford.
  const firstPage = async (): Promise<ObjectTypes['pods'][]> =>
    (await cluster.pages(ctx, 'pods', namespace, { labelSelector }).next()).value?.items ?? [];
  const pods = await waitUntil(ctx, firstPage, {
    isDone: (left) => left.length === 0,
    pause: 0.25,
    seconds: POD_WAIT_SECONDS,
  });
  if (pods.length === 0) return;
  const terminating = pods.filter((pod) => pod.metadata?.deletionTimestamp).map(metadataName);
  const pending = await cluster.list(
    ctx,
    'pods',
    namespace,
    { labelSelector, fieldSelector: 'status.phase=Pending' },
    metadataName,
  );
  await deleteByName(ctx, cluster, 'pods', namespace, new Set([...terminating, ...pending]), { gracePeriodSeconds: 0 });
}

/**
 * Deletes one run's objects. After a pull that every node finished, its pods can be left to end by themselves, unless
 * they hold a quota that the deploy is about to need.
 */
export async function cleanUp(ctx: RunContext, cluster: Cluster, runRef: RunRef, allFinished: boolean): Promise<void> {
  const { namespace, prefix } = runRef;
  const selector = toLabelSelector(runLabels(runRef));
  const copies = Array.from({ length: runRef.copies }, (_, index) => secretCopyName(prefix, index));
  // Each is tried whatever becomes of the others. What we may not delete, we may not have created, or its owner takes.
  const results = await Promise.allSettled([
    deleteByLabel(ctx, cluster, 'daemonsets', namespace, selector),
    cluster.delete(ctx, 'jobs', namespace, prefix).catch(ignoreForbidden),
    ...copies.map((name) => cluster.delete(ctx, 'secrets', namespace, name).catch(ignoreForbidden)),
  ]);
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  if (allFinished) {
    const isUnderQuota = await hasQuota(ctx, cluster, namespace);
    if (isUnderQuota === false) return;
    if (isUnderQuota === undefined)
      ctx.log.info('Waiting for the pods to go, as it is not allowed to list resourcequotas');
  }
  await forceDeleteLingeringPods(ctx, cluster, namespace, selector).catch(ignoreForbidden);
}
