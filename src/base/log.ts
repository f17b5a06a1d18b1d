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
}

/** What the stages say. Each entry shows it in its own way. */
export interface Log {
  phase(title: string): void;
  info(line: string): void;
  warn(line: string): void;
  progress(progress: Progress): void;
  /** What a mode prints as its product: a plan, or RBAC manifests. */
  print(lines: readonly string[]): void;
  /** Names a text that must never be shown. */
  mask(secret: string): void;
}

/** What every stage that waits is given. */
export interface Context {
  readonly log: Log;
  readonly signal: AbortSignal;
}
