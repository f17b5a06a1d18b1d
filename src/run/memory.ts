// Keeps the process small on a cluster of thousands of nodes.

/**
 * Has V8 use less memory, for some more CPU. Left alone, it grows its young generation to 32 MB or more and lets the
 * old one reach several times what is live, which on 5,000 nodes came to 85 MB of the peak. Its top-tier optimizing
 * compiler took another 25 MB on Node 24, and saved no CPU there.
 * And where a status outlives a collection or two, V8 would make all later ones in the old generation.
 * Unlike the limits on the heap's size, these settings are read each time they are used, so they work after start-up.
 */
export async function favorMemoryOverSpeed(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--no-opt');
  setFlagsFromString('--no-allocation-site-pretenuring');
}
