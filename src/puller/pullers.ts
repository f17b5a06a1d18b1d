// Splits a plan's groups into pullers.
import type { Group, Image, Plan } from '../plan/plan.ts';

/** One DaemonSet: some or all of a group's images. */
export interface Puller {
  readonly name: string;
  readonly group: Group;
  readonly images: readonly Image[];
}

/** What a puller is asked for at present. */
export interface PullerSpec {
  readonly images: readonly Image[];
  /** Undefined for every node that the placement takes in. */
  readonly nodes: ReadonlySet<string> | undefined;
  /** Nodes that are done, and whose pods are to make room for others. */
  readonly without?: ReadonlySet<string>;
  /** The most that a quota has room for in one pod. The puller's images then take turns. */
  readonly imagesPerPod?: number | undefined;
  /** Images that are also asked for by their digest, to see whether a node holds the same content under both names. */
  readonly compared?: readonly Image[];
  /** A new value makes the DaemonSet controller try at once to create the pods that are missing. */
  readonly nudges?: number;
}

/** A kubelet rewrites a pod's whole status for each change, and the pod's requests must fit beside users' pods. */
const MAX_IMAGES_PER_POD = 50;

interface Deal {
  readonly images: Image[];
  bytes: number;
}

export interface Spread {
  /** Whether the nodes are likely to lack an image. Without it, they lack all. */
  readonly isNew?: (image: Image) => boolean;
  /** Download sizes by reference, as far as they are known. */
  readonly sizes?: ReadonlyMap<string, number>;
}

/** The new images go first, so that they start first: each, from the largest, to the pod with the least to download. */
function deal(
  images: readonly Image[],
  podCount: number,
  { isNew = () => true, sizes = new Map() }: Spread,
): Image[][] {
  const known = images.flatMap(({ ref }) => sizes.get(ref) ?? []);
  const usual = known.length > 0 ? known.reduce((sum, bytes) => sum + bytes) / known.length : 1;
  const bytesOf = ({ ref }: Image) => Math.max(sizes.get(ref) ?? usual, 1);
  const pods = Array.from({ length: podCount }, (): Deal => ({ images: [], bytes: 0 }));
  const podWithLeast = (amountOf: (pod: Deal) => number) =>
    pods
      .filter((pod) => pod.images.length < MAX_IMAGES_PER_POD)
      .reduce((least, pod) => (amountOf(pod) < amountOf(least) ? pod : least));

  for (const image of images.filter(isNew).sort((a, b) => bytesOf(b) - bytesOf(a))) {
    const pod = podWithLeast(({ bytes }) => bytes);
    pod.images.push(image);
    pod.bytes += bytesOf(image);
  }
  for (const image of images.filter((one) => !isNew(one))) podWithLeast((pod) => pod.images.length).images.push(image);
  return pods.map((pod) => pod.images);
}

export function splitIntoPullers(
  plan: Plan,
  podsPerNode: number | ((group: Group) => number),
  nameOf: (group: Group, index: number, part: number) => string,
  spread: Spread = {},
): Puller[] {
  return plan.groups.flatMap((group, index) => {
    const { images } = group;
    const wanted = typeof podsPerNode === 'number' ? podsPerNode : podsPerNode(group);
    const podCount = Math.min(images.length, Math.max(wanted, Math.ceil(images.length / MAX_IMAGES_PER_POD)));
    return deal(images, podCount, spread).map((own, part) => ({
      name: nameOf(group, index, part),
      group,
      images: own,
    }));
  });
}
