import { vi } from 'vitest';

/** Retries until `check` stops throwing, and gives what it returned. The limit only bounds a failing test. */
export function eventually(check, seconds = 60) {
  return vi.waitFor(check, { timeout: seconds * 1000, interval: 250 });
}
