// Asks registries what no kubelet tells: whether an image is built for its nodes, and whether one exists that no node tried.

import type { NodeInfo } from '../cluster/nodes.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure, imageProblem, type Problem } from '../errors.ts';
import { matchesNode } from '../plan/match.ts';
import type { Need } from '../plan/need.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { asList, getPath } from '../yaml/fields.ts';

const ALSO_RUNS: Readonly<Record<string, string>> = { amd64: '386', arm64: 'arm' };

function withWayOut(problem: Problem, when: string): Problem {
  return { ...problem, fix: `${problem.fix}; if ${when}, set resolve-digests to false` };
}

/** An image volume is data, and a kubelet mounts one of any platform. */
function isOnlyMounted({ pod, image }: Need): boolean {
  const has = (field: string, ...path: string[]) =>
    asList(pod?.spec[field]).some((one) => getPath(one, ...path) === image);
  return has('volumes', 'image', 'reference') && !has('containers', 'image') && !has('initContainers', 'image');
}

/**
 * Refuses an image that has nothing for the architecture of a node that it is planned for. It goes by the manifests of
 * resolved digests, and by those that were read for their sizes.
 */
export async function checkPlatforms(
  ctx: RunContext,
  { resolver, plan, needs }: PlannedTarget,
  nodes: readonly NodeInfo[],
): Promise<void> {
  const platforms = await resolver.loadPlatforms(ctx, plan);
  const running = new Set(needs.filter((need) => !isOnlyMounted(need)).map(({ ref }) => ref));
  const problems = plan.groups.flatMap(({ placement, images }) => {
    const matching = nodes.filter((node) => matchesNode(placement, node));
    const byArchitecture = groupBy(matching, (node) => node.labels[ARCH_LABEL]);
    const needed = unique([...byArchitecture.keys(), placement.nodeSelector[ARCH_LABEL]]).filter(
      (name) => name !== undefined,
    );
    return images.flatMap((image) => {
      const offered =
        platforms.get(image.ref)?.map((platform) => platform.architecture) ?? resolver.layers.architectures(image.ref);
      if (!offered || !running.has(image.ref)) return [];
      const missing = needed.filter((name) => !offered.includes(name) && !offered.includes(ALSO_RUNS[name] ?? name));
      if (missing.length === 0) return [];
      const nodeNames = missing.flatMap((name) => byArchitecture.get(name) ?? []).map((node) => node.name);
      const detail = `it is built for ${unique(offered).join(', ') || 'no Linux platform'}, not ${missing.join(', ')}`;
      return [withWayOut(imageProblem('wrong-platform', image, nodeNames, detail), 'the nodes emulate its platform')];
    });
  });
  if (problems.length > 0) throw new Failure(...problems);
}

/** A pool at zero can show nothing, so its images are looked up, if their registry can be asked. */
export async function checkUntried(
  ctx: RunContext,
  { resolver: { layers }, plan }: PlannedTarget,
  outcome: PullOutcome,
): Promise<PullOutcome> {
  if (outcome.problems.length > 0) return outcome;
  const ready = new Set(outcome.nodes.filter(({ state }) => state === 'ready').map(({ name }) => name));
  const reached = [...outcome.groupNodes].filter(([, names]) => names.some((name) => ready.has(name)));
  const tried = new Set(reached.flatMap(([{ images }]) => images));
  const untried = plan.images.filter((image) => !tried.has(image));
  await layers.load(ctx, untried, ['amd64']);
  const problems = untried.flatMap((image) => {
    const detail = layers.whyMissing(image.ref);
    return detail ? [withWayOut(imageProblem('image-not-found', image, [], detail), 'only the nodes can get it')] : [];
  });
  return { ...outcome, problems };
}
