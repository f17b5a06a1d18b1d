// Ends work through abort signals: with its parent, at a timeout, or after a grace period.
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { now } from '../clock.ts';

/** Stops waiting for work that cannot itself be aborted. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}

/** Runs work under a signal that follows its parent's, and that fires when the work ends or its time does. */
export async function withCancellation<T>(
  parent: AbortSignal | undefined,
  limit: { readonly seconds: number; readonly reason: Error } | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  const timer = limit && setTimeout(() => controller.abort(limit.reason), limit.seconds * 1000);
  parent?.addEventListener('abort', follow, { once: true });
  setMaxListeners(0, controller.signal);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener('abort', follow);
    controller.abort(new Error('no longer needed'));
  }
}

/** A signal that fires some seconds after another has. */
export function abortAfterGrace(first: AbortSignal, seconds: number, reason: Error): AbortSignal {
  const controller = new AbortController();
  const start = () => setTimeout(() => controller.abort(reason), seconds * 1000).unref();
  if (first.aborted) start();
  else first.addEventListener('abort', start, { once: true });
  return controller.signal;
}

const MAX_BUSY_SECONDS = 0.05;
let gaveWayAt = now();

/**
 * For each step of long work that waits for nothing. A timeout and SIGTERM are heard only when the event loop turns,
 * and awaiting what is ready does not turn it.
 */
export async function giveWay(signal: AbortSignal): Promise<void> {
  if (now() - gaveWayAt > MAX_BUSY_SECONDS) {
    await nextTurn();
    gaveWayAt = now();
  }
  signal.throwIfAborted();
}

/** The items of a generator that is slow to give them. */
export async function collect<T>(items: Iterable<T>, signal: AbortSignal): Promise<T[]> {
  const all: T[] = [];
  for (const item of items) {
    all.push(item);
    await giveWay(signal);
  }
  return all;
}
