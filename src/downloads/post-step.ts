// Hands a finished pull from the action's main step to its post step, which tells what became of the deploy.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from '../cluster/connect.ts';
import { appendSummary, pullFile } from '../report/actions.ts';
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
    pullFile.save(path);
  } catch {
    // The pull has succeeded, and only the post step's line is lost.
  }
}

export async function reportSavedPull(connection: ConnectionOptions, log: RunLogger): Promise<void> {
  const path = pullFile.load();
  if (!existsSync(path)) return;
  const pull: FinishedPull = JSON.parse(readFileSync(path, 'utf8'));
  rmSync(path);
  const { line, downloads } = await reportDeploy(pull, connection, log);
  const details = downloads.length > 0 ? list(downloads.map(log.redact), downloads.length) : '';
  await appendSummary(`<p>🚀 <b>kube-prepull</b> · ${escapeHtml(log.redact(line))}</p>${details}\n`);
}
