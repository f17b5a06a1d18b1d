import type { Context } from '../base/log.ts';
import type { Access } from '../cluster/connect.ts';
import type { Settings } from '../options/table.ts';
import type { Trace } from '../puller/names.ts';
import type { Report } from '../report/report.ts';

/** What an entry adds to the options. */
export interface Host {
  /** Keeps what a later step needs to clean up. Undefined once there is nothing to. */
  readonly remember?: (trace: Trace | undefined) => void;
  readonly overrides?: Access['overrides'];
  /** For the Helm stand-in, a chart without images is no mistake. */
  readonly allowsNoImages?: boolean;
}

/** What a mode is given. */
export interface Run extends Context, Host {
  readonly settings: Settings;
  /** On the clock of `now`. */
  readonly deadline: number;
  /** Adds to the report as things become known, so that a failure's report has them too. */
  readonly note: (fields: Partial<Report>) => void;
}

export type Ending = Pick<Report, 'result' | 'reason'>;
