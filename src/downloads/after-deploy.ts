// Looks once at what became of the deploy after a pull, for the action's post step and the Helm stand-in.

import { SYSTEM_CLOCK } from '../clock.ts';
import { type ConnectionOptions, connect } from '../cluster/connect.ts';
import { listNodes } from '../cluster/nodes.ts';
import type { Logger } from '../context.ts';
import { messageOf } from '../errors.ts';
import { withCancellation } from '../io/cancellation.ts';
import { type DeployOutcome, explainDeploy, type FinishedPull, unknownOutcome } from './explain.ts';
import { readActivity } from './read.ts';

const LIMIT_SECONDS = 15;

/** Logs the outcome and returns it. It retries nothing, and whatever goes wrong makes the outcome unknown. */
export async function reportDeploy(
  pull: FinishedPull,
  connection: ConnectionOptions,
  log: Logger,
): Promise<DeployOutcome> {
  const limit = { seconds: LIMIT_SECONDS, reason: new Error(`the cluster was not read within ${LIMIT_SECONDS}s`) };
  const outcome = await withCancellation(undefined, limit, async (signal) => {
    const ctx = { log, signal, clock: SYSTEM_CLOCK, deadline: SYSTEM_CLOCK.now() + LIMIT_SECONDS };
    const { cluster } = await connect(ctx, { ...connection, apiWait: 0 });
    const [activity, nodes = []] = await Promise.all([
      readActivity(ctx, cluster, pull.namespaces),
      listNodes(ctx, cluster),
    ]);
    return explainDeploy(pull, activity, new Map(nodes.map(({ name, createdAt }) => [name, createdAt])), Date.now());
  }).catch((error) => unknownOutcome(messageOf(error)));
  log.info(outcome.line);
  for (const line of outcome.downloads) log.info(`  ${line}`);
  return outcome;
}
