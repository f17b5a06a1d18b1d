// Tells a chart repository's passing trouble from a mistake, and tries again.
import type { RunContext } from '../context.ts';
import { Failure } from '../errors.ts';

const OUTAGE =
  /(?: : |status(?: code)?:? (?:from \w+ request to \S+ )?)(?:5\d\d|429|408)\b|connection (?:reset|refused)|i\/o timeout|handshake timeout|Client\.Timeout|server misbehaving|": EOF|unexpected EOF$/m;
const RETRY_SECONDS = [1, 2, 4];

export function isOutage(output: string): boolean {
  return OUTAGE.test(output);
}

/** `attempt` gives what the program printed if it failed, and so does this for the last one. */
export async function retryOutages(
  { log, clock, signal }: RunContext,
  attempt: () => Promise<string | undefined>,
): Promise<string | undefined> {
  for (const seconds of RETRY_SECONDS) {
    const error = await attempt();
    if (error === undefined || !isOutage(error)) return error;
    log.info(`A chart repository is not answering; trying again in ${seconds}s`);
    await clock.sleep(seconds, signal);
  }
  return attempt();
}

export function outageFailure(message: string, detail: string): Failure {
  const fix = "run again later, or check the repository's address and that the runner can reach it";
  return new Failure({ cause: 'registry-unavailable', message, detail, fix });
}
