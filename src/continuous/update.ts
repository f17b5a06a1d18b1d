// Applies continuous pullers, and puts back those that were there.

import pMap from 'p-map';
import type { Cluster } from '../cluster/cluster.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { continuousLabels, PIN_ANNOTATION } from '../puller/continuous.ts';
import { type PullerDependencies, secretCopyObjects } from '../puller/dependencies.ts';
import { diskReportOf } from '../puller/disk-guard.ts';
import { CONTINUOUS_RUN, namePrefix, toLabelSelector } from '../puller/names.ts';
import { deleteByName } from '../reconciler/clean-up.ts';
import { copiedSecretNames, type PullerOwner } from '../reconciler/owned-pullers.ts';

type DaemonSet = ObjectTypes['daemonsets'];

const WRITES = { concurrency: 8 };

/** An id's continuous pullers as they were, and as they are to be. */
export interface ContinuousUpdate {
  readonly owner: PullerOwner;
  readonly before: readonly DaemonSet[];
  readonly after: readonly DaemonSet[];
}

/** A pod that is backing off would show yesterday's error for minutes after its cause was mended. */
async function restartFailingPods(ctx: RunContext, cluster: Cluster, { namespace, id }: PullerOwner): Promise<void> {
  const nameIfFailing = (pod: ObjectTypes['pods']) => {
    const reasons = (pod.status?.containerStatuses ?? []).map(({ state }) => state?.waiting?.reason);
    const isFailing =
      reasons.includes('ImagePullBackOff') || reasons.includes('ErrImagePull') || diskReportOf(pod)?.isHeld;
    return isFailing ? [metadataName(pod)] : [];
  };
  const selectors = { labelSelector: toLabelSelector(continuousLabels(id)), fieldSelector: 'status.phase=Pending' };
  const failing = await cluster.list(ctx, 'pods', namespace, selectors, nameIfFailing);
  await deleteByName(ctx, cluster, 'pods', namespace, failing.flat());
}

function onlyIn(names: readonly string[], others: readonly string[]): string[] {
  return names.filter((name) => !others.includes(name));
}

async function replaceDaemonSets(ctx: RunContext, cluster: Cluster, update: ContinuousUpdate): Promise<void> {
  const { owner, before, after } = update;
  await pMap(after, (daemonSet) => cluster.apply(ctx, 'daemonsets', owner.namespace, daemonSet), WRITES);
  const obsolete = onlyIn(before.map(metadataName), after.map(metadataName));
  await deleteByName(ctx, cluster, 'daemonsets', owner.namespace, obsolete);
}

/** Makes the id's continuous pullers these and no others. Applying what is there already changes nothing. */
export async function applyUpdate(
  ctx: RunContext,
  cluster: Cluster,
  update: ContinuousUpdate,
  dependencies: PullerDependencies,
): Promise<void> {
  const { owner, after } = update;
  const used = copiedSecretNames(owner, after);
  const metadata = { labels: continuousLabels(owner.id) };
  const copies = secretCopyObjects(dependencies, namePrefix(owner.id, CONTINUOUS_RUN), metadata).filter((copy) =>
    used.includes(metadataName(copy)),
  );
  await pMap(copies, (copy) => cluster.apply(ctx, 'secrets', owner.namespace, copy), WRITES);
  await replaceDaemonSets(ctx, cluster, update);
  await restartFailingPods(ctx, cluster, owner);
}

/** Deletes the pull secrets that only the old pullers named, and that no later run could find. */
export async function finishUpdate(ctx: RunContext, cluster: Cluster, update: ContinuousUpdate): Promise<void> {
  const { owner, before, after } = update;
  const obsolete = onlyIn(copiedSecretNames(owner, before), copiedSecretNames(owner, after));
  await deleteByName(ctx, cluster, 'secrets', owner.namespace, obsolete);
}

function asApplied({ metadata, spec }: DaemonSet): DaemonSet {
  const pin = metadata?.annotations?.[PIN_ANNOTATION];
  const annotations = pin === undefined ? undefined : { [PIN_ANNOTATION]: pin };
  return { metadata: { name: metadata?.name, labels: metadata?.labels, annotations }, spec };
}

/** Puts the old pullers back, and takes away those that are new, however far the update had come. */
export async function revertUpdate(ctx: RunContext, cluster: Cluster, update: ContinuousUpdate): Promise<void> {
  const reverse = { owner: update.owner, before: update.after, after: update.before.map(asApplied) };
  // The secrets first: they were written first, and the DaemonSets may be what we cannot write.
  await finishUpdate(ctx, cluster, reverse);
  await replaceDaemonSets(ctx, cluster, reverse);
}
