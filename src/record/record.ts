// The record's stored format.
import { fingerprint } from '../plan/checksum.ts';
import type { Image } from '../plan/plan.ts';
import { asList, asString, getPath, tryParseJson } from '../yaml/fields.ts';

/** What a successful pull leaves in an annotation. Every later release must read it. */
export interface PullRecord {
  readonly format: 1;
  readonly checksum: string;
  /** False if a matching node was left out, so that the next run tries again. */
  readonly complete: boolean;
  /** What was written to the chart's key with it, if anything. */
  readonly chartChecksum: string | null;
  /** The fingerprint of each image. */
  readonly images: readonly string[];
  /** Set if admission changed the plan: the fingerprints of the images that only it gave. */
  readonly admitted?: readonly string[] | undefined;
  /** The fingerprints of the groups that matched no node. */
  readonly emptyGroups?: readonly string[] | undefined;
  /** The names of the nodes that were left out. An incomplete record without them is owed to every node. */
  readonly owedNodes?: readonly string[] | undefined;
  /** The fingerprints of the nodes that a retry can spare. */
  readonly warmNodes?: readonly string[] | undefined;
  /** The other namespaces in which hubs hold a copy, for mode remove. */
  readonly hubNamespaces?: readonly string[] | undefined;
  /** Large layers, as `IMAGE:LAYER`. The next version is likely to share some, and a registry may prune this one. */
  readonly layers?: readonly string[] | undefined;
}

/** All the annotations of a ConfigMap share 256 KiB. These come to 25 KiB or so. */
const MAX_OWED_NODES = 100;
const MAX_WARM_NODES = 1000;
const MAX_LAYERS = 200;

/** Whatever is dropped only makes the next retry go to more nodes. */
export function withinBounds(record: PullRecord): PullRecord {
  const { owedNodes, warmNodes } = record;
  return {
    ...record,
    owedNodes: owedNodes && owedNodes.length <= MAX_OWED_NODES ? owedNodes : undefined,
    warmNodes: warmNodes?.slice(0, MAX_WARM_NODES),
    layers: record.layers?.length ? record.layers.slice(0, MAX_LAYERS) : undefined,
  };
}

function nonEmptyStrings(value: unknown): string[] | undefined {
  const isValid = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
  return isValid ? value : undefined;
}

export function recordAnnotation(id: string): string {
  return `kube-prepull/${id}`;
}

/** Undefined for a record that is missing, damaged or of an unknown format. */
export function parseRecord(text: string | undefined): PullRecord | undefined {
  const value = tryParseJson(text ?? '');
  const [checksum = '', complete] = [asString(getPath(value, 'checksum')), getPath(value, 'complete')];
  if (getPath(value, 'format') !== 1 || !/^[0-9a-f]{64}$/.test(checksum) || typeof complete !== 'boolean')
    return undefined;
  const admitted = getPath(value, 'admitted');
  return {
    format: 1,
    checksum,
    complete,
    chartChecksum: asString(getPath(value, 'chartChecksum')) ?? null,
    images: asList(getPath(value, 'images')).flatMap((image) => asString(image) ?? []),
    admitted: Array.isArray(admitted) ? (nonEmptyStrings(admitted) ?? []) : undefined,
    emptyGroups: nonEmptyStrings(getPath(value, 'emptyGroups')),
    owedNodes: nonEmptyStrings(getPath(value, 'owedNodes')),
    warmNodes: nonEmptyStrings(getPath(value, 'warmNodes')),
    hubNamespaces: nonEmptyStrings(getPath(value, 'hubNamespaces')),
    layers: nonEmptyStrings(getPath(value, 'layers')),
  };
}

/** Whether the nodes have to be listed to tell if the record's plan is owed to any. */
export function dependsOnNodes({ complete, owedNodes, emptyGroups }: PullRecord): boolean {
  return complete ? emptyGroups !== undefined : owedNodes !== undefined;
}

export function isNew(image: Image, record: PullRecord | undefined): boolean {
  return !record?.images.includes(image.fingerprint) && !record?.admitted?.includes(image.fingerprint);
}

/** `name` is the image's, as a node lists it. */
export function layerEntry(name: string, layer: string): string {
  return `${fingerprint(name)}:${layer}`;
}

export function recordedLayers(record: PullRecord | undefined, name: string): string[] {
  const start = layerEntry(name, '');
  return (record?.layers ?? []).flatMap((entry) => (entry.startsWith(start) ? [entry.slice(start.length)] : []));
}
