// Computes the status of a whole pull from what has been observed.
import { groupBy } from '../collections.ts';
import type { Problem } from '../errors.ts';
import { formatCount, formatDuration } from '../format.ts';
import { describeNodes } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { type Share, shareOf } from '../share.ts';
import { classifyRejection, expectsQuota } from './capacity.ts';
import { counts, judge, RULES, type Verdict, worstByNode } from './conditions.ts';
import { failureProblems, inScope, noNodesProblem, unreadyProblem } from './problems.ts';
import { type Observed, type PullerView, pullerViews, tasksOf } from './views.ts';

export interface GroupStatus {
  readonly group: Group;
  readonly verdicts: readonly Verdict[];
}

export interface PullStatus {
  readonly kind: 'pulled' | 'waiting' | 'failed';
  readonly pullers: readonly PullerView[];
  readonly verdicts: readonly Verdict[];
  readonly groups: readonly GroupStatus[];
  /** Empty unless it has failed. */
  readonly problems: readonly Problem[];
}

const ALL: Share = { kind: 'percent', amount: 100 };
const MAX_DELETIONS = 3;
/** How long pods may be missing with no word of why. Without events there will never be one. */
const UNEXPLAINED_SECONDS = { withEvents: 120, without: 12 };

/** When this share of the nodes were ready, or never. */
function reachedAt(verdicts: readonly Verdict[], share: Share): number {
  const nodes = worstByNode(verdicts);
  const ready = nodes.filter(({ state }) => state === 'ready');
  const needed = shareOf(share, nodes.length);
  if (ready.length < needed) return Number.POSITIVE_INFINITY;
  return ready.map(({ node }) => node.past.provenAt).sort((a, b) => a - b)[needed - 1] ?? 0;
}

/**
 * Once `min-ready` of a group and of the run are ready, the rest are excused after `straggler-wait` more. Nodes that join
 * cannot put off a group's time, or a cluster that keeps growing would never be done. A node's wait for its turn does.
 */
function excuseStragglers(groups: readonly GroupStatus[], all: readonly Verdict[], observed: Observed): void {
  const { options, history, snapshot, now } = observed;
  const { minReady, stragglerWait } = options;
  if (now - history.listedAt < stragglerWait) return;
  const floorAt = minReady ? reachedAt(all.filter(counts), minReady) : Number.NEGATIVE_INFINITY;
  const wasThere = ({ node }: Verdict) => node.past.seenAt <= history.listedAt || snapshot.unreadable.has('nodes');
  for (const { verdicts } of groups) {
    const awaited = verdicts.filter(({ state }) => state !== 'excused');
    const groupAt = Math.min(...[awaited, awaited.filter(wasThere)].map((own) => reachedAt(own, minReady ?? ALL)));
    for (const verdict of awaited) {
      if (verdict.state !== 'pending' || verdict.reason === 'Queued') continue;
      if (now - Math.max(floorAt, groupAt, verdict.node.past.queuedAt) < stragglerWait) continue;
      const message = `still not done ${formatDuration(stragglerWait)} after min-ready was reached (${verdict.message})`;
      Object.assign(verdict, { state: 'excused', reason: 'Straggler', message });
    }
  }
}

/** That a permanent puller is gone matters even if its pods have finished. */
function deletionProblem({ puller, spec }: PullerView, observed: Observed): Problem | undefined {
  const deletions = observed.history.deletions.get(puller) ?? 0;
  const { arePermanent } = observed.expectations;
  const { metadata } = observed.snapshot.daemonSets.get(puller) ?? {};
  if (arePermanent ? spec && metadata && !metadata.deletionTimestamp : deletions <= MAX_DELETIONS) return undefined;
  return {
    cause: 'puller-deleted',
    message: `the puller ${puller.name} was deleted${arePermanent ? '' : ` ${deletions} times`}`,
    fix: 'stop what deletes it, such as a pruning GitOps controller, or use another namespace',
  };
}

function rejectionProblem(view: PullerView, verdicts: readonly Verdict[], observed: Observed): Problem | undefined {
  const { history, snapshot, now } = observed;
  if (!view.spec || view.hasAllPods) return undefined;
  const told = history.rejections.get(view.puller);
  const rejection = told && { ...told, ...classifyRejection(told.message) };
  const hasEvents = !snapshot.unreadable.has(view.scope);
  const mayBeQuota = rejection
    ? rejection.reason === 'QuotaExceeded'
    : history.metQuota.has(view.scope.namespace) || !hasEvents;
  if (mayBeQuota && expectsQuota(view, verdicts, observed)) return undefined;
  // A quota's time starts anew with each smaller pod that is asked for.
  if (rejection && now - Math.max(rejection.since, mayBeQuota ? view.askedAt : 0) >= rejection.seconds) {
    const { reason, message: detail, fix } = rejection;
    return { cause: 'pods-rejected', reason, message: "the cluster rejects the puller's pods", detail, fix };
  }
  const quiet = now - Math.max(history.activeAt, view.askedAt);
  if (!view.isObserved || quiet < UNEXPLAINED_SECONDS[hasEvents ? 'withEvents' : 'without']) return undefined;
  return {
    cause: 'pods-rejected',
    reason: 'Unexplained',
    message: `the puller has only ${view.livePods} of its ${formatCount(view.desiredPods, 'pod')}, and no event that can be read says why`,
    fix: 'look for a quota or admission policy, and meet it with pod-overrides; grant list and watch on events to see the reason',
  };
}

/** Whether none of the puller's nodes is pending, and it has no others of which no watch has told yet. */
function isSettled(view: PullerView, verdicts: readonly Verdict[], { snapshot }: Observed): boolean {
  const own = verdicts.filter(({ puller }) => puller === view);
  if (own.some(({ state }) => state === 'pending' || state === 'failed')) return false;
  if (!view.spec) return !snapshot.unreadable.has('nodes');
  const known = new Set(
    own.filter(({ node, keptOutBy }) => !node.past.deleted && !keptOutBy).map(({ node }) => node.name),
  );
  for (const name of snapshot.nodesWithPod(view.puller)) known.add(name);
  for (const name of view.spec.without ?? []) known.delete(name);
  return view.isObserved && known.size >= view.desiredPods;
}

function groupProblem({ group, verdicts }: GroupStatus, { snapshot, options }: Observed): Problem | undefined {
  const nodes = worstByNode(verdicts.filter(counts));
  if (nodes.length === 0) return options.failOnNoNodes ? noNodesProblem(group, snapshot.clusterNodes()) : undefined;
  if (nodes.some(({ state }) => state === 'ready')) return undefined;
  const which = describeNodes(group.placement).replace(/^(?:all )?/, 'the ');
  return unreadyProblem(nodes, `none of ${which} could take the puller, so nothing was pulled there`);
}

function floorProblem(verdicts: readonly Verdict[], { options: { minReady } }: Observed): Problem | undefined {
  if (!minReady) {
    const refused = worstByNode(verdicts.filter(({ reason }) => RULES[reason].verdict === 'refused'));
    return refused[0] && unreadyProblem(refused, refused[0].message);
  }
  const nodes = worstByNode(verdicts.filter(counts));
  const unready = nodes.filter(({ state }) => state !== 'ready');
  const [ready, needed] = [nodes.length - unready.length, shareOf(minReady, nodes.length)];
  if (nodes.length === 0 || ready >= needed) return undefined;
  return unreadyProblem(
    unready,
    `the images are on ${ready} of ${formatCount(nodes.length, 'node')}, and min-ready asks for ${needed}`,
  );
}

/** `pulled` only if each node has shown all of its images or is excused, and each group has a living node that is not. */
export function computeStatus(observed: Observed): PullStatus {
  const pullers = pullerViews(observed);
  const verdicts = Array.from(tasksOf(pullers, observed), (task) => judge(task, observed));
  const byGroup = groupBy(verdicts, ({ puller }) => puller.puller.group);
  const groups = observed.groups.map((group) => ({ group, verdicts: byGroup.get(group) ?? [] }));
  excuseStragglers(groups, verdicts, observed);

  const found = failureProblems(verdicts, observed);
  let isDone = true;
  for (const status of groups) {
    const own = pullers.filter(({ puller }) => puller.group === status.group);
    for (const { puller, hasAllPods } of own) if (hasAllPods) observed.history.rejections.delete(puller);
    const ofPullers = (problemOf: (view: PullerView) => Problem | undefined) =>
      own.flatMap((view) => [problemOf(view) ?? []].flat().map((problem) => inScope(problem, view, observed)));
    const deleted = ofPullers((view) => deletionProblem(view, observed));
    const isGroupDone = own.every((view) => isSettled(view, status.verdicts, observed));
    isDone &&= isGroupDone;
    if (deleted.length > 0) found.push(...deleted);
    else if (isGroupDone) found.push(...[groupProblem(status, observed) ?? []].flat());
    else found.push(...ofPullers((view) => rejectionProblem(view, verdicts, observed)));
  }
  if (isDone && found.length === 0) found.push(...[floorProblem(verdicts, observed) ?? []].flat());
  const problems = [...groupBy(found, ({ message }) => message).values()].map(([first]) => first);
  const kind = isDone ? 'pulled' : 'waiting';
  return { kind: problems.length > 0 ? 'failed' : kind, pullers, verdicts, groups, problems };
}
