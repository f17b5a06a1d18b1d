// Waits for the Jobs of `wait-for-jobs`.
import { Changes, waitUntil } from '../clock.ts';
import type { ClusterReader } from '../cluster/cluster.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, type ObjectTypes } from '../cluster/resources.ts';
import { listAndWatch } from '../cluster/watch.ts';
import type { RunContext } from '../context.ts';
import { Failure } from '../errors.ts';
import { formatList, quote } from '../format.ts';
import { withCancellation } from '../io/cancellation.ts';
import { formatSelector, type Requirement } from '../plan/placement.ts';

type JobState = { readonly kind: 'running' | 'complete' } | { readonly kind: 'failed'; readonly why: string };

function stateOf({ status }: ObjectTypes['jobs']): JobState {
  const condition = (type: string) => status?.conditions?.find((one) => one.type === type && one.status === 'True');
  const failed = condition('Failed') ?? condition('FailureTarget');
  if (failed) return { kind: 'failed', why: `${failed.reason}: ${failed.message}` };
  return { kind: condition('Complete') ? 'complete' : 'running' };
}

function jobFailure(message: string, fix: string, detail?: string): Failure {
  return new Failure({ cause: 'job-failed', message: `wait-for-jobs: ${message}`, detail, fix });
}

async function waitForSelector(
  ctx: RunContext,
  cluster: ClusterReader,
  namespace: string,
  selector: string,
): Promise<void> {
  const jobs = new Map<string, JobState>();
  const running = () => [...jobs].filter(([, state]) => state.kind === 'running').map(([name]) => name);
  const changes = new Changes();
  try {
    const { ended } = await listAndWatch(
      ctx,
      cluster,
      'jobs',
      namespace,
      { labelSelector: `${selector},${MANAGED_BY_LABEL}!=${FIELD_MANAGER}` },
      {
        changed(job) {
          jobs.set(job.metadata?.name ?? '', stateOf(job));
          changes.note();
        },
        deleted(name) {
          if (jobs.get(name)?.kind === 'running') jobs.set(name, { kind: 'failed', why: 'it was deleted unfinished' });
          changes.note();
        },
      },
    );
    if (jobs.size === 0) {
      throw jobFailure(
        `no Job in namespace ${namespace} matches ${quote(selector)}`,
        'create the Job first, or correct the selector',
      );
    }
    const look = () => {
      for (const [name, state] of jobs) {
        if (state.kind === 'failed')
          throw jobFailure(`the Job ${name} failed`, `see kubectl logs job/${name}`, state.why);
      }
      if (running().length > 0) ctx.log.progress({ groups: [], line: `Waiting for Jobs: ${formatList(running())}` });
      return running();
    };
    await waitUntil(ctx, look, { isDone: (names) => names.length === 0, pause: () => changes.next(() => ended) });
  } catch (error) {
    const [problem] = error instanceof Failure ? error.problems : [];
    if (problem?.cause !== 'timeout') throw error;
    throw new Failure({ ...problem, message: `${problem.message}, waiting for the Jobs ${formatList(running())}` });
  }
}

export async function waitForJobs(
  ctx: RunContext,
  cluster: ClusterReader,
  namespace: string,
  selectors: readonly Requirement[][],
): Promise<void> {
  await withCancellation(ctx.signal, undefined, (signal) =>
    Promise.all(
      selectors.map((selector) => waitForSelector({ ...ctx, signal }, cluster, namespace, formatSelector(selector))),
    ),
  );
}
