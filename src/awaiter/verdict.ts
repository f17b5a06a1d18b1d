import { groupBy, unique } from '../base/data.ts';
import { imageProblem, type Problem } from '../base/problem.ts';
import { count, some } from '../base/text.ts';
import { describeNodes, describePlacement } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { cureFor, patienceWith } from './diagnose.ts';
import type { Fault, GroupStanding, Rules } from './standing.ts';
import { hasAllPods, isCurrent, lacking, type PullerState, type State } from './state.ts';

export type Verdict =
  { readonly kind: 'pulled' | 'waiting' } | { readonly kind: 'failed'; readonly problems: readonly Problem[] };

const MOST_DELETIONS = 3;
const REPLACED_SECONDS = 30;
/** How long pods may be missing with no word of why. Without events there will never be one. */
const UNEXPLAINED_SECONDS = { withEvents: 120, without: 12 };

export function noNodesProblem({ placement, images }: Group): Problem {
  return {
    cause: 'no-nodes',
    message: `no node matches the placement of ${some(images.map(({ ref }) => ref))}: ${describePlacement(placement)}`,
    fix: 'check the selector and tolerations; for a pool that scales from zero, use mode continuous',
  };
}

function faultProblem({ cause, image, detail }: Fault, nodes: readonly string[], helper: string): Problem {
  if (!image) {
    return {
      cause: 'disk-full',
      nodes,
      message: 'the disk is full or nearly so',
      detail,
      fix: 'free or enlarge the disk, or leave these nodes out with node-selector',
    };
  }
  const fix = 'set helper-image to a static busybox that the nodes can pull, such as a mirror of busybox:musl';
  const subject = image === 'helper' ? { ref: helper, from: ['helper-image'] } : image;
  if (cause === 'helper-failed') {
    const message = `the helper ${helper} could not set up the sleeper`;
    return { cause, image: helper, nodes, message, detail, fix: `${fix}; or adjust pod-overrides` };
  }
  const problem = imageProblem(cause === 'throttled' ? 'registry-unavailable' : cause, subject, nodes, detail);
  return image === 'helper' && cause !== 'disk-full' ? { ...problem, fix } : problem;
}

/** One problem for each image and cause, with all its nodes. */
function faultProblems(faults: readonly (readonly [string, Fault])[], helper: string): Problem[] {
  const keyOf = ([, { cause, image }]: (typeof faults)[number]) =>
    `${cause} ${typeof image === 'object' ? image.ref : image}`;
  return [...groupBy(faults, keyOf).values()].map((same) =>
    faultProblem(same[0][1], unique(same.map(([node]) => node)).sort(), helper),
  );
}

function pullerProblem(state: State, own: PullerState, time: number): Problem | undefined {
  const { puller, refusal, deletions } = own;
  if (deletions > MOST_DELETIONS) {
    const fix = 'stop what deletes it, such as a pruning GitOps controller, or use another namespace';
    return { cause: 'puller-deleted', message: `the puller ${puller.name} was deleted ${deletions} times`, fix };
  }
  if (!own.order || hasAllPods(own)) return undefined;
  // A pod that we replaced holds its part of a quota until it has ended.
  const ending = state.handled.replaced.size > 0 ? REPLACED_SECONDS : 0;
  if (refusal && time - refusal.since >= patienceWith(refusal.message) + ending) {
    return {
      cause: 'pods-rejected',
      message: "the cluster rejects the puller's pods",
      detail: refusal.message,
      fix: cureFor(refusal.message),
    };
  }
  if (!isCurrent(own) || time - state.stirredAt < UNEXPLAINED_SECONDS[state.canReadEvents ? 'withEvents' : 'without'])
    return undefined;
  return {
    cause: 'pods-rejected',
    message: `the puller has only ${own.pods} of its ${count(own.desired, 'pod')}, and no event that can be read says why`,
    fix: 'look for a quota or admission policy, and meet it with pod-overrides; grant list and watch on events to see the reason',
  };
}

/** Whether every node that the group's pullers are for is known, and none of them is still pending. */
function isSettled(state: State, { pullers, nodes }: GroupStanding): boolean {
  const present = [...nodes.keys()].filter((node) => !node.isDeleted).length;
  const isKnown = (own: PullerState) => (own.order ? isCurrent(own) && present >= own.desired : state.canReadNodes);
  return pullers.every(isKnown) && [...nodes.values()].every(({ kind }) => kind === 'ready' || kind === 'excused');
}

function groupProblems(state: State, standing: GroupStanding, rules: Rules, time: number): Problem[] {
  const { group, pullers, nodes } = standing;
  if (!isSettled(state, standing)) return pullers.flatMap((own) => pullerProblem(state, own, time) ?? []);
  if (nodes.size === 0) return rules.failOnNoNodes ? [noNodesProblem(group)] : [];
  const reasons = [...nodes.values()].flatMap((one) => (one.kind === 'excused' ? [one.reason] : []));
  if (reasons.length < nodes.size) return [];
  return [
    {
      cause: 'no-nodes',
      nodes: [...nodes.keys()].map((node) => node.name).sort(),
      message: `none of ${describeNodes(group.placement).replace(/^(?:all )?/, 'the ')} could take the puller, so nothing was pulled there`,
      detail: some(unique(reasons)),
      fix: 'make room on them or mend them, raise pod-scheduling-wait, or give the pods a priorityClassName in pod-overrides',
    },
  ];
}

/** `pulled` only if each node of each group has shown all of its images or is excused, and some node is not. */
export function judge(state: State, groups: readonly GroupStanding[], rules: Rules, time: number): Verdict {
  const faults = groups.flatMap(({ nodes }) =>
    [...nodes].flatMap(([node, one]) =>
      one.kind === 'failed' ? one.faults.map((fault) => [node.name, fault] as const) : [],
    ),
  );
  const ofGroups = groups.flatMap((group) => groupProblems(state, group, rules, time));
  const problems = [
    ...faultProblems(faults, rules.helper),
    ...[...groupBy(ofGroups, (one) => one.message).values()].map(([first]) => first),
  ];
  if (problems.length > 0) return { kind: 'failed', problems };
  return { kind: groups.every((group) => isSettled(state, group)) ? 'pulled' : 'waiting' };
}

/** When the time has run out: the errors that were being waited on, and all that is unfinished. */
export function unfinished(groups: readonly GroupStanding[], timeout: Problem, rules: Rules): Problem[] {
  const pending = groups.flatMap(({ group, nodes }) =>
    [...nodes].flatMap(([node, one]) =>
      one.kind === 'pending' ? [{ node, reason: one.reason, images: lacking(node, group.images) }] : [],
    ),
  );
  const faults = pending.flatMap(({ node, images }) =>
    [...node.errors]
      .filter(([image, { cause }]) => cause !== 'throttled' && (image === 'helper' || images.includes(image)))
      .map(([image, error]) => [node.name, { ...error, image }] as const),
  );
  const refs = unique(pending.flatMap(({ images }) => images.map(({ ref }) => ref)));
  const summary = {
    ...timeout,
    message: `${timeout.message}, still waiting for ${refs.length > 0 ? some(refs, 10) : 'the DaemonSet controller'}`,
    image: refs.length === 1 ? refs[0] : undefined,
    nodes: unique(pending.map(({ node }) => node.name)).sort(),
    detail: some(unique(pending.map(({ reason }) => reason))) || undefined,
    fix: 'raise timeout, or let slow nodes go with min-ready and straggler-wait',
  };
  return [...faultProblems(faults, rules.helper), summary];
}
