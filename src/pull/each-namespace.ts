// Does a pull's work in each of its namespaces, and makes one outcome of theirs.

import type { Cluster } from '../cluster/cluster.ts';
import { listNodes, type NodeInfo } from '../cluster/nodes.ts';
import { compareStrings, groupBy, unique } from '../collections.ts';
import { formatCount } from '../format.ts';
import { matchesNode } from '../plan/match.ts';
import type { Run } from '../run/run.ts';
import { isOwed, type NodeResult } from '../status/results.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { explainByDeletion } from './deleted-namespace.ts';

export interface PartOutcome {
  readonly outcome: PullOutcome;
}

/** Each namespace's share of a plan whose groups have identities. */
export function splitByNamespace(whole: PlannedTarget): PlannedTarget[] {
  return [whole, ...whole.guests].flatMap(({ namespace, id, defaults }) => {
    const groups = whole.plan.groups.filter(({ identity }) => identity?.namespace === namespace);
    const plan = { ...whole.plan, groups, images: unique(groups.flatMap(({ images }) => images)) };
    return groups.length > 0 ? [{ ...whole, namespace, id, defaults, location: { ...whole.location, id }, plan }] : [];
  });
}

function mergeResults(results: readonly [NodeResult, ...NodeResult[]]): NodeResult {
  const worst =
    results.find(({ state }) => state === 'failed') ??
    results.find(({ state }) => state === 'pending') ??
    results.find(isOwed) ??
    results.find(({ state }) => state === 'excused');
  const seconds = results.reduce((sum, result) => sum + (result.seconds ?? 0), 0);
  return {
    ...(worst ?? { ...results[0], seconds: Number(seconds.toFixed(1)) }),
    missing: unique(results.flatMap(({ missing }) => missing)),
    unknown: unique(results.flatMap(({ unknown }) => unknown)),
  };
}

/** A node that joined or went between two namespaces' turns is ready in one's outcome, and absent from the other's. */
function withMissedParts(result: NodeResult, done: readonly PartOutcome[], node: NodeInfo | undefined): NodeResult {
  if (result.state !== 'ready') return result;
  if (!node) return { ...result, state: 'excused', reason: 'it was deleted', seconds: null, exempt: 'gone' };
  const missed = done
    .filter(({ outcome }) => !outcome.nodes.some(({ name }) => name === node.name))
    .flatMap(({ outcome }) => [...outcome.groupNodes.keys()].filter(({ placement }) => matchesNode(placement, node)));
  if (missed.length === 0) return result;
  const unknown = unique(missed.flatMap(({ images }) => images.map(({ ref }) => ref)));
  return { ...result, state: 'excused', reason: "it joined after another namespace's pull", seconds: null, unknown };
}

/** `nodes` are the cluster's after the last pull, if they are known. */
export function mergeOutcomes(done: readonly PartOutcome[], nodes: readonly NodeInfo[] | undefined): PullOutcome {
  const outcomes = done.map(({ outcome }) => outcome);
  const groupNodes = new Map(outcomes.flatMap((outcome) => [...outcome.groupNodes]));
  const byName = new Map(nodes?.map((node) => [node.name, node]));
  const results = [
    ...groupBy(
      outcomes.flatMap((outcome) => outcome.nodes),
      ({ name }) => name,
    ).values(),
  ]
    .map(mergeResults)
    .map((result) => (nodes ? withMissedParts(result, done, byName.get(result.name)) : result));
  return {
    problems: outcomes.flatMap(({ problems }) => problems),
    nodes: results.sort((a, b) => compareStrings(a.name, b.name)),
    groupNodes,
    clusterNodes: nodes ?? outcomes.at(-1)?.clusterNodes,
    reasons: new Set(outcomes.flatMap(({ reasons = [] }) => [...reasons])),
    disks: new Map(
      outcomes
        .toReversed()
        .flatMap(({ disks = [] }) => [...disks])
        .sort(([, a], [, b]) => Number(a.isHeld) - Number(b.isHeld)),
    ),
    timings: new Map(outcomes.flatMap(({ timings = new Map() }) => [...timings])),
  };
}

function unfinished(outcome: PullOutcome, left: number): PullOutcome {
  const reason = `the images of ${formatCount(left, 'more namespace')} were not pulled`;
  const nodes = outcome.nodes.map((node) =>
    node.state === 'ready' ? { ...node, state: 'pending' as const, reason, seconds: null } : node,
  );
  return { ...outcome, nodes };
}

/** In turn, so that the check of the disks and `max-parallel-nodes` hold for the whole run. The first failure ends it. */
export async function inEachNamespace(
  run: Run,
  cluster: Cluster,
  whole: PlannedTarget,
  work: (target: PlannedTarget) => Promise<PullOutcome>,
): Promise<PullOutcome> {
  const parts = splitByNamespace(whole);
  const done: PartOutcome[] = [];
  for (const part of parts) {
    const { namespace, plan } = part;
    const isNamed = parts.length > 1 || namespace !== whole.namespace;
    if (isNamed) run.log.info(`From namespace ${namespace}: ${formatCount(plan.images.length, 'image')}`);
    const outcome = await explainByDeletion(run, cluster, namespace, await work(part));
    const where = (message: string) => (isNamed ? `${message} (the puller in namespace ${namespace})` : message);
    const problems = outcome.problems.map((problem) => ({ ...problem, message: where(problem.message) }));
    done.push({ outcome: { ...outcome, problems } });
    if (problems.length === 0) continue;
    const merged = mergeOutcomes(done, undefined);
    return done.length < parts.length ? unfinished(merged, parts.length - done.length) : merged;
  }
  return mergeOutcomes(done, parts.length > 1 ? await listNodes(run, cluster) : undefined);
}
