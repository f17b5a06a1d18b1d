// Writes the kustomization that Flux builds: the folder's own or a list of its files, with the object's settings.
import { join, relative } from 'node:path';
import { tryStat } from '../../../io/files.ts';
import { asList, asMap, type Fields } from '../../../yaml/fields.ts';
import { entriesInside } from '../../confine.ts';
import { findKustomization, KUSTOMIZATION_FIELDS } from '../../kustomize/file.ts';

/** Every YAML file at any depth, and in place of its files each subfolder that has a kustomization. */
export function listResources(root: string, top: string, isIgnored: (path: string) => boolean): string[] {
  const seen = new Set([top]);
  // A link to any other file is never read, so it may lead anywhere.
  const isWanted = (path: string) =>
    tryStat(path)?.isDirectory() === true || (/\.ya?ml$/.test(path) && !isIgnored(path));
  const list = (folder: string): string[] =>
    entriesInside(root, folder, (name) => isWanted(join(folder, name))).flatMap(({ name, real, isFolder }) => {
      if (!isFolder) return [join(folder, name)];
      if (seen.has(real)) return [];
      seen.add(real);
      const kustomization = findKustomization(real);
      if (!kustomization) return list(real);
      return isIgnored(join(real, kustomization)) ? [] : [real];
    });
  return list(top).map((path) => `./${relative(top, path)}`);
}

/** The patches of a Kustomization or a post-renderer, in all the forms that Flux has had, as Kustomize takes them. */
export function patchesOf(spec: Fields): Record<string, unknown[]> {
  return {
    patches: asList(spec.patches)
      .map(asMap)
      .map(({ patch, target }) => ({ patch, target })),
    patchesStrategicMerge: asList(spec.patchesStrategicMerge).map((patch) => JSON.stringify(patch)),
    patchesJson6902: asList(spec.patchesJson6902)
      .map(asMap)
      .map(({ patch, target }) => ({ patch: JSON.stringify(patch), target })),
  };
}

const IMAGE_FIELDS = ['name', 'newName', 'newTag', 'digest', 'tagSuffix'];

/** Flux writes the file anew, so it drops the fields and quotes the numbers that Kustomize would refuse. */
function known(fields: Fields, names: readonly string[]): Fields {
  const entries = names.filter((name) => name in fields).map((name) => [name, fields[name]]);
  const isText = (value: unknown) => typeof value === 'number' || typeof value === 'boolean';
  return Object.fromEntries(entries.map(([key, value]) => [key, isText(value) ? String(value) : value]));
}

/** An entry changes the kustomization's own of that name, where a tag and a digest go together. */
function withImages(own: unknown, overrides: unknown, replacesImages: boolean): unknown[] {
  const images = asList(own).map((entry) => known(asMap(entry), IMAGE_FIELDS));
  for (const { name, newName, newTag, digest } of asList(overrides).map(asMap)) {
    const index = images.findIndex((image) => image.name === name);
    const old = replacesImages ? undefined : images[index];
    const version = newTag || digest ? { newTag, digest } : {};
    images[index === -1 ? images.length : index] = known(
      { ...old, name, newName: newName || old?.newName, ...version },
      IMAGE_FIELDS,
    );
  }
  return images;
}

/** Before 1.9.4, kustomize-controller `replacesImages`: it keeps nothing of the entry that it changes. */
export function applySettings(written: Fields, spec: Fields, replacesImages: boolean): Fields {
  const kustomization = known(written, KUSTOMIZATION_FIELDS);
  const additions = Object.entries({ ...patchesOf(spec), components: asList(spec.components) });
  return {
    ...kustomization,
    ...Object.fromEntries(additions.map(([field, added]) => [field, [...asList(kustomization[field]), ...added]])),
    namespace: spec.targetNamespace ?? kustomization.namespace,
    namePrefix: spec.namePrefix ?? kustomization.namePrefix,
    nameSuffix: spec.nameSuffix ?? kustomization.nameSuffix,
    images: withImages(kustomization.images, spec.images, replacesImages),
    // Kustomize refuses a kustomization that says nothing, and Flux takes an empty folder.
    resources: asList(kustomization.resources),
  };
}
