// Decides for each container whether it found its image on the node or had to download it. It is pure.

import { FIELD_MANAGER } from '../cluster/resources.ts';
import { groupBy } from '../collections.ts';
import type { ImageEvent, NamespaceActivity, PodContainer } from './read.ts';

/** A check of a tag is a few requests to the registry, and hardly ever takes this long. */
const CHECK_SECONDS = 3;
/** For an image below this size, a download is not what makes a pull slow. */
const SMALL_BYTES = 5e6;
/** No node downloads and unpacks faster. */
const MAX_BYTES_PER_SECOND = 250e6;
/** How long an API server keeps events, by default. */
const EVENT_LIFETIME_MS = 3600e3;

export interface ContainerStart extends Pick<ImageEvent, 'namespace' | 'pod' | 'podUid' | 'node' | 'image' | 'at'> {
  /** `downloading` has not started yet. */
  readonly outcome: 'found' | 'downloaded' | 'downloading';
  readonly seconds: number;
  readonly digest: string | undefined;
}

/** A time at which a node held an image under its name, with what is known of the content. */
export interface Sighting {
  readonly at: number;
  readonly digest?: string | undefined;
  readonly bytes?: number | undefined;
}

/** Times are in milliseconds since 1970. */
export interface NodeHistory {
  readonly now: number;
  readonly joinedAt: ReadonlyMap<string, number>;
  /** When our own pull showed this image on this node. Its events may be in another namespace, or dropped. */
  readonly pulled: (node: string, image: string) => Sighting | undefined;
}

const agree = <T>(a: T | undefined, b: T | undefined) => a === undefined || b === undefined || a === b;

/**
 * Under `imagePullPolicy: Always` a kubelet words a check of the tag as it does a download. So they are told apart by
 * whether the node held that content before, and by whether the time that it took fits a download.
 */
function isDownload(pull: ImageEvent & Sighting, before: Sighting | undefined, history: NodeHistory): boolean {
  const { seconds, bytes } = pull;
  const wasHeld = before && agree(before.digest, pull.digest) && agree(before.bytes, bytes);
  if (seconds > CHECK_SECONDS) return !wasHeld || (bytes ?? SMALL_BYTES) >= SMALL_BYTES;
  if (wasHeld) return false;
  // On an older node, the event of an earlier pull may have expired.
  const isHistoryWhole = history.now - (history.joinedAt.get(pull.node) ?? 0) < EVENT_LIFETIME_MS;
  return before !== undefined || (isHistoryWhole && (bytes ?? 0) / seconds < MAX_BYTES_PER_SECOND);
}

/** Events have whole seconds. Within one, a pull ends after it starts, and a download comes before the checks of it. */
function inOrder(a: ImageEvent, b: ImageEvent): number {
  return a.at - b.at || Number(b.kind === 'pulling') - Number(a.kind === 'pulling') || b.seconds - a.seconds;
}

/** The containers of pods other than ours, oldest first. A restart counts again only if it downloaded. */
export function containerStarts({ events, pods }: NamespaceActivity, history: NodeHistory): ContainerStart[] {
  const podsByUid = new Map(pods.map((pod) => [pod.uid, pod]));
  const podsByNode = groupBy(pods, ({ node }) => node);
  const runsAlready = ({ node, image, at }: ImageEvent, digest: string | undefined) => {
    const runs = (one: PodContainer) => one.image === image && one.digest === digest && (one.runningSince ?? at) < at;
    return digest !== undefined && podsByNode.get(node)?.some(({ containers }) => containers.some(runs));
  };
  const lastSeen = new Map<string, Sighting>();
  const seenBefore = ({ node, image, at }: ImageEvent) =>
    [history.pulled(node, image), lastSeen.get(`${node} ${image}`)]
      .filter(
        (one): one is Sighting => one !== undefined && one.at <= at && one.at >= (history.joinedAt.get(node) ?? 0),
      )
      .sort((a, b) => b.at - a.at)[0];

  const outcomeOf = (event: ImageEvent, container: PodContainer | undefined): ContainerStart['outcome'] | undefined => {
    const mayOnlyCheck = container?.alwaysPulls ?? true;
    if (event.kind === 'failed') return undefined;
    if (event.kind === 'pulling') {
      const isPastCheck = !mayOnlyCheck || history.now - event.at > (CHECK_SECONDS + 1) * 1000;
      return container?.isBeingCreated && isPastCheck ? 'downloading' : undefined;
    }
    if (event.seconds === 0) return 'found';
    if (!mayOnlyCheck) return 'downloaded';
    const digest = container?.digest;
    if (runsAlready(event, digest)) return 'found';
    return isDownload({ ...event, digest }, seenBefore(event), history) ? 'downloaded' : 'found';
  };

  const starts = new Map<string, ContainerStart>();
  for (const event of [...events].sort(inOrder)) {
    const { namespace, pod, podUid, node, image, at, seconds, bytes } = event;
    const own = podsByUid.get(podUid);
    const container = own?.containers.find((one) => one.image === image);
    const outcome = outcomeOf(event, container);
    const digest = container?.digest;
    if (event.kind === 'pulled') lastSeen.set(`${node} ${image}`, { at, bytes, digest });
    if (own?.isOurs ?? pod.startsWith(`${FIELD_MANAGER}-`)) continue;

    const key = `${podUid} ${event.container} ${image}`;
    const known = starts.get(key)?.outcome;
    if (known === 'downloaded' || (known === 'found' && outcome !== 'downloaded')) continue;
    if (outcome) starts.set(key, { namespace, pod, podUid, node, image, at, seconds, digest, outcome });
    else starts.delete(key);
  }
  return [...starts.values()];
}

/** One for each pod and image. */
export function downloadsAmong(starts: readonly ContainerStart[]): ContainerStart[] {
  const downloads = starts.filter(({ outcome }) => outcome !== 'found');
  return [...groupBy(downloads, ({ podUid, image }) => `${podUid} ${image}`).values()].map(([first]) => first);
}
