// Time and waiting.
import { setTimeout as delay } from 'node:timers/promises';

/** Seconds on a clock that never steps. */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e9;
}

/** Rejects with the signal's own reason, where Node's timer would wrap it. */
export async function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  await delay(seconds * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Code that waits takes its time from the context's clock, so that a test can run minutes in an instant. */
export interface Clock {
  readonly now: typeof now;
  readonly sleep: typeof sleep;
}

export const SYSTEM_CLOCK: Clock = { now, sleep };

export interface Patience<T> {
  readonly isDone: (value: T) => boolean;
  /** The seconds between two looks, or a wait of the caller's own. */
  readonly pause: number | (() => Promise<unknown>);
  /** Without it, only the signal ends the wait. */
  readonly seconds?: number;
}

/** Looks until what it sees will do or the time is over, and returns the last that it saw. */
export async function waitUntil<T>(
  { clock, signal }: { readonly clock: Clock; readonly signal: AbortSignal },
  look: () => T | Promise<T>,
  { isDone, pause, seconds = Number.POSITIVE_INFINITY }: Patience<T>,
): Promise<T> {
  const until = clock.now() + seconds;
  for (;;) {
    signal.throwIfAborted();
    const value = await look();
    if (isDone(value) || clock.now() >= until) return value;
    await (typeof pause === 'number' ? clock.sleep(pause, signal) : pause());
  }
}

/** A pause that ends when something has changed since the last one. */
export class Changes {
  private hasChanged = false;
  private failure: { error: unknown } | undefined;
  private wake = () => {};

  readonly note = (): void => {
    this.hasChanged = true;
    this.wake();
  };

  /** Makes the next pause throw. */
  readonly fail = (error: unknown): void => {
    this.failure ??= { error };
    this.note();
  };

  noting<T>(handle: (value: T) => void): (value: T) => void {
    return (value) => {
      handle(value);
      this.note();
    };
  }

  async next(otherwise: () => Promise<unknown>): Promise<void> {
    const changed = new Promise<void>((resolve) => {
      this.wake = resolve;
    });
    if (!this.hasChanged) await Promise.race([changed, otherwise()]);
    if (this.failure) throw this.failure.error;
    this.hasChanged = false;
  }
}
