// Answers whether a node holds an image, from the list in its status and from the statuses of our containers.
import type { ListedImageMatcher, NodeInfo } from '../cluster/nodes.ts';
import type { ContainerStatus } from '../cluster/resources.ts';
import { matchesNode } from '../plan/match.ts';
import type { Image, Plan } from '../plan/plan.ts';
import { normaliseReference, parseReference, repositoryName } from '../plan/reference.ts';
import { classifyPullError, DISK_FULL, IMAGE_STORE_ERROR, isPermanent, type PullError } from './pull-errors.ts';

export interface Signs {
  /** Whether the node lists it, or a container has shown it. */
  readonly isShown: boolean;
  readonly isRunning?: boolean;
  readonly hasFailed?: boolean;
}

/**
 * A kubelet under disk pressure deletes every image that does not run. Lists are cut and statuses lag, so only a failed
 * pull shows that an image is missing, and only if the kubelet would not have asked the registry anyway.
 */
export function presenceOf(
  node: Pick<NodeInfo, 'hasDiskPressure'> | undefined,
  image: Pick<Image, 'mayBeStale'>,
  { isShown, isRunning, hasFailed }: Signs,
): 'held' | 'missing' | 'unknown' {
  if (isShown) return node?.hasDiskPressure && !isRunning ? 'unknown' : 'held';
  return hasFailed && !image.mayBeStale ? 'missing' : 'unknown';
}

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

/** Leaves out what a node lists and may be about to delete. */
export function unlessUnderPressure(match: ListedImageMatcher): ListedImageMatcher {
  return (images, node) =>
    presenceOf(node, { mayBeStale: false }, { isShown: true }) === 'held' ? match(images, node) : [];
}

/** The nodes that the plan takes in and that do not list all of their images. */
export function nodesMissingImages(plan: Plan, nodes: readonly NodeInfo[]): NodeInfo[] {
  return nodes.filter((node) =>
    plan.groups.some(
      (group) => matchesNode(group.placement, node) && group.images.some(({ ref }) => !node.listedImages.includes(ref)),
    ),
  );
}

/** What a pod's status says of one of its images. */
export type ImageStatus =
  | { readonly kind: 'waiting' }
  /** `digest` is there only where it is not the one that was resolved, and `comparison` where the pod asks for both. */
  | { readonly kind: 'pulled'; readonly digest?: string; readonly comparison?: 'pending' | 'differs' }
  /** A back-off does not always repeat its error. */
  | { readonly kind: 'failing'; readonly error: PullError | undefined; readonly isBackingOff?: boolean };

const WAITING: ImageStatus = { kind: 'waiting' };
const PULLED: ImageStatus = { kind: 'pulled' };

/** A kubelet gives these only once it has the image. */
const AFTER_PULL = /^(?:CreateContainerConfigError|CreateContainerError|RunContainerError|CrashLoopBackOff)$/;
const DURING_PULL =
  /^(?:ErrImage(?:Never)?Pull|ImagePullBackOff|RegistryUnavailable|ImageInspectError|InvalidImageName|SignatureValidationFailed)$/;

/**
 * The digest that a node reports in place of the resolved one. A runtime may name an image after any repository that
 * it once got the same content from, and such a digest cannot be compared.
 */
function otherDigest(imageID: string, image: Image | undefined): string | undefined {
  if (!image?.digest) return undefined;
  const reported = parseReference(imageID.replace(/^[a-z-]+:\/\//, ''));
  if (typeof reported === 'string' || repositoryName(reported) !== repositoryName(image.reference)) return undefined;
  return reported.digest === image.digest ? undefined : reported.digest;
}

/** `twin` asks for the image by its resolved digest. A runtime gives one content the same id under all of its names. */
export function imageStatusOf(status: ContainerStatus | undefined, image?: Image, twin?: ContainerStatus): ImageStatus {
  if (status?.imageID) {
    const digest = otherDigest(status.imageID, image);
    if (!digest || twin?.imageID === status.imageID) return PULLED;
    if (!twin) return { kind: 'pulled', digest };
    const own = imageStatusOf(twin);
    const differs = own.kind === 'pulled' || (own.kind === 'failing' && isPermanent(own.error));
    return { kind: 'pulled', digest, comparison: differs ? 'differs' : 'pending' };
  }
  const { reason = '', message = '' } = status?.state?.waiting ?? {};
  const isStoreFault = message !== '' && (DISK_FULL.test(message) || IMAGE_STORE_ERROR.test(message));
  if (!isStoreFault && !DURING_PULL.test(reason)) return AFTER_PULL.test(reason) ? PULLED : WAITING;
  return {
    kind: 'failing',
    error: /^Back-off pulling image "[^"]*"$/.test(message) ? undefined : classifyPullError(message),
    isBackingOff: reason === 'ImagePullBackOff',
  };
}
