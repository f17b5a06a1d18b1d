// Words what a pull did for the deploy after it, and the likely cause of each download. It is pure.

import { groupBy, unique } from '../collections.ts';
import { formatCount, formatDuration, formatList } from '../format.ts';
import { normaliseReference } from '../plan/reference.ts';
import { type Report, type ReportImage, reportImages } from '../report/report.ts';
import type { NamespaceActivity } from './read.ts';
import { type ContainerStart, containerStarts, downloadsAmong } from './starts.ts';

const MAX_DOWNLOAD_LINES = 20;

/** What is kept of a run that pulled, until its deploy is over. */
export interface FinishedPull extends Pick<Report, 'namespaces' | 'groups' | 'leftOut'> {
  readonly nodes: readonly Pick<Report['nodes'][number], 'name' | 'state' | 'reason'>[];
  /** In milliseconds since 1970, and whole seconds like the time of an event. */
  readonly endedAt: number;
}

export function finishedPull({ namespaces, groups, nodes, leftOut }: Report, now: number): FinishedPull {
  const states = nodes.map(({ name, state, reason }) => ({ name, state, reason }));
  return { namespaces, groups, nodes: states, leftOut, endedAt: now - (now % 1000) };
}

export interface DeployOutcome {
  readonly line: string;
  /** For the images that were downloaded, each with its likely cause and fix. */
  readonly downloads: readonly string[];
}

export function unknownOutcome(reason: string): DeployOutcome {
  return { line: `Whether the deploy's containers found their images is unknown: ${reason}`, downloads: [] };
}

/** Looks up what a pull did. */
class PullIndex {
  readonly images: ReadonlyMap<string, ReportImage>;
  private readonly nodes: ReadonlyMap<string, FinishedPull['nodes'][number]>;
  private readonly groups: readonly { readonly refs: ReadonlySet<string>; readonly nodes: ReadonlySet<string> }[];

  constructor(
    private readonly pull: FinishedPull,
    private readonly joinedAt: ReadonlyMap<string, number>,
  ) {
    this.images = new Map(reportImages(pull).map((image) => [image.ref, image]));
    this.nodes = new Map(pull.nodes.map((node) => [node.name, node]));
    this.groups = pull.groups.map(({ images, nodes }) => ({
      refs: new Set(images.map(({ ref }) => ref)),
      nodes: new Set(nodes),
    }));
  }

  private isPlacedOn(node: string, image: string): boolean {
    return this.groups.some(({ refs, nodes }) => refs.has(image) && nodes.has(node));
  }

  private hasJoinedSince(node: string): boolean {
    return (this.joinedAt.get(node) ?? 0) > this.pull.endedAt;
  }

  wasPulledTo(node: string, image: string): boolean {
    return this.isPlacedOn(node, image) && this.nodes.get(node)?.state === 'ready' && !this.hasJoinedSince(node);
  }

  /** Follows "likely cause:". */
  causeOf({ node, image, digest }: ContainerStart): string {
    const planned = this.images.get(image);
    if (!planned) {
      const leftOut = this.pull.leftOut.find((one) => normaliseReference(one.image) === image);
      return leftOut
        ? `it was left out (${leftOut.reason}); fix: check include and exclude, or add it to images`
        : 'it is not in the sources; fix: give the step what is deployed, or add it to images';
    }
    const joined = 'the node joined after the pull; fix: mode continuous warms new nodes';
    if (this.hasJoinedSince(node)) return joined;
    if (!this.isPlacedOn(node, image)) {
      const fix = 'fix: check node-selector and tolerations, or use mode continuous';
      return `the node was not among the image's nodes at the time of the pull; ${fix}`;
    }
    const { state, reason } = this.nodes.get(node) ?? {};
    if (state !== 'ready') return `the node was excused (${reason}); fix: mend that, and the next run warms it`;
    if (planned.digest && digest && digest !== planned.digest)
      return 'its tag has moved since the pull; fix: deploy the output pinned-images';
    return 'the kubelet collected the image after the pull; fix: set hold to the time that the deploy needs';
  }
}

function downloadLines(downloads: readonly ContainerStart[], index: PullIndex): string[] {
  const alike = [...groupBy(downloads, (one) => `${one.image} ${index.causeOf(one)}`).values()];
  const lines = alike.slice(0, MAX_DOWNLOAD_LINES).map((own) => {
    const pods = formatList(own.map(({ namespace, pod }) => `${namespace}/${pod}`));
    const nodes = formatList(unique(own.map(({ node }) => node)));
    const longest = own.reduce((most, { seconds }) => Math.max(most, seconds), 0);
    const isOver = own.every(({ outcome }) => outcome === 'downloaded');
    const how = isOver ? `was downloaded in ${formatDuration(longest)}` : 'is still being downloaded';
    return `${own[0].image} ${how} for ${pods} on ${nodes}. Likely cause: ${index.causeOf(own[0])}`;
  });
  const rest = alike.length - lines.length;
  return rest > 0 ? [...lines, `and ${rest} more; mode status lists the downloads`] : lines;
}

/** A node would have downloaded an image once, however many containers use it. */
function secondsSpared(found: readonly ContainerStart[], index: PullIndex): number {
  const pulled = found.filter(({ node, image }) => index.wasPulledTo(node, image));
  const once = [...groupBy(pulled, ({ node, image }) => `${node} ${image}`).values()];
  return once.reduce((sum, [{ image }]) => sum + (index.images.get(image)?.seconds ?? 0), 0);
}

function countLine(starts: readonly ContainerStart[], index: PullIndex): string {
  const started = starts.filter(({ outcome }) => outcome !== 'downloading');
  const found = started.filter(({ outcome }) => outcome === 'found');
  const waiting = starts.length - started.length;
  const spared = secondsSpared(found, index);
  const parts = [
    `${formatCount(started.length, 'container')} started`,
    ...(started.length > 0 ? [`${found.length} found the image on the node`] : []),
    ...(waiting > 0 ? [`${waiting} still waiting for a download`] : []),
  ];
  const gain = spared >= 0.05 ? `; the pull spared them about ${formatDuration(spared)} of downloading` : '';
  return `Since the pull: ${parts.join(', ')}${gain}`;
}

/** `joinedAt` has the cluster's nodes, or none if they were not read. */
export function explainDeploy(
  pull: FinishedPull,
  activity: NamespaceActivity,
  joinedAt: ReadonlyMap<string, number>,
  now: number,
): DeployOutcome {
  const refusal = `not allowed to list events in ${formatList(activity.unread)}`;
  if (activity.unread.length === pull.namespaces.length) return unknownOutcome(refusal);
  if (joinedAt.size > 0 && !pull.nodes.some(({ name }) => joinedAt.has(name)))
    return unknownOutcome('the kubeconfig now leads to a cluster with none of the nodes that pulled');

  const index = new PullIndex(pull, joinedAt);
  const pulled = (node: string, image: string) =>
    index.wasPulledTo(node, image)
      ? { at: pull.endedAt, digest: index.images.get(image)?.digest ?? undefined }
      : undefined;
  const starts = containerStarts(activity, { now, joinedAt, pulled }).filter(({ at }) => at >= pull.endedAt);
  const silence = 'no kubelet has told of one since the pull; mode status shows their downloads later';
  const line = starts.length > 0 ? countLine(starts, index) : unknownOutcome(silence).line;
  return {
    line: activity.unread.length > 0 ? `${line}; ${refusal}` : line,
    downloads: downloadLines(downloadsAmong(starts), index),
  };
}
