// Decides for each node and image whether it is held, missing or unknown. It is pure.

import { poolOf } from '../../cluster/nodes.ts';
import { compareStrings, groupBy, unique } from '../../collections.ts';
import { formatCount } from '../../format.ts';
import { matchesNode } from '../../plan/match.ts';
import { ARCH_LABEL } from '../../plan/placement.ts';
import type { Image, Plan } from '../../plan/plan.ts';
import { presenceOf } from '../presence.ts';
import type { NodeResult } from '../results.ts';
import type { ListedNode } from './image-list.ts';
import type { PodTrace, PulledEvent } from './traces.ts';

/** A kubelet reads its images every 30 s, and posts its status every 10 s. */
export const LIST_LAG_SECONDS = 45;
/** A kubelet's allowance of events for a pod lasts for the helper and this many images. */
const IMAGES_WITH_EVENTS = 5;
/** Nodes of one architecture agree on an image's size, unless their runtimes differ. */
const SIZE_MARGIN = 2;

/** Times are in milliseconds since 1970. */
export interface Evidence {
  readonly nodes: readonly ListedNode[];
  readonly pods: readonly PodTrace[];
  /** Undefined if they may not be read. */
  readonly events: readonly PulledEvent[] | undefined;
  readonly recorded: ReadonlySet<Image>;
  readonly recordedAt: number;
  /** When the nodes were listed. */
  readonly now: number;
}

export interface Judgement {
  readonly nodes: NodeResult[];
  /** How many nodes have just pulled something that their status may be about to list. */
  readonly lagging: number;
}

type Presence = { readonly kind: 'held' | 'missing' } | { readonly kind: 'unknown'; readonly why: string };

const HELD: Presence = { kind: 'held' };
const MISSING: Presence = { kind: 'missing' };
const unknown = (why: string): Presence => ({ kind: 'unknown', why });
const LAGGING = unknown('its status lags behind a recent pull');
const UNKNOWN = {
  tagMayMove: unknown('a tag may have moved, and its digest was not resolved'),
  notReady: unknown('it is NotReady'),
  pressure: unknown('it is under disk pressure, and deletes the images that are not in use'),
  underWay: unknown('a pull is under way'),
  ambiguous: unknown('its status may list the image under another name'),
  otherDigest: unknown('a puller runs the image under another digest'),
  cut: unknown('its status lists only its largest images'),
  empty: unknown('its status lists no images'),
  contradicted: unknown('a puller runs an image that its status does not list'),
  noEvents: unknown('its status may lag behind a pull, and events cannot be read'),
};

/** The evidence about one node. */
interface NodeEvidence {
  readonly node: ListedNode;
  readonly pods: readonly PodTrace[];
  readonly events: readonly PulledEvent[];
  /** Whether any node lists images, so that an empty list does not mean that kubelets are told to list none. */
  readonly areListsOn: boolean;
  /** The image's size, as another node lists it. */
  readonly bytesOf: (image: Image) => number;
}

/** Why an image that the node does not list may be there all the same, lag aside. */
function doubtAboutList(all: Evidence, own: NodeEvidence, image: Image): Presence | undefined {
  const { node, pods, events } = own;
  if (node.ambiguous.includes(image.ref))
    return image.mayBeStale && !image.digest ? UNKNOWN.tagMayMove : UNKNOWN.ambiguous;
  if (node.list === 'cut') return own.bytesOf(image) > SIZE_MARGIN * node.smallestBytes ? undefined : UNKNOWN.cut;
  if (node.list === 'whole') return undefined;
  const hasPulled = pods.length + events.length > 0 || (all.recorded.has(image) && node.createdAt <= all.recordedAt);
  return own.areListsOn && !hasPulled ? undefined : UNKNOWN.empty;
}

function isRecent({ now }: Evidence, at: number): boolean {
  return now - at < LIST_LAG_SECONDS * 1000;
}

function mayHaveJustPulled(all: Evidence, { node, events }: NodeEvidence, image: Image): boolean {
  const isRecorded = all.recorded.has(image);
  // Events are dropped after a pod's first few images, so any of the node's stands for all of the record's.
  if (events.some(({ ref, at }) => isRecent(all, at) && (isRecorded || ref === image.ref))) return true;
  return isRecorded && isRecent(all, all.recordedAt) && node.createdAt <= all.recordedAt;
}

function judgeImage(all: Evidence, own: NodeEvidence, image: Image): Presence {
  const { node, pods } = own;
  const isRunning = pods.some((pod) => pod.running.includes(image));
  const wouldStay = presenceOf(node, image, { isShown: true, isRunning }) === 'held';
  if (node.listedImages.includes(image.ref)) return wouldStay ? HELD : UNKNOWN.pressure;

  const doubt = doubtAboutList(all, own, image);
  const isFresh = ({ changedAt }: PodTrace) => isRecent(all, changedAt);
  // An image that no container runs may have been collected since.
  const proof = pods.find((pod) => pod.running.includes(image) || (isFresh(pod) && pod.shown.includes(image)));
  if (proof && image.mayBeStale && !image.digest) return UNKNOWN.tagMayMove;
  if (!node.isReady) return UNKNOWN.notReady;
  if (proof && !wouldStay) return UNKNOWN.pressure;
  if (proof) return doubt || isFresh(proof) ? HELD : UNKNOWN.contradicted;

  if (mayHaveJustPulled(all, own, image)) return LAGGING;
  const hasFailed = pods.some((pod) => pod.failing.includes(image));
  if (presenceOf(node, image, { isShown: false, hasFailed }) === 'missing') return MISSING;
  const lastTold = all.events ? IMAGES_WITH_EVENTS : 0;
  if (pods.some((pod) => (pod.waiting.get(image) ?? 0) > lastTold)) return UNKNOWN.underWay;
  if (pods.some((pod) => pod.otherDigest.includes(image))) return UNKNOWN.otherDigest;
  return doubt ?? (all.recorded.has(image) && !all.events ? UNKNOWN.noEvents : MISSING);
}

function resultOf(node: ListedNode, images: readonly Image[], presences: readonly Presence[]): NodeResult {
  const refs = (kind: Presence['kind']) =>
    images.filter((_, index) => presences[index]?.kind === kind).map(({ ref }) => ref);
  const missing = refs('missing');
  const doubts = unique(presences).flatMap((presence) => (presence.kind === 'unknown' ? presence.why : []));
  const reasons = [...(missing.length > 0 ? [`it lacks ${formatCount(missing.length, 'image')}`] : []), ...doubts];
  return {
    name: node.name,
    state: reasons.length > 0 ? 'pending' : 'ready',
    reason: reasons.join('; ') || null,
    seconds: null,
    missing,
    unknown: refs('unknown'),
    pool: poolOf(node),
    ...(doubts.length > 0 ? { whyUnknown: doubts.join('; ') } : {}),
  };
}

function listedSizes(nodes: readonly ListedNode[]): (node: ListedNode, image: Image) => number {
  const byArchitecture = [...groupBy(nodes, ({ labels }) => labels[ARCH_LABEL])].map(([architecture, own]) => {
    const sizes = new Map<string, number>();
    for (const { listedImages, listedBytes } of own) {
      for (const [index, ref] of listedImages.entries()) {
        sizes.set(ref, Math.min(listedBytes[index] ?? 0, sizes.get(ref) ?? Number.POSITIVE_INFINITY));
      }
    }
    return [architecture, sizes] as const;
  });
  const known = new Map(byArchitecture);
  return ({ labels }, { ref }) => known.get(labels[ARCH_LABEL])?.get(ref) ?? 0;
}

/** An image is `held` only on proof, and `missing` only where the node would have listed it. */
export function judgeNodes(plan: Plan, all: Evidence): Judgement {
  const podsByNode = groupBy(all.pods, ({ node }) => node);
  const eventsByNode = groupBy(all.events ?? [], ({ node }) => node);
  const areListsOn = all.nodes.some(({ list }) => list !== 'empty');
  const bytesOn = listedSizes(all.nodes);
  const nodes: NodeResult[] = [];
  let lagging = 0;
  for (const node of all.nodes) {
    const groups = plan.groups.filter(({ placement }) => matchesNode(placement, node));
    if (groups.length === 0) continue;
    const own: NodeEvidence = {
      node,
      // What is older than the node tells of another machine of the same name.
      pods: podsByNode.get(node.name)?.filter(({ createdAt }) => createdAt >= node.createdAt) ?? [],
      events: eventsByNode.get(node.name)?.filter(({ at }) => at >= node.createdAt) ?? [],
      areListsOn,
      bytesOf: (image) => bytesOn(node, image),
    };
    const images =
      groups.length === 1 && groups[0] ? groups[0].images : unique(groups.flatMap((group) => group.images));
    const presences = images.map((image) => judgeImage(all, own, image));
    if (presences.includes(LAGGING)) lagging++;
    nodes.push(resultOf(node, images, presences));
  }
  return { nodes: nodes.sort((a, b) => compareStrings(a.name, b.name)), lagging };
}
