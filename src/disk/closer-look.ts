// Finds out what a node really lacks. That takes some asking, so it is done only for nodes that their guards held back.
import type { ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Image } from '../plan/plan.ts';
import { normaliseReference, parseReference, repositoryName } from '../plan/reference.ts';
import type { SpaceNeed } from '../puller/disk-guard.ts';
import { type PullRecord, recordedLayers } from '../record/record.ts';
import { type LayerIndex, layerKey, type SizedImage } from '../registry/layers.ts';
import type { PullOutcome } from '../status/wait.ts';
import { lackingOn, type Survey, spaceFor } from './need.ts';
import { listDiskNodes, USUAL_ARCHITECTURE } from './nodes.ts';

export interface Evidence {
  readonly layers: LayerIndex;
  /** Where pullers run. */
  readonly namespaces: readonly string[];
  readonly record: PullRecord | undefined;
}

/** How many images are looked up for the layers that they may share. */
const MAX_RELATED_IMAGES = 30;
/** A node lists an image up to half a minute late, and by default collects none that is younger than this. */
const RECENT_MS = 120_000;

function toRecentPull({ message = '', source, lastTimestamp }: ObjectTypes['events']) {
  const [, name] = /image "([^"]+)"/.exec(message) ?? [];
  const isRecent = Date.now() - new Date(lastTimestamp ?? 0).getTime() < RECENT_MS;
  return name && isRecent ? [{ node: source?.host, ref: normaliseReference(name) }] : [];
}

/** Those from the registries of the lacking images, and other versions of these first. */
function relatedImages(refs: readonly string[], lacking: readonly Image[]): SizedImage[] {
  const held = unique(refs).flatMap((ref) => {
    const reference = parseReference(ref);
    return typeof reference === 'string' ? [] : [{ ref, reference, digest: undefined }];
  });
  const repositories = new Set(lacking.map(({ reference }) => repositoryName(reference)));
  const registries = new Set(lacking.map(({ reference }) => reference.registry));
  return unique([
    ...held.filter(({ reference }) => repositories.has(repositoryName(reference))),
    ...held.filter(({ reference }) => registries.has(reference.registry)),
  ]).slice(0, MAX_RELATED_IMAGES);
}

/** The need of each of these nodes, less what it has shown or has just pulled, and less the layers of its other images. */
export async function lookCloser(
  ctx: RunContext,
  cluster: ClusterReader,
  survey: Survey,
  { layers, namespaces, record }: Evidence,
  results: PullOutcome['nodes'],
): Promise<Map<string, SpaceNeed>> {
  const { plan, recorded } = survey;
  const readEvents = (namespace: string) =>
    cluster.list(ctx, 'events', namespace, { fieldSelector: 'reason=Pulled' }, toRecentPull).catch(ignoreForbidden);
  const [nodes, ...events] = await Promise.all([
    listDiskNodes(ctx, cluster, plan, { withLists: new Set(results.map(({ name }) => name)) }),
    ...namespaces.map(readEvents),
  ]);
  // An event does not say which image a tag stood for.
  const moving = new Set(plan.images.filter(({ mayBeStale }) => mayBeStale).map(({ ref }) => ref));
  const pulls = events.flatMap((own) => own?.flat() ?? []).filter(({ ref }) => !moving.has(ref));

  const stores = results.map(({ name, missing, unknown }) => {
    const node = nodes?.find(({ info }) => info.name === name);
    const recent = pulls.filter((pull) => pull.node === name).map(({ ref }) => ref);
    const planned = node ? lackingOn(survey, node) : plan.images.filter((image) => !recorded.has(image));
    const lacking = planned.filter(({ ref }) => [...missing, ...unknown].includes(ref) && !recent.includes(ref));
    const listed = node?.listed ?? [];
    return {
      name,
      architecture: node?.architecture ?? USUAL_ARCHITECTURE,
      lacking,
      exact: [...recent, ...listed.flatMap((names) => names.find((one) => one.includes('@')) ?? [])],
      names: [...recent, ...listed.flat().map(normaliseReference)],
    };
  });
  const architectures = unique(stores.map(({ architecture }) => architecture));
  const lacking = unique(stores.flatMap((store) => store.lacking));
  const held = stores.flatMap(({ exact }) => exact);
  await layers.inspect(ctx, lacking, architectures);
  await layers.load(ctx, relatedImages(held, lacking), architectures);
  return new Map(
    stores.map(({ name, architecture, lacking, exact, names }) => {
      const inRegistry = exact.flatMap((ref) => layers.of(ref, architecture) ?? []).map(layerKey);
      const inRecord = names.flatMap((ref) => recordedLayers(record, ref));
      return [name, spaceFor(layers, lacking, architecture, new Set([...inRegistry, ...inRecord]))];
    }),
  );
}
