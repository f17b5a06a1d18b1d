// The rollout policy of `max-parallel-nodes`.
import { type Share, shareOf } from '../../share.ts';
import { worstByNode } from '../../status/conditions.ts';
import { pullingNodes, type RolloutPolicy } from './policy.ts';

export function wavePolicy(maxParallelNodes: Share): RolloutPolicy {
  return {
    admit(waiting, status, observed) {
      const pulling = pullingNodes(status, observed);
      const places = shareOf(maxParallelNodes, worstByNode(status.verdicts).length) - pulling.size;
      // A node that has begun is finished first.
      const queue = waiting
        .filter((node) => !pulling.has(node))
        .sort((a, b) => Number(b.past.hasRun) - Number(a.past.hasRun));
      return [...waiting.filter((node) => pulling.has(node)), ...queue.slice(0, Math.max(places, 0))];
    },
  };
}
