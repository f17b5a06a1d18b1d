// Keeps the process small on a cluster of thousands of nodes, and with sources of many megabytes.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const STOP_YOUNG_GROWTH = '--semi-space-growth-factor=1';
/** By then the young generation has some 32 MB, which is the most that Node 20 gives it. */
const LARGE_HEAP_BYTES = 40e6;
const CHECK_MILLISECONDS = 100;

/** Node 24 lets the young generation grow to 128 MB while sources are read, and reads them no faster for it. */
export async function withBoundedYoungGeneration<T>(work: () => Promise<T>): Promise<T> {
  const timer = setInterval(() => {
    if (getHeapStatistics().total_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString(STOP_YOUNG_GROWTH);
    clearInterval(timer);
  }, CHECK_MILLISECONDS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

/**
 * Has V8 use less memory, for some more CPU. Left alone, it lets both generations grow to several times what is live,
 * and makes every status in the old one once a few have outlived a collection. Its top-tier compiler takes 25 MB on
 * Node 24, and saves no CPU here. Unlike the limits on the heap's size, these settings work after start-up.
 */
export async function favorMemoryOverSpeed(): Promise<void> {
  setFlagsFromString(STOP_YOUNG_GROWTH);
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--optimize-for-size');
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Node 24 lets the young generation grow while it marks the old one, which takes long on a busy machine.
  setFlagsFromString('--no-separate-gc-phases');
  setFlagsFromString('--no-opt');
}
