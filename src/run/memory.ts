// Keeps the process small on a cluster of thousands of nodes.

/**
 * Has V8 use less memory, for some more CPU. Left alone, it lets both generations grow to several times what is live,
 * and makes every status in the old one once a few have outlived a collection. Its top-tier compiler takes 25 MB on
 * Node 24, and saves no CPU here. Unlike the limits on the heap's size, these settings work after start-up.
 */
export async function favorMemoryOverSpeed(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--optimize-for-size');
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Node 24 lets the young generation grow while it marks the old one, which takes long on a busy machine.
  setFlagsFromString('--no-separate-gc-phases');
  setFlagsFromString('--no-opt');
}
