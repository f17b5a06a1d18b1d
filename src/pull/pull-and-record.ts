// The steps of mode pull after a gate that did not settle it.

import type { Cluster } from '../cluster/cluster.ts';
import { ensureNamespace } from '../cluster/namespaces.ts';
import { unique } from '../collections.ts';
import { type GateResult, nodesByGroup } from '../gate/evaluate.ts';
import { pullAsWorkloads } from '../identity/assign.ts';
import type { ModeResult, Run } from '../run/run.ts';
import { identityOptionsOf } from '../run/stage-options.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { reportOutcome } from './outcome.ts';
import { pullImages } from './pull-images.ts';
import { forgetPulls, recordPull, storeRecord } from './record-pull.ts';

/** With `gate: nodes`, the outcome when every node lists all of its images. */
function alreadyWarm({ plan }: PlannedTarget, { listing }: GateResult): PullOutcome {
  const groupNodes = nodesByGroup(plan, listing?.nodes ?? []);
  const names = unique([...groupNodes.values()].flat());
  return {
    problems: [],
    groupNodes,
    clusterNodes: listing?.nodes,
    nodes: names.map((name) => ({ name, state: 'ready', reason: null, seconds: 0, missing: [], unknown: [] })),
  };
}

async function pullEverywhere(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  { lookup, listing }: Partial<GateResult>,
): Promise<PullOutcome> {
  const record = lookup?.record;
  const knownImages = [...(record?.images ?? []), ...(record?.admitted ?? [])];
  const onHarm = () => forgetPulls(run, cluster, target);
  return pullAsWorkloads(run, cluster, { ...target, ...identityOptionsOf(run.settings) }, (plan) =>
    pullImages(run, cluster, { ...target, plan }, { knownImages, listing, record, onHarm }),
  );
}

/** A node that is excused from one group is not ready, and may have pulled another group's images all the same. */
function hasReachedAnyNode({ nodes, groupNodes }: PullOutcome): boolean {
  const inGroups = new Set([...groupNodes.values()].flat());
  return nodes.some(({ name, exempt }) => inGroups.has(name) && !exempt);
}

export async function pullUnrecorded(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  reason: string,
): Promise<ModeResult> {
  if (run.settings['create-namespace']) await ensureNamespace(run, cluster, target.namespace);
  const outcome = await pullEverywhere(run, cluster, target, {});
  reportOutcome(run, target, outcome);
  return hasReachedAnyNode(outcome) ? { result: 'pulled', reason } : { result: 'skipped', reason: 'no node matches' };
}

export async function pullAndRecord(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  gate: GateResult,
): Promise<ModeResult> {
  const { reason, lookup } = gate;
  if (gate.completed) await storeRecord(run, cluster, target, gate.completed);
  if (!gate.pull && !gate.listing) return { result: 'skipped', reason };

  const isRecorded = !gate.pull && !gate.changed && lookup.record?.complete;
  if (run.settings['create-namespace'] && !isRecorded) await ensureNamespace(run, cluster, target.namespace);
  const outcome = gate.pull ? await pullEverywhere(run, cluster, target, gate) : alreadyWarm(target, gate);
  reportOutcome(run, target, outcome, lookup);
  if (!hasReachedAnyNode(outcome)) {
    return { result: 'skipped', reason: 'no node matches, so nothing was pulled or recorded' };
  }

  if (!isRecorded) await recordPull(run, cluster, target, outcome, lookup.record);
  return { result: gate.pull ? 'pulled' : 'skipped', reason };
}
