// The record step: stores what a successful pull proved.

import type { Cluster } from '../cluster/cluster.ts';
import { ApiError } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import { messageOf } from '../errors.ts';
import { groupFingerprint, warmNodeFingerprint } from '../gate/retry.ts';
import { repositoryName } from '../plan/reference.ts';
import type { RecordLocation } from '../record/location.ts';
import { isNew, layerEntry, type PullRecord, recordedLayers, withinBounds } from '../record/record.ts';
import { voidRecords, writeRecord } from '../record/write.ts';
import { layerKey } from '../registry/layers.ts';
import { withGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { isOwed } from '../status/results.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

const LARGE_LAYER_BYTES = 1e6;

/** Goes by the nodes as the pull saw them, since another machine may have taken a name by now. */
function warmNodesOf(outcome: PullOutcome): string[] | undefined {
  const ready = new Set(outcome.nodes.filter(({ state }) => state === 'ready').map(({ name }) => name));
  const members = [...outcome.groupNodes].map(([group, names]) => ({ group, names: new Set(names) }));
  const groupsOf = (name: string) => members.filter(({ names }) => names.has(name)).map(({ group }) => group);
  return outcome.clusterNodes
    ?.filter(({ name }) => ready.has(name))
    .map((node) => warmNodeFingerprint(node, groupsOf(node.name)));
}

/** Its images may have been pulled from elsewhere, and then its namespace need not exist yet. */
async function writeChartKey(run: Run, cluster: Cluster, hub: RecordLocation, record: PullRecord): Promise<void> {
  const isWritten = await writeRecord(run, cluster, hub, { ...record, chartChecksum: hub.chartKey ?? null }).catch(
    (error) => {
      if (error instanceof ApiError && error.isNamespaceMissing) return false;
      throw error;
    },
  );
  if (isWritten) return;
  run.log.warn(
    `the chart's checksum was not recorded for the hub in namespace ${hub.namespace}, as it does not exist yet; its hook will run once`,
  );
}

export async function storeRecord(
  run: Run,
  cluster: Cluster,
  { location, otherHubs }: PlannedTarget,
  record: PullRecord,
): Promise<void> {
  run.log.phase('Record');
  await Promise.all(otherHubs.map((hub) => writeChartKey(run, cluster, hub, record)));
  if (await writeRecord(run, cluster, location, record)) {
    const remark = record.complete ? '' : ', as incomplete';
    run.log.info(`Recorded ${record.checksum.slice(0, 12)} in ConfigMap ${location.configMap}${remark}`);
  } else {
    run.log.warn(
      `nothing was recorded, as the ConfigMap ${location.configMap} is a chart's and does not exist yet; the next run pulls again`,
    );
  }
}

/** The largest first. An image that was not looked up this time keeps those of the last record. */
function largeLayers({ plan, resolver }: PlannedTarget, last: PullRecord | undefined): string[] {
  const entries = plan.images.flatMap((image) => {
    const { ref, reference } = image;
    const name = reference.digest ? `${repositoryName(reference)}@${reference.digest}` : ref;
    const found = resolver.layers.all(ref).map((layer) => ({ key: layerKey(layer), bytes: layer.bytes }));
    const kept = isNew(image, last) ? [] : recordedLayers(last, name).map((key) => ({ key, bytes: LARGE_LAYER_BYTES }));
    return (found.length > 0 ? found : kept).map(({ key, bytes }) => ({ entry: layerEntry(name, key), bytes }));
  });
  return entries
    .filter(({ bytes }) => bytes >= LARGE_LAYER_BYTES)
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ entry }) => entry);
}

/** A kubelet that is short of space deletes unused images, whoever pulled them. */
export async function forgetPulls(run: Run, cluster: Cluster, { location, otherHubs }: PlannedTarget): Promise<void> {
  try {
    await withGrace(run, run.settings['api-wait'], async (ctx) => {
      const voided = await Promise.all([location, ...otherHubs].map((one) => voidRecords(ctx, cluster, one)));
      if (voided.includes(true))
        run.log.info('The next run will not skip, as a kubelet may have deleted images to make room');
    });
  } catch (error) {
    run.log.warn(
      `a kubelet may have deleted images, and a record may still stand (${messageOf(error)}); run once with gate off`,
    );
  }
}

export async function recordPull(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  outcome: PullOutcome,
  last: PullRecord | undefined,
): Promise<void> {
  const { plan, written, location, otherHubs } = target;
  const images = (written ?? plan).images.map((image) => image.fingerprint);
  const elsewhere = otherHubs.map(({ namespace }) => namespace).filter((namespace) => namespace !== location.namespace);
  const owed = outcome.nodes.filter(isOwed).map(({ name }) => name);
  const empty = plan.groups.filter((group) => !outcome.groupNodes.get(group)?.length);
  const record: PullRecord = {
    format: 1,
    checksum: plan.checksum,
    complete: owed.length === 0,
    chartChecksum: location.chartKey ?? null,
    images,
    admitted: written && plan.images.map((image) => image.fingerprint).filter((one) => !images.includes(one)),
    emptyGroups: empty.length > 0 ? unique(empty.map(groupFingerprint)) : undefined,
    owedNodes: owed.length > 0 ? owed : undefined,
    warmNodes: owed.length + empty.length > 0 ? warmNodesOf(outcome) : undefined,
    hubNamespaces: elsewhere.length > 0 ? unique(elsewhere) : undefined,
    layers: largeLayers(target, last),
  };
  await storeRecord(run, cluster, target, withinBounds(record));
}
