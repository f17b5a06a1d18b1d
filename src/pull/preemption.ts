// Keeps a puller's pods from taking the place of someone else's on a full node.
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import type { Run } from '../run/run.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { getPath } from '../yaml/fields.ts';

export interface Priority {
  /** For pullers that were given no class, where the cluster's default could preempt. */
  readonly harmlessClass?: string | undefined;
  /** Why each further pod on a node could preempt one more. */
  readonly risk: string | undefined;
}

/**
 * Admission takes `preemptionPolicy` from the class and from nowhere else. So a class is borrowed that never preempts,
 * or else the lowest, as no pod preempts its equal. `given` are the classes that the user or a chart gave to pullers.
 */
export function choosePriority(all: readonly ObjectTypes['priorityclasses'][], given: readonly unknown[]): Priority {
  const classes = all
    .map((one) => ({
      ...one,
      name: metadataName(one),
      value: one.value ?? 0,
      preempts: one.preemptionPolicy !== 'Never',
    }))
    .sort((a, b) => a.value - b.value);
  // A pod without a class has priority 0.
  const usual = classes.find(({ globalDefault }) => globalDefault) ?? { value: 0, preempts: true };
  const lowest = classes.find(({ value }) => value < usual.value);
  const polite = classes.findLast(({ preempts, value }) => !preempts && value <= usual.value);
  const floor = Math.min(classes[0]?.value ?? 0, 0);
  const risky = classes.find(({ name, preempts, value }) => given.includes(name) && preempts && value > floor);
  return {
    harmlessClass: lowest && usual.preempts ? (polite ?? lowest).name : undefined,
    risk: risky && `with the PriorityClass ${risky.name}, more could preempt other pods`,
  };
}

export async function readPriority(run: Run, cluster: ClusterReader, target: PlannedTarget): Promise<Priority> {
  const classes = await cluster.list(run, 'priorityclasses', CLUSTER_SCOPE, {}, (one) => one).catch(ignoreForbidden);
  if (!classes) {
    run.log.info(
      'On a full node a puller may preempt pods of a lower priority, as it is not allowed to list priorityclasses',
    );
    return { harmlessClass: undefined, risk: 'more could preempt other pods' };
  }
  const overridden = getPath(run.settings['pod-overrides'], 'spec', 'priorityClassName');
  const ofCharts = [target, ...target.guests].map(({ defaults }) => defaults?.priorityClass);
  const priority = choosePriority(classes, overridden ? [overridden] : ofCharts);
  if (priority.harmlessClass && overridden === undefined && !ofCharts.some(Boolean)) {
    run.log.info(`Using the PriorityClass ${priority.harmlessClass}, so that no pod is preempted`);
  }
  return priority;
}
