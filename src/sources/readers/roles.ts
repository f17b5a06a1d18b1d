// Makes a reader from a row of paths: where each role's pod spec is, and which fields give its containers' images.
import { asMap, type Fields, isMap } from '../../yaml/fields.ts';
import { type Manifest, mergeExtractions } from '../extraction.ts';
import type { GroupKind } from '../kinds.ts';
import { readUnknownKind } from './fallback.ts';
import { findNamed, firstSet, mapsAt, patchPodSpec, podSpecAt, podSpecsAt, valueAt } from './pod-specs.ts';
import type { Reader, ReadResult } from './reader.ts';
import { operatorPicks, overridable, readPods } from './results.ts';

/** A container that the operator adds to a pod, if the object has the map that would hold its `image` field. */
export interface OperatorContainer {
  /** A container of this name in the pod spec overrides it. */
  readonly name: string;
  /** The path of its image, from the top of the object, if the object can give one. */
  readonly image?: string;
  /** The image when that field is unset. Without one the operator picks it, which gives a warning. */
  readonly otherwise?: (settings: Fields, object: Manifest) => unknown;
  /** For a helper that only some pods have: without an image there is nothing to warn of. */
  readonly isOptional?: boolean;
}

/** One sort of pod that an object gives. */
export interface Role {
  /** The path of the role's settings, where `*` is each item. With nothing there, the role has no pods. */
  readonly at: string;
  /** The path from there to the pod spec, if it is not the same place. */
  readonly pod?: string;
  readonly containers?: readonly OperatorContainer[];
}

/** Reads one pod spec, with the containers that the operator adds to it. */
export function readOperatorPod(object: Manifest, spec: Fields, containers: readonly OperatorContainer[]): ReadResult {
  const added = containers.flatMap(({ name, image: field, otherwise, isOptional }) => {
    const holder = field?.slice(0, field.lastIndexOf('.')) ?? 'spec';
    const settings = holder === 'spec' ? asMap(object.body.spec) : valueAt(object.body, holder);
    if (!isMap(settings)) return [];
    const own = findNamed(spec.containers, name)?.image;
    const written = field && valueAt(object.body, field);
    const image = firstSet(own, written) ?? otherwise?.(settings, object);
    const { imagePullPolicy, resources } = settings;
    return [
      {
        field: field ?? name,
        written,
        isUnknown: !image && !isOptional,
        container: { name, image, imagePullPolicy, resources },
      },
    ];
  });
  return mergeExtractions([
    readPods(object, [patchPodSpec({ containers: added.map(({ container }) => container) }, spec)]),
    overridable(
      object,
      added.map(({ written }) => written),
    ),
    ...added.filter(({ isUnknown }) => isUnknown).map(({ field }) => operatorPicks(object, field)),
  ]);
}

export function readRoles(object: Manifest, roles: readonly Role[]): ReadResult {
  return mergeExtractions(
    roles.flatMap(({ at, pod = '', containers = [] }) =>
      podSpecsAt(object.body, at).map((settings) => readOperatorPod(object, podSpecAt(settings, pod), containers)),
    ),
  );
}

export function roleReader(kinds: readonly GroupKind[], ...roles: readonly Role[]): Reader {
  return {
    kinds,
    read(object) {
      if (roles.some(({ at }) => mapsAt(object.body, at).length > 0)) return readRoles(object, roles);
      // Another version of the API may keep its pods elsewhere.
      const containers = roles[0]?.containers;
      return containers ? readOperatorPod(object, {}, containers) : readUnknownKind(object);
    },
  };
}
