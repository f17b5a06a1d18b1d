// The trial of mode continuous: temporary pullers show the images, while the continuous ones stay as they are.

import type { Cluster } from '../cluster/cluster.ts';
import type { ListedImageMatcher } from '../cluster/nodes.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import type { Problem } from '../errors.ts';
import type { Plan } from '../plan/plan.ts';
import { checkUntried } from '../pull/platforms.ts';
import { type PullOptions, pullImages } from '../pull/pull-images.ts';
import { holdsImage } from '../puller/continuous.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

export type Trial =
  | { readonly kind: 'passed' | 'failed'; readonly outcome: PullOutcome }
  /** Somewhere a second pod did not fit, so only the continuous pullers' own can show the images there. */
  | { readonly kind: 'no-room' };

function isForLackOfRoom({ reason }: Problem): boolean {
  return reason === 'NodeFull' || reason === 'QuotaExceeded';
}

/** A running pod says nothing of the node's store or of where a tag points now. A new one has the kubelet check both. */
export async function tryUpdate(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  existing: readonly ObjectTypes['daemonsets'][],
  options: Pick<PullOptions, 'priority' | 'onHarm'>,
): Promise<Trial> {
  const held = target.plan.images.filter((image) => existing.some((daemonSet) => holdsImage(daemonSet, image)));
  const knownImages = held.map(({ fingerprint }) => fingerprint);
  const outcome = await pullImages(run, cluster, target, { ...options, knownImages, isTrial: true });
  const { problems, reasons } = outcome;
  if (!problems.every(isForLackOfRoom)) return { kind: 'failed', outcome };
  if (problems.length === 0 && !reasons?.has('NodeFull')) {
    return { kind: 'passed', outcome };
  }
  const untried = await checkUntried(run, target, { ...outcome, problems: [] });
  if (untried.problems.length > 0) return { kind: 'failed', outcome: untried };
  run.log.info('There is no room for a second puller, so the pods are replaced, and put back if the new ones fail');
  return { kind: 'no-room' };
}

/** A pod that has been running since an earlier run does not make a node ready that the trial could not check. */
export function withTrialResults(outcome: PullOutcome, trial: PullOutcome): PullOutcome {
  const tried = new Map(trial.nodes.map((node) => [node.name, node]));
  const nodes = outcome.nodes.map((node) => (node.state === 'ready' && tried.get(node.name)) || node);
  return { ...outcome, nodes, timings: trial.timings };
}

/** A node lists its images late, and the trial has just shown them. */
export function triedImageMatcher({ images }: Plan, { nodes }: PullOutcome): ListedImageMatcher {
  const ready = new Set(nodes.filter(({ state }) => state === 'ready').map(({ name }) => name));
  const refs = images.map(({ ref }) => ref);
  return (_, { name }) => (ready.has(name) ? refs : []);
}
