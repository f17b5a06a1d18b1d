// Writes the JSON report to its file or pipe.
import { closeSync, lstatSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { quote } from '../format.ts';
import { abortAfterGrace, withCancellation } from '../io/cancellation.ts';
import { systemReason, tryStat } from '../io/files.ts';
import { confinePath, realPathOf } from '../io/paths.ts';
import { writePipe } from '../io/pipes.ts';
import { EMPTY_REPORT, type Report, reportJson, reportPieces } from '../report/report.ts';

/** How long a pipe's reader has to take the report of a run that is interrupted or out of time. */
const GRACE_SECONDS = 1;

function cannotWrite(path: string, error: unknown): Failure {
  return badInput(
    `report: ${quote(path)} cannot be written: ${systemReason(error)}`,
    'name a file in a folder that may be written to, on a disk with room',
  );
}

function writeFile(path: string, report: Report): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const fd = openSync(path, 'w');
    try {
      for (const piece of reportPieces(report)) writeFileSync(fd, piece);
    } finally {
      closeSync(fd);
    }
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

function isPipe(path: string): boolean {
  return tryStat(path)?.isFIFO() ?? false;
}

/** An empty file, as `mktemp` leaves, is no loss either. A link may be a stranger's, and lead anywhere. */
function isReplaceable(path: string): boolean {
  try {
    const stats = lstatSync(path);
    if (!stats.isFile()) return !stats.isSymbolicLink();
    return stats.size === 0 || /^\{\s*"format": ?\d+,\s*"result":/.test(readFileSync(path).toString('utf8', 0, 100));
  } catch (error) {
    return (error as NodeJS.ErrnoException).syscall === 'lstat';
  }
}

/** Finds out before the pull whether the path can be written, and leaves a true report even if the run is killed. */
export function reserveReport(path: string, savedPlan: string | undefined): void {
  if (/^\/(?:dev|proc)\/(?!shm\/)/.test(path)) return;
  confinePath('report', dirname(path));
  const real = realPathOf(path);
  if (savedPlan && real && real === realPathOf(savedPlan)) {
    throw badInput(`report: ${quote(path)} would overwrite the file of from-plan`, 'name another file for the report');
  }
  if (!isReplaceable(path)) {
    throw badInput(
      `report: ${quote(path)} would overwrite a link, or a file that is not a report`,
      'name another file for the report, or delete that one first',
    );
  }
  if (!isPipe(path)) writeFile(path, { ...EMPTY_REPORT, reason: 'the run did not finish' });
}

/** A pipe's reader is waited for until the run's deadline. */
export async function writeReport(ctx: RunContext, path: string, report: Report): Promise<void> {
  if (!isPipe(path)) return writeFile(path, report);
  ctx.log.phase(`Waiting for a program to read the report from ${path}`);
  const message = `report: ${quote(path)} is a pipe that nothing read`;
  const fix = 'start its reader first, or name a file';
  const interrupted = abortAfterGrace(ctx.signal, GRACE_SECONDS, new Failure({ cause: 'interrupted', message, fix }));
  const seconds = Math.max(ctx.deadline - ctx.clock.now(), GRACE_SECONDS);
  try {
    await withCancellation(
      interrupted,
      { seconds, reason: new Failure({ cause: 'timeout', message, fix }) },
      (signal) => writePipe(path, reportJson(report), signal),
    );
  } catch (error) {
    throw error instanceof Failure ? error : cannotWrite(path, error);
  }
}
