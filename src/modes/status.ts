// Mode status: shows the record, the pullers and what each node holds. It only reads.

import type { ClusterReader } from '../cluster/cluster.ts';
import { unique } from '../collections.ts';
import { listDownloads } from '../downloads/list.ts';
import { formatCount, formatList } from '../format.ts';
import { nodesByGroup } from '../gate/evaluate.ts';
import { decideGate } from '../gate/gate.ts';
import { checkGroupsHaveNodes } from '../pull/outcome.ts';
import { reportGroups } from '../report/groups.ts';
import { warmthLines } from '../report/warmth.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { startingNodes } from '../status/kept-out.ts';
import type { NodeResult } from '../status/results.ts';
import { readWarmth } from '../status/warmth/read-warmth.ts';
import { planTarget } from '../target/plan-target.ts';

/** `warm` takes proof of every image on every node, so what is unknown is cold. */
function resultOf(nodes: readonly NodeResult[]): ModeResult {
  if (nodes.length === 0) return { result: 'cold', reason: 'no node matches' };
  const lacking = nodes.filter(({ missing }) => missing.length > 0).length;
  const unproven = nodes.filter(({ state }) => state !== 'ready').length - lacking;
  const all = formatCount(nodes.length, 'node');
  if (lacking + unproven === 0) return { result: 'warm', reason: `every image is in place on ${all}` };
  if (lacking === 0)
    return {
      result: 'cold',
      reason: `no image is known to be missing, but ${unproven} of ${all} cannot show them all`,
    };
  const more = unproven > 0 ? `, and ${unproven} more cannot show them all` : '';
  return { result: 'cold', reason: `images are missing on ${lacking} of ${all}${more}` };
}

export async function status(run: Run): Promise<ModeResult> {
  const connection = await connectForRun(run);
  const cluster: ClusterReader = connection.cluster;
  const { plan, location, guests, namespaces } = await (
    await planTarget(run, connection.namespace, { cluster })
  ).admit();

  run.log.phase('Status');
  const { lookup, pullers, listed, nodes, recordedAt } = await readWarmth(
    run,
    cluster,
    plan,
    location,
    guests.map(({ namespace }) => namespace),
  );
  const groupNodes = listed && nodesByGroup(plan, listed);
  const record = lookup?.record;
  run.updateReport({
    changed: lookup ? decideGate('checksum', plan, lookup, location, []).changed : null,
    previousChecksum: record?.checksum ?? null,
    record: record ? { checksum: record.checksum, complete: record.complete } : null,
    pullers: pullers ?? null,
    groups: reportGroups(plan, { lookup, groupNodes }),
    nodes,
    downloads: await listDownloads(run, cluster, { plan, namespaces, nodes: listed ?? [], record, recordedAt }),
  });
  if (!listed || !groupNodes) return { result: 'cold', reason: 'the nodes cannot be read', listing: warmthLines };
  checkGroupsHaveNodes(run, groupNodes, listed);
  const starting = unique(startingNodes(plan.groups, listed, Date.now()).map(({ name }) => name));
  if (starting.length > 0) {
    run.log.warn(
      `not counting ${formatList(starting)}: only minutes old, and kept out by what may be a start-up taint, or by devices that are not offered yet`,
    );
  }
  return { ...resultOf(nodes), listing: warmthLines };
}
