// The rollout policy of `seed-nodes`: a few nodes pull each image first, and fill a cache or mirror for the rest.
import { getOrAdd, groupBy } from '../../collections.ts';
import { ARCH_LABEL } from '../../plan/placement.ts';
import { type Share, shareOf } from '../../share.ts';
import { counts } from '../../status/conditions.ts';
import type { NodeView } from '../../status/views.ts';
import { pullingNodes, type RolloutPolicy } from './policy.ts';

/** The nodes of one architecture that count for one image. They download the same layers. */
interface Cohort {
  nodes: number;
  holding: number;
  /** The nodes that are pulling it, and are not stuck. */
  seeding: number;
}

/** A seed that gives up its place is replaced by another node. */
export function seedPolicy(seedNodes: Share): RolloutPolicy {
  return {
    admit(waiting, status, observed) {
      const pulling = pullingNodes(status, observed);
      const cohorts = new Map<string, Cohort>();
      const lacking = new Map<NodeView, Cohort[]>();
      const counted = status.verdicts.filter((one) => counts(one) && one.state !== 'excused');
      for (const [node, own] of groupBy(counted, ({ node }) => node)) {
        const missing = new Set(own.flatMap(({ missing }) => missing.map(({ ref }) => ref)));
        for (const ref of new Set(own.flatMap(({ puller }) => puller.puller.images.map(({ ref }) => ref)))) {
          const cohort = getOrAdd(cohorts, `${node.info?.labels[ARCH_LABEL]} ${ref}`, () => ({
            nodes: 0,
            holding: 0,
            seeding: 0,
          }));
          cohort.nodes += 1;
          if (!missing.has(ref)) cohort.holding += 1;
          else if (pulling.has(node)) cohort.seeding += 1;
          else getOrAdd(lacking, node, () => []).push(cohort);
        }
      }
      const lacksSeeds = ({ nodes, holding, seeding }: Cohort) => holding + seeding < shareOf(seedNodes, nodes);
      // A seed that has begun goes on before another starts.
      return waiting
        .toSorted((a, b) => Number(b.past.hasRun) - Number(a.past.hasRun))
        .filter((node) => {
          const unseeded = lacking.get(node)?.filter(({ nodes, holding }) => holding < shareOf(seedNodes, nodes)) ?? [];
          if (!unseeded.every(lacksSeeds)) return false;
          for (const cohort of unseeded) cohort.seeding += 1;
          return true;
        });
    },
  };
}
