// Before a pull: refuses what will not fit on a node's disk, and warns of what may not stay there.
import type { Cluster } from '../cluster/cluster.ts';
import type { ListedImageMatcher } from '../cluster/nodes.ts';
import { unique } from '../collections.ts';
import { Failure } from '../errors.ts';
import { formatCount, formatList } from '../format.ts';
import type { Image } from '../plan/plan.ts';
import { parseReference, repositoryName } from '../plan/reference.ts';
import { containerName } from '../puller/names.ts';
import type { SizedImage } from '../registry/layers.ts';
import type { Run } from '../run/run.ts';
import type { ProbeAnswer } from '../status/probe.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import {
  diskFullProblem,
  downloadOf,
  type Fit,
  fitOf,
  fitWarnings,
  isClearOfPressure,
  isTiny,
  UNPACK_FACTOR,
} from './fit.ts';
import { type DiskNode, listDiskNodes } from './nodes.ts';
import { type DiskScope, probeNodes } from './probe-nodes.ts';

export interface RoomCheck extends DiskScope {
  /** The names of the nodes that the pull cannot bring near disk pressure. */
  readonly safe: ReadonlySet<string>;
}

type Answers = ReadonlyMap<string, ProbeAnswer>;

/** How many images are looked up for layers that they may share, and how many one probe asks a node for. */
const MAX_HELD_IMAGES = 30;
const MAX_PROBED_IMAGES = 50;
/** A few images unpack to much more than most do. */
const SAFETY_FACTOR = 2;

function architecturesOf(nodes: readonly DiskNode[]): string[] {
  return unique(nodes.map(({ architecture }) => architecture));
}

/** The images that the nodes hold from the registries of those that they lack. Other versions of these come first. */
function relatedImages(nodes: readonly DiskNode[]): SizedImage[] {
  const lacking = unique(nodes.flatMap((node) => node.lacking)).map(({ reference }) => reference);
  const held = unique(nodes.flatMap((node) => node.held)).flatMap((ref) => {
    const reference = parseReference(ref);
    return typeof reference === 'string' ? [] : [{ ref, reference, digest: undefined }];
  });
  const versions = held.filter((one) =>
    lacking.some((other) => repositoryName(other) === repositoryName(one.reference)),
  );
  const neighbours = held.filter((one) => lacking.some((other) => other.registry === one.reference.registry));
  return unique([...versions, ...neighbours]).slice(0, MAX_HELD_IMAGES);
}

/** A node's status lists only its largest images, and those half a minute late. So its kubelet is asked. */
async function askForImages(
  run: Run,
  scope: DiskScope,
  nodes: readonly DiskNode[],
  images: readonly Image[],
): Promise<DiskNode[]> {
  const exact = (image: Image) =>
    image.digest ? { ...image, ref: `${repositoryName(image.reference)}@${image.digest}` } : image;
  const answers = await probeNodes(run, scope, nodes, images.map(exact));
  return nodes.map((node) => {
    const isPresent = (image: Image) => answers.get(node.info.name)?.present.includes(containerName(image));
    const held = [...node.held, ...node.lacking.filter(isPresent).map(({ ref }) => ref)];
    return { ...node, held, lacking: node.lacking.filter((image) => !isPresent(image)) };
  });
}

/** What a node holds takes some asking, so it is looked into only where the whole download would be too much. */
async function judge(run: Run, scope: DiskScope, nodes: readonly DiskNode[], answers: Answers): Promise<Fit[]> {
  const { layers } = scope.target.resolver;
  const misfits = (some: readonly DiskNode[]) =>
    some
      .flatMap((node) => fitOf(node, downloadOf(node, layers), answers.get(node.info.name)?.measurement) ?? [])
      .filter(({ kind }) => kind !== 'fits');
  const tight = misfits(nodes).map(({ node }) => node);
  await layers.load(run, relatedImages(tight), architecturesOf(tight));
  const stillTight = misfits(tight).map(({ node }) => node);
  const canBeAsked = ({ info }: DiskNode) =>
    answers.get(info.name)?.measurement && !answers.get(info.name)?.alwaysPulls;
  let asked = stillTight.filter(canBeAsked);
  const images = unique(asked.flatMap(({ lacking }) => lacking)).filter((image) => image.digest || !image.mayBeStale);
  for (let start = 0; start < images.length && asked.length > 0; start += MAX_PROBED_IMAGES) {
    const answered = await askForImages(run, scope, asked, images.slice(start, start + MAX_PROBED_IMAGES));
    asked = misfits(answered).map(({ node }) => node);
  }
  return misfits([...asked, ...stillTight.filter((node) => !canBeAsked(node))]);
}

/** Throws `disk-full`. Undefined if nodes may not be read. */
export async function checkRoom(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  matchListedImages?: ListedImageMatcher,
): Promise<RoomCheck | undefined> {
  const { settings, log } = run;
  const { layers } = target.resolver;
  const nodes = await listDiskNodes(run, cluster, target.plan, matchListedImages);
  if (!nodes) {
    if (settings['disk-check']) log.info('Not checking the room on disks, as nodes may not be listed');
    return undefined;
  }
  const scope = { cluster, target, nodes };
  const safe = new Set(nodes.filter(({ lacking }) => lacking.length === 0).map(({ info }) => info.name));
  if (!settings['disk-check']) return { ...scope, safe };

  // The pull itself names a node that is down, leaving or under pressure already.
  const cold = nodes.filter(
    ({ info }) => !safe.has(info.name) && info.isReady && !info.isLeaving && !info.hasDiskPressure,
  );
  await layers.load(run, unique(cold.flatMap(({ lacking }) => lacking)), architecturesOf(cold));
  const unsizedOn = ({ lacking, architecture }: DiskNode) => lacking.filter(({ ref }) => !layers.of(ref, architecture));
  const unsized = unique(cold.flatMap(unsizedOn));
  if (unsized[0]) {
    const refs = formatList(unsized.map(({ ref }) => ref));
    log.info(`Not checking the room on disks for ${refs}, as the size is unknown: ${layers.whyUnknown(unsized[0])}`);
  }

  const large = cold.filter((node) => !isTiny(node, downloadOf(node, layers)));
  if (large.length > 0) log.info(`Measuring the room on ${formatCount(large.length, 'node')}`);
  const answers: Answers = large.length > 0 ? await probeNodes(run, scope, large) : new Map();
  const unmeasured = large.map(({ info }) => info.name).filter((name) => !answers.get(name)?.measurement);
  if (unmeasured.length > 0)
    log.info(`The room on the disk is unknown, as it could not be measured: ${formatList(unmeasured)}`);

  const fits = await judge(run, scope, large, answers);
  const full = fits.filter(({ kind }) => kind === 'full');
  if (full.length > 0) throw new Failure(diskFullProblem(full));
  for (const warning of fitWarnings(fits)) log.warn(warning);

  for (const node of cold.filter((one) => unsizedOn(one).length === 0)) {
    const download = downloadOf(node, layers);
    const measurement = answers.get(node.info.name)?.measurement;
    const isSafe = measurement
      ? isClearOfPressure(node, measurement, download * UNPACK_FACTOR * SAFETY_FACTOR)
      : isTiny(node, download);
    if (isSafe) safe.add(node.info.name);
  }
  return { ...scope, safe };
}
