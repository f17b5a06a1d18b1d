// Keeps a puller's pods from taking the place of someone else's on a full node.
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { priorityQuotas } from '../cluster/quotas.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import { Failure, type Problem, returnFailure } from '../errors.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import { type PlannedTarget, splitByNamespace } from '../target/plan-target.ts';
import { getPath } from '../yaml/fields.ts';

export interface Priority {
  /** For pullers that were given no class, where the cluster's default could preempt. The best first, less those refused. */
  readonly harmlessClasses: string[];
  /** Why each further pod on a node could preempt one more. */
  readonly risk: string | undefined;
}

const UNPROTECTED = 'more could preempt other pods';

/**
 * Admission takes `preemptionPolicy` from the class and from nowhere else. So a class is borrowed that never preempts,
 * or else the lowest, as no pod preempts its equal. `given` has what the user or a chart gave each namespace's pullers.
 */
export function choosePriority(all: readonly ObjectTypes['priorityclasses'][], given: readonly unknown[]): Priority {
  const classes = all
    .map((one) => ({
      ...one,
      name: metadataName(one),
      value: one.value ?? 0,
      preempts: one.preemptionPolicy !== 'Never',
    }))
    .sort((a, b) => b.value - a.value);
  // A pod without a class has priority 0.
  const usual = classes.find(({ globalDefault }) => globalDefault) ?? { value: 0, preempts: true };
  const lowest = classes.at(-1)?.value ?? 0;
  const harmless = classes.filter(({ preempts, value }) => (preempts ? value === lowest : value <= usual.value));
  const risky = classes.find(
    ({ name, preempts, value }) => given.includes(name) && preempts && value > Math.min(lowest, 0),
  );
  const isAnyWithout = given.length === 0 || given.some((one) => !classes.some(({ name }) => name === one));
  return {
    harmlessClasses: isAnyWithout && usual.preempts && lowest < usual.value ? harmless.map(({ name }) => name) : [],
    risk: risky && `with the PriorityClass ${risky.name}, ${UNPROTECTED}`,
  };
}

export async function readPriority(run: Run, cluster: ClusterReader, target: PlannedTarget): Promise<Priority> {
  const classes = await cluster.list(run, 'priorityclasses', CLUSTER_SCOPE, {}, (one) => one).catch(ignoreForbidden);
  if (!classes) {
    run.log.info(
      'On a full node a puller may preempt pods of a lower priority, as it is not allowed to list priorityclasses',
    );
    return { harmlessClasses: [], risk: UNPROTECTED };
  }
  const overridden = getPath(run.settings['pod-overrides'], 'spec', 'priorityClassName');
  if (overridden !== undefined) return { ...choosePriority(classes, [overridden]), harmlessClasses: [] };
  const ofCharts = splitByNamespace(target).map(({ defaults }) => defaults?.priorityClass);
  const priority = choosePriority(classes, ofCharts);
  if (priority.harmlessClasses[0]) {
    run.log.info(`Using the PriorityClass ${priority.harmlessClasses[0]}, so that no pod is preempted`);
  }
  return priority;
}

/** A policy speaks of priority when it refuses a class. A quota gives only its own name. */
async function refusesClass(run: Run, cluster: ClusterReader, target: PlannedTarget, problems: readonly Problem[]) {
  const details = problems.flatMap(({ cause, detail }) => (cause === 'pods-rejected' && detail) || []).join('\n');
  if (/priority ?class/i.test(details)) return true;
  if (!details.includes('exceeded quota')) return false;
  const quotas = await Promise.all(
    splitByNamespace(target).map(({ namespace }) => priorityQuotas(run, cluster, namespace)),
  );
  return quotas.flat().some((name) => details.includes(`exceeded quota: ${name},`));
}

/** Makes an attempt with each harmless class until the cluster admits one. With none admitted, the pull fails. */
export async function withHarmlessClass(
  run: Run,
  cluster: ClusterReader,
  target: PlannedTarget,
  { harmlessClasses }: Priority,
  attempt: (harmlessClass: string | undefined) => Promise<PullOutcome>,
): Promise<PullOutcome> {
  for (;;) {
    const [name, next] = harmlessClasses;
    const outcome = await attempt(name).catch(returnFailure);
    if (!name || run.signal.aborted || !(await refusesClass(run, cluster, target, outcome.problems))) {
      if (outcome instanceof Failure) throw outcome;
      return outcome;
    }
    const refusal = `the cluster refuses pods of the PriorityClass ${name}`;
    if (!next) {
      throw new Failure({
        cause: 'pods-rejected',
        message: `${refusal}, which the puller borrows so as to preempt no pod`,
        detail: outcome.problems.flatMap(({ detail }) => detail ?? [])[0] ?? '',
        fix: "allow it that class, or one of value 0 with preemptionPolicy: Never; or let it preempt, with spec: {priorityClassName: ''} in pod-overrides",
      });
    }
    harmlessClasses.shift();
    run.log.info(`Trying the PriorityClass ${next}, as ${refusal}`);
  }
}
