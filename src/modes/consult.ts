import type { Cluster } from '../cluster/cluster.ts';
import { type Holdings, listNodes, type Node } from '../cluster/nodes.ts';
import { decide, gateOf } from '../gate/gate.ts';
import { holdingsOf, nodesLacking } from '../gate/holdings.ts';
import { fits } from '../plan/match.ts';
import type { Group, Plan } from '../plan/plan.ts';
import { readStored, type Stored } from '../record/read.ts';
import { describeGroups, type Prepared } from './prepare.ts';
import type { Run } from './run.ts';

export interface Consulted {
  readonly stored: Stored;
  readonly pull: boolean;
  readonly changed: boolean;
  readonly reason: string;
  /** With `gate: nodes`, where nodes can be read. */
  readonly seen: { readonly nodes: readonly Node[]; readonly holdings: Holdings } | undefined;
}

export function membersOf(plan: Plan, nodes: readonly Node[]): Map<Group, string[]> {
  return new Map(
    plan.groups.map((group) => [group, nodes.filter((node) => fits(group.placement, node)).map((node) => node.name)]),
  );
}

/** The gate: one ConfigMap, and with `gate: nodes` the nodes. */
export async function consult(
  run: Run,
  cluster: Cluster,
  { plan, place, hubs, unknown }: Prepared,
): Promise<Consulted> {
  const gate = gateOf(run.settings, hubs, place);
  const holdings = gate === 'nodes' ? holdingsOf(plan) : undefined;
  const [stored, nodes] = await Promise.all([readStored(cluster, place), holdings && listNodes(cluster, holdings)]);
  const { warnings, ...decision } = decide(gate, plan, stored, place, unknown);
  warnings.forEach(run.log.warn);
  run.note({
    changed: decision.changed,
    previousChecksum: stored.record?.checksum ?? null,
    groups: describeGroups(plan, { stored }),
  });
  if (!holdings || !nodes) {
    if (holdings)
      run.log.warn('not allowed to list nodes, so gate nodes cannot tell what they hold, and pulls everything');
    return { ...decision, stored, seen: undefined };
  }
  const pull = nodesLacking(plan, nodes).length > 0;
  return {
    ...decision,
    stored,
    seen: { nodes, holdings },
    pull,
    reason: pull ? decision.reason : 'every node lists all of its images',
  };
}
