// What a mode is given, and what it returns.

import { type Connection, type ConnectionOptions, connect } from '../cluster/connect.ts';
import type { RunContext } from '../context.ts';
import type { Mode, Settings } from '../options/table.ts';
import type { RunRef } from '../puller/names.ts';
import type { Report } from '../report/report.ts';
import { connectionOptionsOf } from './stage-options.ts';

/** What an entry adds to the options. */
export interface EntryOptions {
  /** Keeps what a later step would have to clean up. */
  readonly leftovers?: { add(runRef: RunRef): void; delete(runRef: RunRef): void };
  readonly overrides?: ConnectionOptions['overrides'];
  /** For the Helm stand-in, a chart without images is no mistake. */
  readonly allowsNoImages?: boolean;
  /** The Helm stand-in hands the same files to Helm next, so confining their links would protect nothing. */
  readonly followsLinks?: boolean;
}

/** What a mode is given. */
export interface Run extends RunContext, EntryOptions {
  readonly settings: Settings;
  /** Adds to the report as things become known, so that a failure's report has them too. */
  readonly updateReport: (fields: Partial<Report>) => void;
}

export interface ModeResult extends Pick<Report, 'result' | 'reason'> {
  /** What the mode prints, from its finished report. */
  readonly listing?: (report: Report) => string[];
}

export type ModeTable = Readonly<Record<Mode, (run: Run) => Promise<ModeResult>>>;

export async function connectForRun(run: Run): Promise<Connection> {
  // Node 24 reads its certificates in another thread once this is loaded, and the first request waits for them.
  // With a chart, all of that is done while Helm is busy.
  if (!run.settings.chart) await import('node:tls');
  return connect(run, connectionOptionsOf(run.settings, run.overrides));
}
