// Builds the pod specs that operators would make, from paths into their resources and from patches.
import { asList, asMap, deepMerge, type Fields, getPath, isMap } from '../../yaml/fields.ts';

/** The value at a dotted path. The empty path gives the value itself. */
export function valueAt(value: unknown, path: string): unknown {
  return path ? getPath(value, ...path.split('.')) : value;
}

export function mapAt(value: unknown, path: string): Fields {
  return asMap(valueAt(value, path));
}

/** Every map at a dotted path, in which `*` stands for each item of a list or each value of a map. */
export function mapsAt(value: unknown, path: string): Fields[] {
  let found: readonly unknown[] = [value];
  for (const key of path.split('.')) {
    // Plain loops, as this runs many times for each object, and flatMap is several times slower.
    const next: unknown[] = [];
    for (const one of found) {
      if (key !== '*') next.push(getPath(one, key));
      else for (const child of isMap(one) ? Object.values(one) : asList(one)) next.push(child);
    }
    found = next;
  }
  return found.filter(isMap);
}

/** Like `mapsAt`. A pod spec that is a template's `spec` is given the template's `metadata`, for its labels. */
export function podSpecsAt(value: unknown, path: string): Fields[] {
  const [, parent] = /^(?:(.*)\.)?spec$/.exec(path) ?? [];
  if (parent === undefined && path !== 'spec') return mapsAt(value, path);
  const templates = parent === undefined ? [asMap(value)] : mapsAt(value, parent);
  return templates.flatMap(({ spec, metadata }) => (isMap(spec) ? [metadata ? { ...spec, metadata } : spec] : []));
}

export function podSpecAt(value: unknown, path: string): Fields {
  return path ? (podSpecsAt(value, path)[0] ?? {}) : asMap(value);
}

export function findNamed(list: unknown, name: unknown): Fields | undefined {
  return mapsAt(list, '*').find((item) => item.name === name);
}

/** As Go's `omitempty` sees a field. */
export function isUnset(value: unknown): boolean {
  if (isMap(value)) return Object.keys(value).length === 0;
  return value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);
}

export function firstSet(...values: readonly unknown[]): unknown {
  return values.find((value) => !isUnset(value));
}

export function withoutUnset(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isUnset(value)));
}

/** Items with the same name merge, and the others are added. */
export function mergeByName(base: unknown, patch: unknown): Fields[] {
  const merged = mapsAt(base, '*');
  for (const item of mapsAt(patch, '*')) {
    const index = item.name === undefined ? -1 : merged.findIndex((other) => other.name === item.name);
    if (index < 0) merged.push(item);
    else merged[index] = deepMerge(asMap(merged[index]), withoutUnset(item));
  }
  return merged;
}

/** The patch's tolerations of a key replace the base's. There may be several, for other values or effects. */
export function mergeTolerations(base: unknown, patch: unknown): Fields[] {
  const added = mapsAt(patch, '*');
  const isReplaced = ({ key }: Fields) => key !== undefined && added.some((other) => other.key === key);
  return [...mapsAt(base, '*').filter((one) => !isReplaced(one)), ...added];
}

const LISTS_MERGED_BY_NAME = ['containers', 'initContainers', 'volumes', 'imagePullSecrets'];

/** A strategic merge patch, as far as it bears on images and placement. */
export function patchPodSpec(base: Fields, ...patches: readonly Fields[]): Fields {
  return patches.reduce((spec, patch) => {
    const lists = LISTS_MERGED_BY_NAME.map((key) => [key, mergeByName(spec[key], patch[key])]);
    return { ...deepMerge(spec, withoutUnset(patch)), ...Object.fromEntries(lists) };
  }, base);
}

/** Some operators give a pod only those of the shared volumes that it mounts. */
export function mountedVolumes(volumes: unknown, containers: readonly Fields[]): Fields[] {
  const mounted = new Set(mapsAt(containers, '*.volumeMounts.*').map(({ name }) => name));
  return mapsAt(volumes, '*').filter(({ name }) => mounted.has(name));
}
