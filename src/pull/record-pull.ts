// The record step: stores what a successful pull proved.

import type { Cluster } from '../cluster/cluster.ts';
import { ApiError } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import { groupFingerprint, warmNodeFingerprint } from '../gate/retry.ts';
import type { RecordLocation } from '../record/location.ts';
import { type PullRecord, withinBounds } from '../record/record.ts';
import { writeRecord } from '../record/write.ts';
import type { Run } from '../run/run.ts';
import { isOwed } from '../status/results.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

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

export async function recordPull(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  outcome: PullOutcome,
): Promise<void> {
  const { plan, written, location, otherHubs } = target;
  const images = (written ?? plan).images.map((image) => image.fingerprint);
  const elsewhere = otherHubs.map(({ namespace }) => namespace).filter((namespace) => namespace !== location.namespace);
  const owed = outcome.nodes.filter(isOwed).map(({ name }) => name);
  const empty = plan.groups.filter((group) => !outcome.groupNodes.get(group)?.length);
  const record: PullRecord = {
    format: 1,
    checksum: plan.checksum,
    // An empty group leaves it complete, or the first release would pull, and store a record that forgets the group.
    complete: owed.length === 0,
    chartChecksum: location.chartKey ?? null,
    images,
    admitted: written && plan.images.map((image) => image.fingerprint).filter((one) => !images.includes(one)),
    emptyGroups: empty.length > 0 ? unique(empty.map(groupFingerprint)) : undefined,
    owedNodes: owed.length > 0 ? owed : undefined,
    warmNodes: owed.length + empty.length > 0 ? warmNodesOf(outcome) : undefined,
    hubNamespaces: elsewhere.length > 0 ? unique(elsewhere) : undefined,
  };
  await storeRecord(run, cluster, target, withinBounds(record));
}
