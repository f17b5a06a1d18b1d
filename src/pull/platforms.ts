// Checks that images are built for their nodes' architectures.

import type { NodeInfo } from '../cluster/nodes.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure, imageProblem } from '../errors.ts';
import { matchesNode } from '../plan/match.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { Plan } from '../plan/plan.ts';
import type { Resolver } from '../registry/resolver.ts';

const ALSO_RUNS: Readonly<Record<string, string>> = { amd64: '386', arm64: 'arm' };

/** Refuses an image that has nothing for the architecture of a node that it is planned for. */
export async function checkPlatforms(
  ctx: RunContext,
  resolver: Resolver,
  plan: Plan,
  nodes: readonly NodeInfo[],
): Promise<void> {
  const platforms = await resolver.loadPlatforms(ctx, plan);
  const problems = plan.groups.flatMap(({ placement, images }) => {
    const matching = nodes.filter((node) => matchesNode(placement, node));
    const byArchitecture = groupBy(matching, (node) => node.labels[ARCH_LABEL]);
    const needed = unique([...byArchitecture.keys(), placement.nodeSelector[ARCH_LABEL]]).filter(
      (name) => name !== undefined,
    );
    return images.flatMap((image) => {
      const offered = platforms.get(image.ref)?.map((platform) => platform.architecture);
      if (!offered) return [];
      const missing = needed.filter((name) => !offered.includes(name) && !offered.includes(ALSO_RUNS[name] ?? name));
      if (missing.length === 0) return [];
      const nodeNames = missing.flatMap((name) => byArchitecture.get(name) ?? []).map((node) => node.name);
      const detail = `it is built for ${unique(offered).join(', ') || 'no Linux platform'}, not ${missing.join(', ')}`;
      return [imageProblem('wrong-platform', image, nodeNames, detail)];
    });
  });
  if (problems.length > 0) throw new Failure(...problems);
}
