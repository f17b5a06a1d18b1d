import { now } from '../base/async.ts';
import type { Log, Progress } from '../base/log.ts';
import { duration, plain } from '../base/text.ts';

/** Where lines go. Each is already plain, and free of known secrets. */
export interface Screen {
  phase(title: string): void;
  info(line: string): void;
  warn(lines: readonly string[]): void;
  error(lines: readonly string[]): void;
  print(lines: readonly string[]): void;
  /** The last line. */
  verdict(line: string, isGood: boolean): void;
  /** For a screen that can redraw. Any other is given a line now and then. */
  readonly live?: ((progress: Progress) => void) | undefined;
}

const MOST_QUIET_SECONDS = 15;
/** Hiding a shorter text would shred ordinary words. */
const LEAST_SECRET_LENGTH = 6;

/** The log of one run: it keeps the warnings, hides secrets, disarms users' text, and is never quiet for long. */
export class RunLog implements Log {
  readonly warnings: string[] = [];
  private readonly secrets = new Set<string>();
  private readonly started = now();
  private spokeAt = now();
  private activity = 'Starting';
  private lastLine = '';
  private readonly heartbeat = setInterval(() => {
    if (now() - this.spokeAt >= MOST_QUIET_SECONDS) this.info(`${this.activity} [${duration(now() - this.started)}]`);
  }, 1000).unref();

  constructor(private readonly screen: Screen) {}

  readonly clean = (text: string): string =>
    plain([...this.secrets].reduce((rest, secret) => rest.replaceAll(secret, '***'), text));

  readonly mask = (secret: string): void => {
    if (secret.length >= LEAST_SECRET_LENGTH) this.secrets.add(secret);
  };

  readonly phase = (title: string): void => {
    this.activity = `Still busy: ${title}`;
    this.screen.phase(title);
  };

  readonly info = (line: string): void => {
    this.spokeAt = now();
    this.screen.info(this.clean(line));
  };

  readonly warn = (line: string): void => {
    const warning = this.clean(line);
    if (this.warnings.includes(warning)) return;
    this.warnings.push(warning);
    this.screen.warn([warning]);
  };

  readonly print = (lines: readonly string[]): void => this.screen.print(lines.map(plain));

  readonly progress = ({ groups, line }: Progress): void => {
    this.activity = line;
    if (this.screen.live && groups.length > 0) {
      this.spokeAt = now();
      this.screen.live({
        groups: groups.map((group) => ({ ...group, label: plain(group.label) })),
        line: this.clean(line),
      });
      return;
    }
    // Lines grow rarer as the wait grows longer.
    const gap = this.lastLine ? Math.max(2, (now() - this.started) / 10) : 0;
    if (line === this.lastLine || now() - this.spokeAt < gap) return;
    this.lastLine = line;
    this.info(line);
  };

  close(): void {
    clearInterval(this.heartbeat);
  }
}
