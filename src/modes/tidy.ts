import { afterGrace, scoped } from '../base/async.ts';
import type { Log } from '../base/log.ts';
import { messageOf } from '../base/problem.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { connect } from '../cluster/connect.ts';
import type { Settings } from '../options/table.ts';
import { cleanUp } from '../puller/clean-up.ts';
import type { Trace } from '../puller/names.ts';

/** A runner sends SIGTERM 7.5 s after SIGINT. */
const HURRIED_SECONDS = 4.5;

/**
 * Cleans up under a signal of its own, since the run's may have fired. It has `seconds`, but only a few once the
 * run's signal fires. Says whether it did.
 */
export async function tidy(cluster: Cluster, trace: Trace, allFinished: boolean, seconds: number): Promise<boolean> {
  const { signal: hurry, log } = cluster.transport.context;
  const limit = { seconds: Math.max(seconds, HURRIED_SECONDS), reason: new Error('the API server did not answer') };
  try {
    await scoped(afterGrace(hurry, HURRIED_SECONDS, limit.reason), limit, (signal) =>
      cleanUp(cluster.withSignal(signal), trace, allFinished),
    );
    return true;
  } catch (error) {
    log.warn(
      `could not clean up (${messageOf(error)}); the Job ${trace.prefix} takes the puller away when the timeout is over, or mode remove does now`,
    );
    return false;
  }
}

/** The action's post step: cleans up after a main step that could not. */
export async function tidyAfterwards(settings: Settings, trace: Trace, log: Log): Promise<void> {
  const cluster = connect({ ...settings, namespace: trace.namespace }, { log, signal: new AbortController().signal });
  if (await tidy(cluster, trace, false, settings['api-wait'])) log.info(`Deleted what was left of ${trace.prefix}`);
}
