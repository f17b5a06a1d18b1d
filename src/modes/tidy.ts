import { scoped } from '../base/async.ts';
import type { Log } from '../base/log.ts';
import { messageOf } from '../base/problem.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { connect } from '../cluster/connect.ts';
import type { Settings } from '../options/table.ts';
import { cleanUp } from '../puller/clean-up.ts';
import type { Trace } from '../puller/names.ts';

/** A runner sends SIGTERM 7.5 s after SIGINT. */
export const HURRIED_SECONDS = 4.5;

/** Cleans up under a signal of its own, since the run's may have fired. Says whether it did. */
export async function tidy(
  cluster: Cluster,
  trace: Trace,
  how: { allFinished: boolean; seconds: number; stop?: AbortSignal },
): Promise<boolean> {
  const limit = { seconds: how.seconds, reason: new Error('the API server did not answer in time') };
  try {
    await scoped(how.stop, limit, (signal) => cleanUp(cluster.withSignal(signal), trace, how.allFinished));
    return true;
  } catch (error) {
    cluster.transport.context.log.warn(
      `could not clean up (${messageOf(error)}); the Job ${trace.prefix} takes the puller away when the timeout is over, or mode remove does now`,
    );
    return false;
  }
}

/** The action's post step: cleans up after a main step that could not. */
export async function tidyAfterwards(settings: Settings, trace: Trace, log: Log): Promise<void> {
  const seconds = Math.max(settings['api-wait'], HURRIED_SECONDS);
  const cluster = connect({ ...settings, namespace: trace.namespace }, { log, signal: new AbortController().signal });
  if (await tidy(cluster, trace, { allFinished: false, seconds })) log.info(`Deleted what was left of ${trace.prefix}`);
}
