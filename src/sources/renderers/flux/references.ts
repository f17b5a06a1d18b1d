// Finds the sources, ConfigMaps and Secrets that Flux's objects refer to.
import { dirname } from 'node:path';
import { asMap, asString, getPath } from '../../../yaml/fields.ts';
import { CONFIG_MAP, type GroupKind, type ObjectReference, SECRET } from '../../kinds.ts';
import { nearest } from '../../nearest.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';

export const FLUX_KUSTOMIZATION: GroupKind = { group: 'kustomize.toolkit.fluxcd.io', kind: 'Kustomization' };

export const SOURCE_GROUP = 'source.toolkit.fluxcd.io';

const SOURCE_KINDS = ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket', 'ExternalArtifact'];

export const ARTIFACT_GENERATOR: GroupKind = { group: 'source.extensions.fluxcd.io', kind: 'ArtifactGenerator' };

export const FLUX_LOOKUPS: readonly GroupKind[] = [
  ARTIFACT_GENERATOR,
  CONFIG_MAP,
  SECRET,
  ...SOURCE_KINDS.map((kind) => ({ group: SOURCE_GROUP, kind })),
];

/** Undefined unless it is a whole `sourceRef` or `chartRef`. */
export function sourceReference(written: unknown, owner: FoundObject): ObjectReference | undefined {
  const { kind, name, namespace } = asMap(written);
  if (typeof kind !== 'string' || !SOURCE_KINDS.includes(kind) || !name) return undefined;
  return { group: SOURCE_GROUP, kind, name: String(name), namespace: asString(namespace) ?? owner.namespace };
}

/** For an entry of `valuesFrom` or `substituteFrom`. */
export function dataReference(entry: unknown, owner: FoundObject): ObjectReference {
  const kind = getPath(entry, 'kind') === 'Secret' ? SECRET : CONFIG_MAP;
  return { ...kind, name: String(getPath(entry, 'name')), namespace: owner.namespace };
}

export function referenceTitle({ kind, name, namespace }: ObjectReference): string {
  return `${kind}/${name}${namespace ? ` in namespace ${namespace}` : ''}`;
}

export function lookUp(reference: ObjectReference, owner: FoundObject, { allSources }: ObjectContext) {
  return nearest(allSources.getAll(reference, reference), owner);
}

/** The same object counts once for each folder that the manifests start from, as each may be another cluster's. */
export function fluxIdentity(object: FoundObject): string {
  const start = dirname((object.chain?.[0] ?? object).file?.path ?? '');
  return JSON.stringify([start, object.kind, object.namespace, object.name, object.body.spec]);
}
