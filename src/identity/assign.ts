// Regroups a plan by who pulls, and tries other identities for the images that a registry denies. A skip never comes here.

import type { Cluster } from '../cluster/cluster.ts';
import { groupBy, unique } from '../collections.ts';
import { formatList } from '../format.ts';
import { matchesNode } from '../plan/match.ts';
import { type Group, groupNeeds, type Plan } from '../plan/plan.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { type Choice, chooseIdentities } from './choose.ts';

/** The same images on the same nodes, in groups that each have one identity. */
export function assignIdentities(plan: Plan, choices: readonly Choice[]): Plan {
  const images = new Map(plan.images.map((image) => [image.ref, image]));
  const pairs = choices.flatMap(({ need, identities }) => identities.map((identity) => ({ need, identity })));
  const groups = [...groupBy(pairs, ({ identity }) => JSON.stringify(identity))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, same]) => {
      const needs = same.map(({ need }) => need);
      return groupNeeds(needs, images).map((group) => ({ ...group, identity: same[0].identity }));
    });
  return { ...plan, groups };
}

/** A node belongs to a group of the plan if the pullers brought it all of that group's images. */
function nodesOfPlanGroups(plan: Plan, { groupNodes, clusterNodes }: PullOutcome): Map<Group, string[]> {
  const nodesWith = new Map<string, Set<string>>();
  for (const [{ images }, names] of groupNodes) {
    for (const { ref } of images) nodesWith.set(ref, new Set([...(nodesWith.get(ref) ?? []), ...names]));
  }
  const known = new Map(clusterNodes?.map((node) => [node.name, node]));
  const members = ({ placement, images }: Group) =>
    [...(nodesWith.get(images[0]?.ref ?? '') ?? [])].sort().filter((name) => {
      const node = known.get(name);
      return images.every(({ ref }) => nodesWith.get(ref)?.has(name)) && (!node || matchesNode(placement, node));
    });
  return new Map(plan.groups.map((group) => [group, members(group)]));
}

/** Gives `pull` the plan with its identities. The outcome is in terms of the target's own plan. */
export async function pullAsWorkloads(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  pull: (target: PlannedTarget) => Promise<PullOutcome>,
): Promise<PullOutcome> {
  const assign = async (denied?: ReadonlySet<string>) =>
    assignIdentities(target.plan, await chooseIdentities(run, cluster, target, denied));
  const first = await assign();
  let outcome = await pull({ ...target, plan: first });

  const denied = unique(outcome.problems.flatMap(({ cause, image }) => (cause === 'image-denied' && image) || []));
  const second = denied.length > 0 ? await assign(new Set(denied)) : first;
  if (JSON.stringify(second.groups) !== JSON.stringify(first.groups)) {
    run.log.info(`Trying ${formatList(denied)} again, with other credentials`);
    outcome = await pull({ ...target, plan: second });
  }
  return { ...outcome, groupNodes: nodesOfPlanGroups(target.plan, outcome) };
}
