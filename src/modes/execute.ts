import { constants } from 'node:os';
import { now, scoped } from '../base/async.ts';
import { Failure, messageOf, type Problem } from '../base/problem.ts';
import { STOP_SIGNALS } from '../base/program.ts';
import { duration } from '../base/text.ts';
import { maskKubeconfig } from '../cluster/connect.ts';
import type { Mode, Settings } from '../options/table.ts';
import { BLANK, type Report, reportJson, reportProblem, reserveReport, writeReport } from '../report/report.ts';
import { RunLog, type Screen } from '../report/screen.ts';
import { MOST_PROBLEMS, planLines, problemLines, verdictLine } from '../report/wording.ts';
import { continuous } from './continuous.ts';
import { plan } from './plan.ts';
import { pull } from './pull.ts';
import { rbac } from './rbac.ts';
import { remove } from './remove.ts';
import type { Ending, Host, Run } from './run.ts';

const MODES: Record<Mode, (run: Run) => Promise<Ending>> = { pull, plan, continuous, remove, rbac };

export interface Request {
  /** Throws for bad input. */
  readonly settings: () => Settings;
  /** Works out the rest of the settings, under the run's deadline. */
  readonly complete?: (run: Run) => Promise<Settings>;
  /** Given apart from the settings, so that bad input gets a report too. */
  readonly reportPath: string | undefined;
  readonly screen: Screen;
  readonly host?: Host;
}

function problemsOf(error: unknown): readonly Problem[] {
  if (error instanceof Failure) return error.problems;
  const place = error instanceof Error ? /^\s+at (.*)$/m.exec(error.stack ?? '')?.[1] : undefined;
  return [
    {
      cause: 'unexpected',
      message: messageOf(error),
      detail: place,
      fix: 'this is a fault in kube-prepull; please report it',
    },
  ];
}

/** Runs one mode, from options to report and exit code. This is the one place where a run fails. */
export async function execute({
  settings: read,
  complete,
  reportPath,
  screen,
  host,
}: Request): Promise<{ report: Report; exitCode: number }> {
  const started = now();
  const log = new RunLog(screen);
  const interruption = new AbortController();
  let signalled: (typeof STOP_SIGNALS)[number] | undefined;
  const interrupt = (name: (typeof STOP_SIGNALS)[number]) => {
    signalled ??= name;
    interruption.abort(new Failure({ cause: 'interrupted', message: `interrupted by ${name}`, fix: 'run it again' }));
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);

  let report = BLANK;
  let problems: readonly Problem[] = [];
  let failsOnError = true;
  let reportFile: string | undefined;
  const note = (fields: Partial<Report>) => {
    report = { ...report, ...fields };
  };
  try {
    if (reportPath) reserveReport(reportPath);
    reportFile = reportPath;
    const settings = read();
    failsOnError = settings['fail-on-error'];
    maskKubeconfig(settings.kubeconfig ?? '', log.mask);
    const reason = new Failure({
      cause: 'timeout',
      message: `the timeout of ${duration(settings.timeout)} ran out`,
      fix: 'raise timeout',
    });
    await scoped(interruption.signal, { seconds: settings.timeout, reason }, async (signal) => {
      const run = { ...host, settings, log, signal, note, deadline: now() + settings.timeout };
      note(await MODES[settings.mode](complete ? { ...run, settings: await complete(run) } : run));
    });
    if (settings.mode === 'plan') {
      log.phase('Result');
      log.print(planLines(report));
    }
  } catch (error) {
    const hide = ({ message, detail, ...rest }: Problem) => ({
      ...rest,
      message: log.clean(message),
      detail: detail && log.clean(detail),
    });
    problems = problemsOf(error).map(hide);
    note({ result: 'failed', reason: problems[0]?.message ?? '', problems: problems.map(reportProblem) });
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, interrupt);
    log.close();
  }

  note({ warnings: log.warnings, seconds: Number((now() - started).toFixed(2)) });
  const isBadInput = problems.some(({ cause }) => cause === 'bad-input');
  const failureCode = signalled ? 128 + constants.signals[signalled] : isBadInput ? 2 : Number(failsOnError);
  const exitCode = problems.length > 0 ? failureCode : 0;
  for (const problem of problems.slice(0, MOST_PROBLEMS))
    screen[exitCode ? 'error' : 'warn'](problemLines(problem).map(log.clean));
  const causes = [...new Set(problems.map(({ cause }) => cause))].join(', ');
  const more =
    problems.length > MOST_PROBLEMS ? `; the report has ${problems.length - MOST_PROBLEMS} more problems` : '';
  screen.verdict(
    log.clean(problems.length > 0 ? `Failed: ${causes}${more}` : verdictLine(report)),
    problems.length === 0,
  );
  if (reportFile === '-') process.stdout.write(reportJson(report));
  else if (reportFile) writeReport(reportFile, reportJson(report));
  return { report, exitCode };
}
