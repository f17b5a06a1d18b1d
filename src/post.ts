// The action's post step, which cleans up after a main step that could not, and tells what the pull did for the deploy.
import { messageOf } from './errors.ts';
import { readSettings } from './options/settings.ts';
import { readInputs } from './options/variables.ts';
import { actionsReporter, loadRunRefs, pullFile } from './report/actions.ts';
import { RunLogger } from './report/logger.ts';
import { cleanUpInPostStep } from './run/clean-up.ts';
import { connectionOptionsOf } from './run/stage-options.ts';

/** An entry of its own, as the post step runs even when the main step never did. It never fails the job. */
async function post(): Promise<void> {
  const log = new RunLogger(actionsReporter());
  try {
    const runRefs = loadRunRefs();
    const settings = () => readSettings(readInputs(process.env).given);
    for (const runRef of runRefs) await cleanUpInPostStep(settings(), runRef, log);
    if (runRefs.length === 0) log.info('Nothing is left to clean up');
    if (pullFile.load()) {
      const { reportSavedPull } = await import('./downloads/post-step.ts');
      await reportSavedPull(connectionOptionsOf(settings()), log);
    }
  } catch (error) {
    log.warn(messageOf(error));
  }
  log.close();
}

void post();
