// Regroups a plan by who pulls, and tries other identities where a registry or a namespace refuses. A skip never comes here.

import type { Cluster } from '../cluster/cluster.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure, type Problem, returnFailure } from '../errors.ts';
import { formatList } from '../format.ts';
import { matchesNode } from '../plan/match.ts';
import { type Group, groupNeeds, type Plan } from '../plan/plan.ts';
import type { PullOutcome } from '../status/wait.ts';
import { type Choice, chooseIdentities, type IdentityOptions, type Setbacks } from './choose.ts';

/** The same images on the same nodes, in groups that each have one identity. */
function assignIdentities(plan: Plan, choices: readonly Choice[]): Plan {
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

/** Their pods may use what another identity pulled only until Kubernetes 1.35, and only on a node that has it. */
function warnOfDeniedPods(ctx: RunContext, choices: readonly Choice[], { denied = [] }: PullOutcome): void {
  const refused = new Set(denied.map(({ group, image }) => JSON.stringify([group.identity, image.ref])));
  const isRefused = ({ need, likeItsPod }: Choice) =>
    likeItsPod.length > 0 && likeItsPod.every((identity) => refused.has(JSON.stringify([identity, need.ref])));
  for (const [ref, same] of groupBy(choices.filter(isRefused), ({ need }) => need.ref)) {
    const pods = formatList(unique(same.map(({ need }) => need.from)));
    ctx.log.warn(
      `${ref} was pulled with another workload's login, as its registry refuses that of ${pods}; give it a working pull secret`,
    );
  }
}

/** Undefined if no other identity could help. */
function setbacksAfter(last: Setbacks, problems: readonly Problem[], plan: Plan): Setbacks | undefined {
  const images = problems.flatMap(({ cause, image }) => (cause === 'image-denied' && image) || []);
  const denied = images.filter((image) => plan.images.some(({ ref }) => ref === image));
  const isRejected = problems.some(({ cause }) => cause === 'pods-rejected' || cause === 'forbidden');
  if ((images.length === 0 && !isRejected) || denied.some((image) => last.denied.includes(image))) return undefined;
  return {
    denied: [...last.denied, ...denied],
    isRejected: last.isRejected || isRejected,
    isHelperDenied: last.isHelperDenied || images.length > denied.length,
  };
}

/** Gives `pull` the plan with its identities. The outcome is in terms of the plan as it was given. */
export async function pullAsWorkloads(
  ctx: RunContext,
  cluster: Cluster,
  { plan, ...options }: IdentityOptions & { readonly plan: Plan },
  pull: (plan: Plan) => Promise<PullOutcome>,
): Promise<PullOutcome> {
  const keyOf = (some: readonly Choice[]) => JSON.stringify(some.map(({ identities }) => identities));
  const attempt = async (choices: readonly Choice[], last: Setbacks): Promise<PullOutcome> => {
    const outcome = await pull(assignIdentities(plan, choices)).catch(returnFailure);
    const setbacks = ctx.signal.aborted ? undefined : setbacksAfter(last, outcome.problems, plan);
    const next = setbacks && (await chooseIdentities(ctx, cluster, options, setbacks));
    if (next && keyOf(next) !== keyOf(choices)) {
      ctx.log.info(`Trying again with other credentials, as ${outcome.problems[0]?.message}`);
      return attempt(next, setbacks);
    }
    if (outcome instanceof Failure) throw outcome;
    warnOfDeniedPods(ctx, choices, outcome);
    return { ...outcome, groupNodes: nodesOfPlanGroups(plan, outcome) };
  };
  return attempt(await chooseIdentities(ctx, cluster, options), { denied: [] });
}
