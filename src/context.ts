// The run's context, and the logger that it carries.
import type { Clock } from './clock.ts';

export interface GroupProgress {
  readonly label: string;
  readonly ready: number;
  readonly excused: number;
  readonly total: number;
}

export interface Progress {
  readonly groups: readonly GroupProgress[];
  /** Which nodes and images are still awaited, and why. */
  readonly line: string;
  /** The same in several lines, for a screen that shows the bars. */
  readonly details?: readonly string[];
}

/** A secret is hidden in messages, and `everywhere` also in the plan's images and placements. */
/** One that is hidden `unless-planned` is shown in a report if it is part of an image or a placement. */
export type SecretScope = 'messages' | 'unless-planned' | 'everywhere';

/** What the stages say. Each entry shows it in its own way. */
export interface Logger {
  phase(title: string): void;
  info(line: string): void;
  warn(line: string): void;
  progress(progress: Progress): void;
  /** What a mode prints as its product: a plan, or RBAC manifests. */
  print(lines: readonly string[]): void;
  /** Names a text that must never be shown. */
  mask(secret: string, scope?: SecretScope): void;
}

/** The first argument of everything that waits or logs. */
export interface RunContext {
  readonly log: Logger;
  /** Fires on an interruption, at the deadline, or when the work is no longer needed. */
  readonly signal: AbortSignal;
  /** When the run's `timeout` is over, on the clock. */
  readonly deadline: number;
  readonly clock: Clock;
  /** Called when a list shows that the cluster has many nodes. */
  readonly onLargeCluster?: () => Promise<void>;
}
