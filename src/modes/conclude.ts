import type { Outcome } from '../awaiter/awaiter.ts';
import { noNodesProblem } from '../awaiter/verdict.ts';
import { groupBy } from '../base/data.ts';
import { Failure } from '../base/problem.ts';
import { some } from '../base/text.ts';
import type { Group, Plan } from '../plan/plan.ts';
import type { Stored } from '../record/read.ts';
import { describeGroups } from './prepare.ts';
import type { Run } from './run.ts';

export function checkMembers(run: Run, members: ReadonlyMap<Group, readonly string[]>): void {
  const problems = [...members].filter(([, names]) => names.length === 0).map(([group]) => noNodesProblem(group));
  if (problems.length > 0 && run.settings['on-no-nodes'] === 'fail') throw new Failure(...problems);
  for (const { message } of problems) run.log.warn(message);
}

/** Puts an outcome in the report, names whatever was left out, and throws if it failed. */
export function conclude(run: Run, plan: Plan, { problems, nodes, members }: Outcome, stored?: Stored): void {
  run.note({ nodes, groups: describeGroups(plan, { stored, members }) });
  if (problems.length > 0) throw new Failure(...problems);
  checkMembers(run, members);
  const excused = [
    ...groupBy(
      nodes.filter(({ state }) => state === 'excused'),
      ({ reason }) => reason,
    ),
  ];
  for (const [reason, same] of excused.slice(0, 10))
    run.log.warn(
      `excused ${some(
        same.map(({ name }) => name),
        10,
      )}: ${reason}`,
    );
}
