// Keeps a pull's pods as finished ones. Those take no slot and no resources, and a kubelet does not delete their images.
import pMap from 'p-map';
import { waitUntil } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ApiError, ignoreForbidden, ignoreStatus } from '../cluster/errors.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { formatCount, formatDuration, formatList } from '../format.ts';
import type { Image } from '../plan/plan.ts';
import { containerName, RUN_LABEL, runLabels, toLabelSelector } from '../puller/names.ts';
import { ownerJob, type RunObjectOptions } from '../puller/run-objects.ts';
import { deleteByLabel, deleteByName } from '../reconciler/clean-up.ts';
import type { Hold } from './choose.ts';

/** What held pods and their Job have in place of a run id. */
const HOLD_RUN = 'hold';
/** These count what has finished too. */
const COUNTING_QUOTAS = ['count/pods', 'count/jobs.batch'];
const FINISH_SECONDS = 10;
const WRITES = { concurrency: 16 };

function listPods(ctx: RunContext, cluster: Cluster, namespace: string, labels: Record<string, string>) {
  const toPod = ({ metadata, spec, status }: ObjectTypes['pods']) => ({
    name: metadata?.name ?? '',
    node: spec?.nodeName ?? '',
    isFinished: status?.phase === 'Failed' || status?.phase === 'Succeeded',
    containers: spec?.containers.map(({ name }) => name) ?? [],
  });
  return cluster.list(ctx, 'pods', namespace, { labelSelector: toLabelSelector(labels) }, toPod);
}

/** Hands the pods to a Job that deletes them in the end, and lets them finish. */
async function keepPods(
  ctx: RunContext,
  cluster: Cluster,
  objects: RunObjectOptions,
  pods: readonly string[],
  seconds: number,
): Promise<void> {
  const { runRef } = objects;
  const { namespace } = runRef;
  const job = ownerJob({ ...objects, runRef: { ...runRef, run: HOLD_RUN, prefix: holdName(objects) } }, seconds);
  const name = metadataName(job);
  const owner =
    (await cluster.create(ctx, 'jobs', namespace, job)) ?? (await cluster.get(ctx, 'jobs', namespace, name));
  const patchAll = (patch: object) =>
    pMap(
      pods,
      (pod) => cluster.patch(ctx, 'pods', namespace, pod, patch, 'strategic-merge').catch(ignoreStatus(404)),
      WRITES,
    );
  // With a second owner a pod outlives its DaemonSet, which would replace it if it finished earlier.
  await patchAll({
    metadata: { ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: owner?.metadata?.uid }] },
  });
  await deleteByLabel(ctx, cluster, 'daemonsets', namespace, toLabelSelector(runLabels(runRef)));
  await patchAll({ metadata: { labels: { [RUN_LABEL]: HOLD_RUN } }, spec: { activeDeadlineSeconds: 1 } });
}

function holdName({ runRef }: RunObjectOptions): string {
  return `${runRef.prefix}-${HOLD_RUN}`;
}

/** Ends a hold early. */
export function releaseHold(ctx: RunContext, cluster: Cluster, objects: RunObjectOptions): Promise<void> {
  return cluster.delete(ctx, 'jobs', objects.runRef.namespace, holdName(objects)).catch(ignoreForbidden);
}

/** Call it before the clean-up, with all of the plan's images. Returns whether any pod is kept. */
export async function holdImages(
  ctx: RunContext,
  cluster: Cluster,
  objects: RunObjectOptions,
  images: readonly Image[],
  { nodes, seconds, reason }: Hold,
): Promise<boolean> {
  const { runRef, recorded } = objects;
  const { namespace } = runRef;
  const fresh = images.filter((image) => !recorded.has(image)).map(containerName);
  if (nodes.length === 0 || fresh.length === 0) return false;
  const giveUp = (why: string) => {
    ctx.log.warn(`the new images are not held, and a kubelet may delete them before they are used: ${why}`);
    return false;
  };
  try {
    const listHeld = () => listPods(ctx, cluster, namespace, runLabels({ ...runRef, run: HOLD_RUN }));
    const [own, earlier, quotas] = await Promise.all([
      listPods(ctx, cluster, namespace, runLabels(runRef)),
      listHeld(),
      cluster
        .list(ctx, 'resourcequotas', namespace, {}, ({ spec }) => Object.keys(spec?.hard ?? {}))
        .catch(ignoreForbidden),
    ]);
    const counting = quotas?.flat().find((key) => COUNTING_QUOTAS.includes(key));
    if (counting) return giveUp(`that would use up ${counting} of the quota in namespace ${namespace}`);
    const pods = own.filter(
      ({ node, containers }) => nodes.includes(node) && containers.some((one) => fresh.includes(one)),
    );
    if (pods.length === 0) return false;

    // Long holds would otherwise pile up versions that no kubelet can delete.
    const planned = images.map(containerName);
    const outdated = earlier.filter(({ containers }) => !containers.some((one) => planned.includes(one)));
    await deleteByName(
      ctx,
      cluster,
      'pods',
      namespace,
      outdated.map(({ name }) => name),
    );
    await keepPods(
      ctx,
      cluster,
      objects,
      pods.map(({ name }) => name),
      seconds,
    );
    const where = formatList(unique(pods.map(({ node }) => node)).sort());
    const how = `${formatCount(pods.length, 'finished pod')} for ${formatDuration(seconds)}`;
    ctx.log.info(`Holding the new images on ${where} with ${how}${reason ? `, as ${reason}` : ''}`);

    // Until they have finished, they count against a quota that the deploy is about to need.
    const isDone = (held: readonly { isFinished: boolean }[]) => held.every(({ isFinished }) => isFinished);
    if (quotas?.length !== 0) await waitUntil(ctx, listHeld, { isDone, pause: 0.25, seconds: FINISH_SECONDS });
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    await releaseHold(ctx, cluster, objects);
    return giveUp(error.message);
  }
}
