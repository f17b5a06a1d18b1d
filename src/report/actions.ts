import * as core from '@actions/core';
import { tryJson } from '../base/data.ts';
import type { Trace } from '../puller/names.ts';
import { OUTPUTS } from './outputs.ts';
import type { Report } from './report.ts';
import type { Screen } from './screen.ts';
import { summaryOf } from './summary.ts';

/** A log group for each phase, and annotations for warnings and errors. */
export function actionsScreen(): Screen {
  let isGrouped = false;
  const endGroup = () => {
    if (isGrouped) core.endGroup();
    isGrouped = false;
  };
  const title = 'kube-prepull';
  return {
    phase(name) {
      endGroup();
      core.startGroup(name);
      isGrouped = true;
    },
    info: core.info,
    warn: (lines) => core.warning(lines.join('\n'), { title }),
    error(lines) {
      endGroup();
      core.error(lines.join('\n'), { title });
    },
    print: (lines) => core.info(lines.join('\n')),
    verdict(line) {
      endGroup();
      core.info(line);
    },
  };
}

/** Tells the post step what to clean up. */
export function remember(trace: Trace | undefined): void {
  core.saveState('trace', trace);
}

export function rememberedTrace(): Trace | undefined {
  return tryJson(core.getState('trace')) as Trace | undefined;
}

export async function publish(report: Report, path: string): Promise<void> {
  for (const [name, output] of Object.entries(OUTPUTS)) core.setOutput(name, output.of(report, path));
  // Outside a runner there is no summary file, and `write` throws.
  await core.summary
    .addRaw(summaryOf(report))
    .write()
    .catch(() => core.debug('There is no job summary to write to.'));
}
