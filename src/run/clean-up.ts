// Gives clean-up its own time limit, after a run or in the post step.

import { SYSTEM_CLOCK } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { connect } from '../cluster/connect.ts';
import type { Logger, RunContext } from '../context.ts';
import { messageOf } from '../errors.ts';
import { abortAfterGrace, withCancellation } from '../io/cancellation.ts';
import type { Settings } from '../options/table.ts';
import { TRIAL_RUN } from '../puller/continuous.ts';
import type { RunRef } from '../puller/names.ts';
import { cleanUp } from '../reconciler/clean-up.ts';
import { connectionOptionsOf } from './stage-options.ts';

/** A runner sends SIGTERM 7.5 s after SIGINT. */
const GRACE_SECONDS = 4.5;

/** Works under a signal of its own, since the run's may have fired. It has `seconds`, but only a few once that does. */
export function withGrace(ctx: RunContext, seconds: number, work: (ctx: RunContext) => Promise<void>): Promise<void> {
  const limit = { seconds: Math.max(seconds, GRACE_SECONDS), reason: new Error('the API server did not answer') };
  const parent = abortAfterGrace(ctx.signal, GRACE_SECONDS, limit.reason);
  return withCancellation(parent, limit, (signal) => work({ ...ctx, signal }));
}

/** Says whether it did. */
export async function cleanUpWithGrace(
  ctx: RunContext,
  cluster: Cluster,
  runRef: RunRef,
  { allFinished, seconds }: { readonly allFinished: boolean; readonly seconds: number },
): Promise<boolean> {
  try {
    await withGrace(ctx, seconds, (own) => cleanUp(own, cluster, runRef, allFinished));
    return true;
  } catch (error) {
    const remedy = runRef.run.startsWith(TRIAL_RUN)
      ? 'the next run takes the temporary puller away'
      : `the Job ${runRef.prefix} takes the puller away when the timeout is over, or mode remove does now`;
    ctx.log.warn(`could not clean up (${messageOf(error)}); ${remedy}`);
    return false;
  }
}

/** The action's post step: cleans up after a main step that could not. */
export async function cleanUpInPostStep(settings: Settings, runRef: RunRef, log: Logger): Promise<void> {
  const ctx = { log, signal: new AbortController().signal, clock: SYSTEM_CLOCK, deadline: Number.POSITIVE_INFINITY };
  const limit = { seconds: GRACE_SECONDS, reason: new Error('the kubeconfig is a pipe that has not ended') };
  const { cluster } = await withCancellation(ctx.signal, limit, (signal) =>
    connect({ ...ctx, signal }, connectionOptionsOf(settings)),
  );
  const isClean = await cleanUpWithGrace(ctx, cluster, runRef, { allFinished: false, seconds: settings['api-wait'] });
  if (isClean) log.info(`Deleted what was left of ${runRef.prefix}`);
}
