import { expect, onTestFinished, test, vi } from 'vitest';
import { withGrace } from '../../src/run/clean-up.ts';
import { testContext } from '../context.js';

/** Starts a clean-up that never ends by itself, and gives its signal. */
function startCleanUp(ctx, seconds) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  let signal;
  void withGrace(ctx, seconds, (own) => {
    signal = own.signal;
    return new Promise(() => {});
  });
  return signal;
}

function isAbortedAfter(signal, seconds) {
  vi.advanceTimersByTime(seconds * 1000);
  return signal.aborted;
}

test('a clean-up that follows a signal gets some seconds, and ends within five', () => {
  const ctx = testContext();
  ctx.controller.abort();

  const signal = startCleanUp(ctx, 60);

  expect([isAbortedAfter(signal, 4), isAbortedAfter(signal, 1)]).toEqual([false, true]);
});

test('a signal cuts short a clean-up that waits for the API server', () => {
  const ctx = testContext();
  const signal = startCleanUp(ctx, 60);
  expect(isAbortedAfter(signal, 30)).toBe(false);

  ctx.controller.abort();

  expect([isAbortedAfter(signal, 4), isAbortedAfter(signal, 1)]).toEqual([false, true]);
});
