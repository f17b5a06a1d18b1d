// Hands a finished pull from the action's main step to its post step, which tells what became of the deploy.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import type { ConnectionOptions } from '../cluster/connect.ts';
import { messageOf } from '../errors.ts';
import { escapeHtml, list } from '../report/html.ts';
import type { RunLogger } from '../report/logger.ts';
import type { Report } from '../report/report.ts';
import { reportDeploy } from './after-deploy.ts';
import { type FinishedPull, finishedPull } from './explain.ts';

/** In a file, as state comes back in a variable, which is too small for thousands of nodes. */
export function savePull(report: Report): void {
  const path = join(process.env.RUNNER_TEMP || tmpdir(), `kube-prepull-${randomUUID()}.state`);
  try {
    writeFileSync(path, JSON.stringify(finishedPull(report, Date.now())));
    core.saveState('pull', path);
  } catch (error) {
    core.info(`The post step will not look at the deploy: ${messageOf(error)}`);
  }
}

export async function reportSavedPull(connection: ConnectionOptions, log: RunLogger): Promise<void> {
  const path = core.getState('pull');
  if (!existsSync(path)) return;
  const pull: FinishedPull = JSON.parse(readFileSync(path, 'utf8'));
  rmSync(path);
  const { line, downloads } = await reportDeploy(pull, connection, log);
  const details = downloads.length > 0 ? list(downloads.map(log.redact), downloads.length) : '';
  await core.summary
    .addRaw(`<p><b>kube-prepull</b> · ${escapeHtml(log.redact(line))}</p>${details}\n`)
    .write()
    .catch(() => core.debug('There is no job summary to write to.'));
}
