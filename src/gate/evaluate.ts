// The gate step: reads the record, and the nodes where they decide.
import type { ClusterReader } from '../cluster/cluster.ts';
import { type ListedImageMatcher, listNodes, type NodeInfo } from '../cluster/nodes.ts';
import { matchesNode } from '../plan/match.ts';
import type { Group, Plan } from '../plan/plan.ts';
import type { RecordLocation } from '../record/location.ts';
import { type RecordLookup, readRecord } from '../record/read.ts';
import { dependsOnNodes, type PullRecord } from '../record/record.ts';
import { reportGroups } from '../report/groups.ts';
import type { Run } from '../run/run.ts';
import { startingNodes } from '../status/kept-out.ts';
import { listedImageMatcher, nodesMissingImages, unlessUnderPressure } from '../status/presence.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { checkGateIsUsable, decideGate } from './gate.ts';
import { decideRetry, groupFingerprint, type RetryDecision, recordedImageMatcher } from './retry.ts';

export interface GateResult extends Omit<RetryDecision, 'warning'> {
  readonly lookup: RecordLookup;
  readonly changed: boolean;
  /** The nodes and what they are known to hold: with `gate: nodes`, and for a retry. */
  readonly listing: { readonly nodes: readonly NodeInfo[]; readonly matchListedImages: ListedImageMatcher } | undefined;
}

const STARTING: RetryDecision = { pull: true, reason: 'a new node may be starting up' };

export function nodesByGroup(plan: Plan, nodes: readonly NodeInfo[]): Map<Group, string[]> {
  return new Map(
    plan.groups.map((group) => [
      group,
      nodes.filter((node) => matchesNode(group.placement, node)).map((node) => node.name),
    ]),
  );
}

async function findStaleHub(
  run: Run,
  cluster: ClusterReader,
  hubs: readonly RecordLocation[],
): Promise<RecordLocation | undefined> {
  const lookups = await Promise.all(hubs.map((hub) => readRecord(run, cluster, hub)));
  return hubs.find((hub, index) => hub.chartKey !== lookups[index]?.chartKey);
}

async function evaluateRetry(
  run: Run,
  cluster: ClusterReader,
  plan: Plan,
  record: PullRecord,
): Promise<Omit<GateResult, 'lookup' | 'changed'>> {
  const matchListedImages = unlessUnderPressure(recordedImageMatcher(plan, record));
  const nodes = await listNodes(run, cluster, matchListedImages);
  const retry = decideRetry(plan, record, nodes);
  const wasEmpty = ({ group }: { group: Group }) => record.emptyGroups?.includes(groupFingerprint(group));
  const isFilling = !retry.pull && startingNodes(plan.groups, nodes ?? [], Date.now()).some(wasEmpty);
  const { warning, ...decision } = isFilling ? STARTING : retry;
  if (warning) run.log.warn(warning);
  return { ...decision, listing: decision.pull && nodes ? { nodes, matchListedImages } : undefined };
}

export async function evaluateGate(run: Run, cluster: ClusterReader, target: PlannedTarget): Promise<GateResult> {
  const { location, otherHubs, gate, unresolved } = target;
  checkGateIsUsable(gate, otherHubs[0] ?? location);
  const { plan } = gate === 'nodes' ? await target.admit() : target;
  const matchListedImages = gate === 'nodes' ? unlessUnderPressure(listedImageMatcher(plan)) : undefined;
  const [lookup, staleHub, nodes] = await Promise.all([
    readRecord(run, cluster, location),
    findStaleHub(run, cluster, otherHubs),
    matchListedImages && listNodes(run, cluster, matchListedImages),
  ]);
  const { warnings, ...own } = decideGate(gate, target.plan, lookup, location, unresolved);
  const decision =
    staleHub && !own.changed
      ? {
          pull: true,
          changed: true,
          reason: `the chart's checksum changed for the hub in namespace ${staleHub.namespace}`,
        }
      : own;
  warnings.forEach(run.log.warn);
  run.updateReport({
    changed: decision.changed,
    previousChecksum: lookup.record?.checksum ?? null,
    groups: reportGroups(plan, { lookup }),
  });
  const { record } = lookup;
  if (gate === 'checksum' && !decision.changed && unresolved.length === 0 && record && dependsOnNodes(record)) {
    const pulled = record.admitted ? await target.admit() : target;
    return { ...(await evaluateRetry(run, cluster, pulled.plan, record)), lookup, changed: false };
  }
  if (!matchListedImages || !nodes) {
    if (matchListedImages)
      run.log.warn('not allowed to list nodes, so gate nodes cannot tell what they hold, and pulls everything');
    return { ...decision, lookup, listing: undefined };
  }
  const pull = nodesMissingImages(plan, nodes).length > 0;
  const isStarting = !pull && startingNodes(plan.groups, nodes, Date.now()).length > 0;
  return {
    ...decision,
    lookup,
    listing: { nodes, matchListedImages },
    pull,
    reason: pull ? decision.reason : 'every node lists all of its images',
    ...(isStarting ? STARTING : {}),
  };
}
