// The logger of a run.
import { now } from '../clock.ts';
import type { Logger, Progress, SecretScope } from '../context.ts';
import { formatDuration, sanitize } from '../format.ts';
import type { Report, ReportPhase } from './report.ts';
import type { Reporter } from './reporter.ts';
import { Secrets } from './secrets.ts';

const MAX_QUIET_SECONDS = 15;

/** The log of one run: it keeps the warnings, hides secrets, disarms users' text, and is never quiet for long. */
export class RunLogger implements Logger {
  readonly warnings: string[] = [];
  private readonly secrets = new Secrets();
  private readonly started = now();
  private readonly phaseStarts: { readonly name: string; readonly at: number }[] = [];
  private spokeAt = now();
  private activity = 'Starting';
  private lastLine = '';
  private readonly heartbeat = setInterval(() => {
    if (now() - this.spokeAt >= MAX_QUIET_SECONDS)
      this.info(`${this.activity} [${formatDuration(now() - this.started)}]`);
  }, 1000).unref();

  constructor(private readonly reporter: Reporter) {}

  readonly redact = (text: string): string => sanitize(this.secrets.hideInMessage(text));

  readonly redactReport = (report: Report): Report => {
    const planned = report.groups.map(({ images, placement }) => [images.map(({ ref }) => ref), placement]);
    return this.secrets.hideInData(report, [planned, report.diff]);
  };

  readonly mask = (secret: string, scope: SecretScope = 'messages'): void => this.secrets.add(secret, scope);

  readonly phase = (title: string): void => {
    this.activity = `Still busy: ${title}`;
    this.phaseStarts.push({ name: title, at: now() });
    this.reporter.phase(this.redact(title));
  };

  readonly info = (line: string): void => {
    this.spokeAt = now();
    this.reporter.info(this.redact(line));
  };

  readonly warn = (line: string): void => {
    const warning = this.redact(line);
    if (this.warnings.includes(warning)) return;
    this.warnings.push(warning);
    this.reporter.warn([warning]);
  };

  readonly print = (lines: readonly string[]): void =>
    this.reporter.print(this.secrets.hideInData(lines).map(sanitize));

  readonly progress = ({ groups, line, details = [line] }: Progress): void => {
    this.activity = line;
    if (this.reporter.live && groups.length > 0) {
      this.spokeAt = now();
      this.reporter.live({
        groups: groups.map((group) => ({ ...group, label: this.redact(group.label) })),
        line: this.redact(line),
        details: details.map(this.redact),
      });
      return;
    }
    // Lines grow rarer as the wait grows longer.
    const gap = this.lastLine ? Math.max(2, (now() - this.started) / 10) : 0;
    if (line === this.lastLine || now() - this.spokeAt < gap) return;
    this.lastLine = line;
    this.info(line);
  };

  /** How long each phase has taken, in order. */
  phases(): ReportPhase[] {
    return this.phaseStarts.map(({ name, at }, index) => {
      const end = this.phaseStarts[index + 1]?.at ?? now();
      return { name, seconds: Number((end - at).toFixed(2)) };
    });
  }

  close(): void {
    clearInterval(this.heartbeat);
  }
}
