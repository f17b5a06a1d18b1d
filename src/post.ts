import { messageOf } from './base/problem.ts';
import { tidyAfterwards } from './modes/tidy.ts';
import { readSettings } from './options/settings.ts';
import { readInputs } from './options/variables.ts';
import { actionsScreen, rememberedTrace } from './report/actions.ts';
import { RunLog } from './report/screen.ts';

/** An entry of its own, as the post step runs even when the main step never did. It never fails the job. */
async function post(): Promise<void> {
  const log = new RunLog(actionsScreen());
  try {
    const trace = rememberedTrace();
    if (trace) await tidyAfterwards(readSettings(readInputs(process.env).given), trace, log);
    else log.info('Nothing is left to clean up');
  } catch (error) {
    log.warn(messageOf(error));
  }
  log.close();
}

void post();
