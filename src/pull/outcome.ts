// Turns the outcome of a pull into report fields, warnings or a failure.
import type { NodeInfo } from '../cluster/nodes.ts';
import { groupBy } from '../collections.ts';
import { Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import type { Group } from '../plan/plan.ts';
import type { RecordLookup } from '../record/read.ts';
import { reportGroups } from '../report/groups.ts';
import { slownessOf } from '../report/slowness.ts';
import type { Run } from '../run/run.ts';
import { noNodesProblem } from '../status/problems.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

export function checkGroupsHaveNodes(
  run: Run,
  groupNodes: ReadonlyMap<Group, readonly string[]>,
  nodes: readonly NodeInfo[] = [],
): void {
  const empty = [...groupNodes].filter(([, names]) => names.length === 0);
  const problems = empty.map(([group]) => noNodesProblem(group, nodes));
  if (problems.length > 0 && run.settings['on-no-nodes'] === 'fail') throw new Failure(...problems);
  for (const { message, detail } of problems) run.log.warn(detail ? `${message}; ${detail}` : message);
}

/** Puts an outcome in the report, names whatever was left out, and throws if it failed. */
export function reportOutcome(
  run: Run,
  { plan, resolver }: PlannedTarget,
  { problems, nodes, groupNodes, clusterNodes, timings }: PullOutcome,
  lookup?: RecordLookup,
): void {
  const sizes = resolver.layers.knownSizes();
  const slowness = slownessOf(timings ?? new Map(), run.settings['seed-nodes'] !== undefined);
  run.updateReport({ nodes, slowness, groups: reportGroups(plan, { lookup, groupNodes, sizes, timings }) });
  if (problems.length > 0) throw new Failure(...problems);
  checkGroupsHaveNodes(run, groupNodes, clusterNodes);
  const excused = nodes.filter(({ state }) => state === 'excused');
  for (const [reason, same] of [...groupBy(excused, ({ reason }) => reason)].slice(0, 10)) {
    const names = same.map(({ name }) => name);
    run.log.warn(`excused ${formatList(names, 10)}: ${reason}`);
  }
}
