// Chooses a run's rollout policies. A new one is a file here, a line below, and its option in options/table.ts
// and run/stage-options.ts.
import type { Share } from '../../share.ts';
import type { RolloutPolicy } from './policy.ts';
import { seedPolicy } from './seeds.ts';
import { wavePolicy } from './waves.ts';

export interface RolloutOptions {
  readonly seedNodes: Share | undefined;
  readonly maxParallelNodes: Share;
}

export function rolloutPolicies({ seedNodes, maxParallelNodes }: RolloutOptions): RolloutPolicy[] {
  const isLimited = maxParallelNodes.kind === 'count' || maxParallelNodes.amount < 100;
  return [...(seedNodes ? [seedPolicy(seedNodes)] : []), ...(isLimited ? [wavePolicy(maxParallelNodes)] : [])];
}
