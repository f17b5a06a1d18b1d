// The action's post step, which cleans up after a main step that could not.
import { messageOf } from './errors.ts';
import { readSettings } from './options/settings.ts';
import { readInputs } from './options/variables.ts';
import { actionsReporter, loadRunRefs } from './report/actions.ts';
import { RunLogger } from './report/logger.ts';
import { cleanUpInPostStep } from './run/clean-up.ts';

/** An entry of its own, as the post step runs even when the main step never did. It never fails the job. */
async function post(): Promise<void> {
  const log = new RunLogger(actionsReporter());
  try {
    const runRefs = loadRunRefs();
    for (const runRef of runRefs) await cleanUpInPostStep(readSettings(readInputs(process.env).given), runRef, log);
    if (runRefs.length === 0) log.info('Nothing is left to clean up');
  } catch (error) {
    log.warn(messageOf(error));
  }
  log.close();
}

void post();
