// The life of a run: settings, signals, the timeout, the report and the exit code.

import { constants } from 'node:os';
import { now, SYSTEM_CLOCK } from '../clock.ts';
import { maskKubeconfig } from '../cluster/connect.ts';
import { Failure, messageOf, type Problem, TRAITS } from '../errors.ts';
import { formatDuration } from '../format.ts';
import { withCancellation } from '../io/cancellation.ts';
import { StandardOutput } from '../io/output.ts';
import { STOP_SIGNALS } from '../io/process.ts';
import { stackFrames } from '../io/stack-trace.ts';
import { type RawOptions, repeatedOptionWarnings } from '../options/settings.ts';
import type { Settings } from '../options/table.ts';
import { RunLogger } from '../report/logger.ts';
import { EMPTY_REPORT, type Report, reportPieces, toReportProblem } from '../report/report.ts';
import type { Reporter } from '../report/reporter.ts';
import { MAX_PROBLEMS, problemLines, resultLine } from '../report/text.ts';
import { favorMemoryOverSpeed } from './memory.ts';
import { reserveReport, writeReport } from './report-file.ts';
import type { EntryOptions, ModeTable, Run } from './run.ts';

export interface RunRequest {
  /** Throws for bad input. */
  readonly settings: () => Settings;
  /** The options as they were typed. */
  readonly given?: RawOptions;
  /** Works out the rest of the settings, under the run's deadline. */
  readonly complete?: (run: Run) => Promise<Settings>;
  /** Given apart from the settings, so that bad input gets a report too. */
  readonly reportPath: string | undefined;
  readonly reporter: Reporter;
  /** Where the reporter prints a mode's product, if the run is to fail when that is lost. */
  readonly output?: StandardOutput;
  readonly entry?: EntryOptions;
}

function problemsOf(error: unknown): readonly Problem[] {
  if (error instanceof Failure) return error.problems;
  return [
    {
      cause: 'unexpected',
      message: messageOf(error),
      detail: stackFrames(error).slice(0, 5).join(' < ') || undefined,
      fix: 'this is a fault in kube-prepull; please report it',
    },
  ];
}

function exitCodeOf(
  problems: readonly Problem[],
  signalled: NodeJS.Signals | undefined,
  failsOnError: boolean,
): number {
  if (problems.length === 0) return 0;
  if (signalled) return 128 + constants.signals[signalled];
  if (problems.some(({ cause }) => TRAITS[cause].isUserError)) return 2;
  return failsOnError ? 1 : 0;
}

/** Runs one mode, from options to report and exit code. This is the one place where a run fails. */
export async function execute(
  modes: ModeTable,
  { settings: read, given = new Map(), complete, reportPath, reporter, output, entry }: RunRequest,
): Promise<{ report: Report; exitCode: number }> {
  const started = now();
  const log = new RunLogger(reporter);
  const interruption = new AbortController();
  let signalled: NodeJS.Signals | undefined;
  const interrupt = (name: NodeJS.Signals) => {
    signalled ??= name;
    interruption.abort(new Failure({ cause: 'interrupted', message: `interrupted by ${name}`, fix: 'run it again' }));
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);

  let report = EMPTY_REPORT;
  let problems: readonly Problem[] = [];
  let failsOnError = true;
  let reportFile: string | undefined;
  let deadline = started;
  const updateReport = (fields: Partial<Report>) => {
    report = { ...report, ...fields };
  };
  const fail = (error: unknown) => {
    const found = problemsOf(error).map(({ message, detail, ...rest }) => ({
      ...rest,
      message: log.redact(message),
      detail: detail && log.redact(detail),
    }));
    problems = [...problems, ...found];
    updateReport({ result: 'failed', reason: problems[0]?.message ?? '', problems: problems.map(toReportProblem) });
    const level = exitCodeOf(problems, signalled, failsOnError) ? 'error' : 'warn';
    for (const problem of found.slice(0, MAX_PROBLEMS)) reporter[level](problemLines(problem).map(log.redact));
  };
  try {
    if (reportPath && reportPath !== '-') reserveReport(reportPath, given.get('from-plan')?.at(-1)?.trim());
    reportFile = reportPath;
    const settings = read();
    deadline = now() + settings.timeout;
    failsOnError = settings['fail-on-error'];
    maskKubeconfig(settings.kubeconfig ?? '', log.mask);
    for (const warning of repeatedOptionWarnings(given)) log.warn(warning);
    const reason = new Failure({
      cause: 'timeout',
      message: `the timeout of ${formatDuration(settings.timeout)} ran out`,
      fix: 'raise timeout',
    });
    await withCancellation(interruption.signal, { seconds: settings.timeout, reason }, async (signal) => {
      const run = {
        ...entry,
        settings,
        log,
        signal,
        updateReport,
        clock: SYSTEM_CLOCK,
        onLargeCluster: favorMemoryOverSpeed,
        deadline,
      };
      const { listing, ...result } = await modes[settings.mode](
        complete ? { ...run, settings: await complete(run) } : run,
      );
      updateReport(result);
      if (!listing) return;
      log.phase('Result');
      log.print(listing(log.redactReport(report)));
    });
  } catch (error) {
    fail(error);
  }

  updateReport({ warnings: log.warnings, phases: log.phases(), seconds: Number((now() - started).toFixed(2)) });
  report = log.redactReport(report);
  if (reportFile && reportFile !== '-') {
    await writeReport({ log, signal: interruption.signal, deadline, clock: SYSTEM_CLOCK }, reportFile, report).catch(
      fail,
    );
  }
  log.close();
  // A pager may take its time over standard output, and a signal now ends the process at once.
  for (const name of STOP_SIGNALS) process.off(name, interrupt);
  const stdout = output ?? (reportFile === '-' ? new StandardOutput(process.stdout) : undefined);
  if (reportFile === '-') await stdout?.writeInTurn(reportPieces(report));
  await stdout?.flush().catch(fail);

  reporter.result(log.redact(resultLine(report)), report.result);
  return { report, exitCode: exitCodeOf(problems, signalled, failsOnError) };
}
