// Reports to GitHub Actions: log groups, annotations, outputs and state.
import * as core from '@actions/core';
import type { RunRef } from '../puller/names.ts';
import { tryParseJson } from '../yaml/fields.ts';
import { OUTPUTS } from './outputs.ts';
import type { Report } from './report.ts';
import type { Reporter } from './reporter.ts';
import { jobSummary } from './summary.ts';
import { annotationText } from './text.ts';

/** A log group for each phase, and annotations for warnings and errors. */
export function actionsReporter(): Reporter {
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
    warn: (lines) => core.warning(annotationText(lines), { title }),
    error(lines) {
      endGroup();
      core.error(annotationText(lines), { title });
    },
    print: (lines) => core.info(lines.join('\n')),
    result(line) {
      endGroup();
      core.info(line);
    },
  };
}

/** Tells the post step what to clean up. */
export function savedLeftovers(): { add(runRef: RunRef): void; delete(runRef: RunRef): void } {
  const left = new Set<RunRef>();
  const save = () => core.saveState('runs', left.size > 0 ? [...left] : undefined);
  return {
    add(runRef) {
      left.add(runRef);
      save();
    },
    delete(runRef) {
      left.delete(runRef);
      save();
    },
  };
}

export function loadRunRefs(): RunRef[] {
  return (tryParseJson(core.getState('runs')) as RunRef[] | undefined) ?? [];
}

/** The file in which the main step leaves what it pulled, for the post step. Empty if there is none. */
export const pullFile = { save: (path: string) => core.saveState('pull', path), load: () => core.getState('pull') };

export async function publishOutputs(report: Report, path: string): Promise<void> {
  for (const [name, output] of Object.entries(OUTPUTS)) core.setOutput(name, output.of(report, path));
  await appendSummary(jobSummary(report));
}

export async function appendSummary(html: string): Promise<void> {
  // Outside a runner there is no summary file, and `write` throws.
  await core.summary
    .addRaw(html)
    .write()
    .catch(() => core.debug('There is no job summary to write to.'));
}
