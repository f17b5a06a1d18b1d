// Finds planned images among those that a node's status lists.
import type { ListedImageMatcher, NodeInfo } from '../cluster/nodes.ts';
import { matchesNode } from '../plan/match.ts';
import type { Image, Plan } from '../plan/plan.ts';
import { normaliseReference, repositoryName } from '../plan/reference.ts';

/** The names that one entry of a node's status must carry to prove the image. None can, if its tag may have moved. */
function namesToFind({ ref, reference, digest, mayBeStale }: Image): string[] | undefined {
  if (reference.digest) return [`${repositoryName(reference)}@${reference.digest}`];
  if (digest) return [ref, `${repositoryName(reference)}@${digest}`];
  return mayBeStale ? undefined : [ref];
}

/** Takes `node.status.images` as proof of presence. It lists only the largest images, so it never proves absence. */
export function listedImageMatcher(plan: Plan): ListedImageMatcher {
  const proofs = plan.images.map((image) => ({ ref: image.ref, names: namesToFind(image) }));
  const normal = new Map<string, string>();
  const normalised = (name: string) => normal.get(name) ?? normal.set(name, normaliseReference(name)).get(name) ?? name;
  return (images) => {
    const entryOf = new Map(images.flatMap((names, index) => names.map((name) => [normalised(name), index] as const)));
    const isHeld = ([first = '', ...rest]: readonly string[]) =>
      entryOf.has(first) && rest.every((name) => entryOf.get(name) === entryOf.get(first));
    return proofs.filter(({ names }) => names && isHeld(names)).map(({ ref }) => ref);
  };
}

/** A kubelet under disk pressure deletes every unused image, so only a pull may judge its node. */
export function unlessUnderPressure(match: ListedImageMatcher): ListedImageMatcher {
  return (images, node) => (node.hasDiskPressure ? [] : match(images, node));
}

/** The nodes that the plan takes in and that do not list all of their images. */
export function nodesMissingImages(plan: Plan, nodes: readonly NodeInfo[]): NodeInfo[] {
  return nodes.filter((node) =>
    plan.groups.some(
      (group) => matchesNode(group.placement, node) && group.images.some(({ ref }) => !node.listedImages.includes(ref)),
    ),
  );
}
