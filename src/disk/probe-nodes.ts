// Runs a probe on some nodes, and deletes it again.
import { randomBytes } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import { ApiError } from '../cluster/errors.ts';
import { sortedSet } from '../collections.ts';
import { ANYWHERE } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import { TRIAL_RUN } from '../puller/continuous.ts';
import { namePrefix, runLabels, toLabelSelector } from '../puller/names.ts';
import { resolveDependencies } from '../reconciler/dependencies.ts';
import { PullerWriter } from '../reconciler/writer.ts';
import { cleanUpWithGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { dependencyOptionsOf } from '../run/stage-options.ts';
import { type ProbeAnswer, waitForProbe } from '../status/probe.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import type { DiskNode } from './nodes.ts';

/** A pull whose disks are being looked after. */
export interface DiskScope {
  readonly cluster: Cluster;
  readonly target: PlannedTarget;
  /** All of the cluster's. */
  readonly nodes: readonly DiskNode[];
}

/** Measures the nodes' disks, and asks whether they hold `images`. */
export async function probeNodes(
  run: Run,
  { cluster, target, nodes }: DiskScope,
  chosen: readonly DiskNode[],
  images: readonly Image[] = [],
): Promise<Map<string, ProbeAnswer>> {
  const { settings } = run;
  const { namespace, plan, location } = target;
  const random = randomBytes(4).toString('hex');
  // Mode continuous may have no owner Job. Its next run deletes what a killed trial has left, and so this too.
  const isTrial = settings.mode === 'continuous';
  const runId = isTrial ? `${TRIAL_RUN}-${random}` : random;
  const prefix = namePrefix(location.id, 'disk', random);
  const tolerations = sortedSet(plan.groups.flatMap(({ placement }) => placement.tolerations));
  const identities = plan.groups.flatMap(({ identity }) => identity ?? []);
  // With the pull secrets of all images, as the helper may need any of them.
  const secrets = sortedSet(identities.flatMap((one) => one.secrets));
  const copies = identities.flatMap((one) => one.copies);
  const identity = { namespace, account: undefined, secrets, copies, runtime: undefined };
  const group = { placement: { ...ANYWHERE, tolerations }, images: plan.images, identity };
  const puller = { name: `${prefix}-0`, group, images: plan.images };
  const found = await resolveDependencies(run, cluster, [puller], dependencyOptionsOf(settings, target, prefix));
  const dependencies = { ...found, template: { ...found.template, isProbe: true } };
  const runRef = { namespace, id: location.id, run: runId, prefix, copies: dependencies.secretCopies.length };
  const beforeCreating = () => run.saveRunRef?.(runRef);
  const writer = new PullerWriter(cluster, {
    runRef,
    dependencies,
    recorded: new Set(),
    isGated: false,
    isTrial,
    beforeCreating,
  });
  const names = new Set(chosen.map(({ info }) => info.name));
  const labelSelector = toLabelSelector(runLabels(runRef));
  try {
    const infos = nodes.map(({ info }) => info);
    await writer.create(run, puller, { images, nodes: names }, infos);
    return await waitForProbe(run, cluster, { namespace, labelSelector, nodeCount: names.size });
  } catch (error) {
    // A policy may refuse a probe and yet admit pullers.
    if (error instanceof ApiError && error.status < 500) return new Map();
    throw error;
  } finally {
    const how = { allFinished: true, seconds: settings['api-wait'] };
    if (await cleanUpWithGrace(run, cluster, runRef, how)) run.saveRunRef?.(undefined);
  }
}
