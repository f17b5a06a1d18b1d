import { scoped } from '../base/async.ts';
import type { Context } from '../base/log.ts';
import { Failure } from '../base/problem.ts';
import { quote, some } from '../base/text.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { MANAGED_BY, MANAGER, type Objects } from '../cluster/kinds.ts';
import { follow } from '../cluster/watch.ts';
import { type Requirement, selectorText } from '../plan/placement.ts';

type JobState = { readonly kind: 'running' | 'complete' } | { readonly kind: 'failed'; readonly why: string };

function stateOf({ status }: Objects['jobs']): JobState {
  const condition = (type: string) => status?.conditions?.find((one) => one.type === type && one.status === 'True');
  const failed = condition('Failed') ?? condition('FailureTarget');
  if (failed) return { kind: 'failed', why: `${failed.reason}: ${failed.message}` };
  return { kind: condition('Complete') ? 'complete' : 'running' };
}

function jobFailure(message: string, fix: string, detail?: string): Failure {
  return new Failure({ cause: 'job-failed', message: `wait-for-jobs: ${message}`, detail, fix });
}

async function waitFor(cluster: Cluster, selector: string, { log, signal }: Context): Promise<void> {
  const jobs = new Map<string, JobState>();
  const running = () => [...jobs].filter(([, state]) => state.kind === 'running').map(([name]) => name);
  let wake = () => {};
  try {
    const { ended } = await follow(
      cluster.withSignal(signal),
      'jobs',
      { labelSelector: `${selector},${MANAGED_BY}!=${MANAGER}` },
      {
        changed(job) {
          jobs.set(job.metadata?.name ?? '', stateOf(job));
          wake();
        },
        deleted(name) {
          if (jobs.get(name)?.kind === 'running') jobs.set(name, { kind: 'failed', why: 'it was deleted unfinished' });
          wake();
        },
      },
    );
    if (jobs.size === 0) {
      throw jobFailure(
        `no Job in namespace ${cluster.namespace} matches ${quote(selector)}`,
        'create the Job first, or correct the selector',
      );
    }
    for (;;) {
      for (const [name, state] of jobs) {
        if (state.kind === 'failed')
          throw jobFailure(`the Job ${name} failed`, `see kubectl logs job/${name}`, state.why);
      }
      if (running().length === 0) return;
      log.progress({ groups: [], line: `Waiting for Jobs: ${some(running())}` });
      await Promise.race([
        ended,
        new Promise<void>((resolve) => {
          wake = resolve;
        }),
      ]);
    }
  } catch (error) {
    const [problem] = error instanceof Failure ? error.problems : [];
    if (problem?.cause !== 'timeout') throw error;
    throw new Failure({ ...problem, message: `${problem.message}, waiting for the Jobs ${some(running())}` });
  }
}

export function waitForJobs(
  cluster: Cluster,
  selectors: readonly Requirement[][],
  { log, signal }: Context,
): Promise<unknown> {
  return scoped(signal, undefined, (own) =>
    Promise.all(selectors.map((selector) => waitFor(cluster, selectorText(selector), { log, signal: own }))),
  );
}
