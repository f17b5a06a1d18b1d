// Reads what the list of images in a node's status proves, and what it may have left out.
import { type NodeInfo, toNodeInfo } from '../../cluster/nodes.ts';
import type { ObjectTypes } from '../../cluster/resources.ts';
import type { Image, Plan } from '../../plan/plan.ts';
import { normaliseReference, repositoryName } from '../../plan/reference.ts';
import { listedImageMatcher } from '../presence.ts';

export interface ListedNode extends NodeInfo {
  /** `whole`: it reaches down to the smallest image that a node has. `cut`: it may not. */
  readonly list: 'whole' | 'cut' | 'empty';
  readonly smallestBytes: number;
  /** The sizes of its `listedImages`. */
  readonly listedBytes: readonly number[];
  /** The references that the list may hold in a form that proves nothing. */
  readonly ambiguous: readonly string[];
}

/** A kubelet's defaults. The first can be configured, and the API does not say what it is. */
const DEFAULT_MAX_IMAGES = 50;
const MAX_NAMES = 5;
/** The image of every pod's sandbox, of less than a megabyte. */
const SANDBOX_IMAGE = /[/-]pause(?:-[a-z0-9]+)?[:@]/;

function extentOf(entries: readonly (readonly string[])[]): ListedNode['list'] {
  if (entries.length === 0) return 'empty';
  const hasSandbox = entries.some((names) => names.some((name) => SANDBOX_IMAGE.test(name)));
  return hasSandbox && entries.length !== DEFAULT_MAX_IMAGES ? 'whole' : 'cut';
}

/** What a mirror keeps of a name: the last part of the repository, and the digest or else the tag. */
function endOf(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1).replace(/:[^@]*@/, '@');
}

export function listedNodeReader(plan: Plan): (node: ObjectTypes['nodes']) => ListedNode {
  const match = listedImageMatcher(plan);
  const sought = plan.images.map((image) => ({ image, end: endOf(image.ref), name: repositoryName(image.reference) }));
  const endOfRef = new Map(sought.map(({ image, end }) => [image.ref, end]));
  return (node) => {
    const images = node.status?.images ?? [];
    const entries = images.map(({ names }) => names ?? []);
    const info = toNodeInfo(node, match);
    const byEnd = new Map(images.flatMap((entry) => (entry.names ?? []).map((name) => [endOf(name), { name, entry }])));
    const crowded = entries.filter((names) => names.length >= MAX_NAMES).flat();
    const crowdedRepositories = new Set(
      crowded.map((name) => normaliseReference(name).replace(/(?::[^/@]*)?(?:@.*)?$/, '')),
    );
    const isAmbiguous = (image: Image, end: string, repository: string) => {
      const similar = byEnd.get(end);
      // Under its own tag and another digest, it is an earlier image.
      const isOutdated = similar && image.digest && normaliseReference(similar.name) === image.ref;
      return crowdedRepositories.has(repository) || (similar !== undefined && !isOutdated);
    };
    return {
      ...info,
      list: extentOf(entries),
      smallestBytes: images.reduce((least, { sizeBytes = 0 }) => Math.min(least, sizeBytes), Number.POSITIVE_INFINITY),
      listedBytes: info.listedImages.map((ref) => byEnd.get(endOfRef.get(ref) ?? '')?.entry.sizeBytes ?? 0),
      ambiguous: sought
        .filter(({ image, end, name }) => isAmbiguous(image, end, name) && !info.listedImages.includes(image.ref))
        .map(({ image }) => image.ref),
    };
  };
}
