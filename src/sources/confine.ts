// Resolves the paths that a repository's files name, and lets no path or link lead out of its source's folder.
import { readdirSync, statSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { quote } from '../format.ts';
import { flagValues, readHelmArguments } from '../helm/flags.ts';
import { confinePath, isInCheckout, isInside, realPathOf, shownPath } from '../io/paths.ts';
import { CannotRender } from './cannot-render.ts';
import type { SourceOptions } from './options.ts';

export { isInside, realPathOf, shownPath };

export function isFolder(path: string): boolean {
  return statSync(path).isDirectory();
}

/** The folder that nothing at `path` may lead out of: its checkout, or else `folder`, which `option` names. */
export function rootAround(option: string, path: string, options: SourceOptions, folder = path): string {
  if (options.followsLinks) return parse(resolve(path)).root;
  const real = (one: string) => realPathOf(one) ?? resolve(one);
  const tops = [options.checkout?.root ?? [], options.sources.map((source) => source.folder)].flat().map(real);
  return confinePath(option, path, tops) ?? confinePath(option, path, [real(folder)]) ?? real(folder);
}

/** Refuses each path among the options that a link leads out of its checkout. */
export function confineOptions(options: SourceOptions): void {
  const { flags } = readHelmArguments(options.helmArgs);
  const items = (name: string) => flagValues(flags, name).flatMap((value) => value.split(','));
  const named = {
    manifests: options.manifests,
    values: options.chart?.values ?? [],
    helmfile: options.helmfile ? [options.helmfile] : [],
    source: options.sources.map(({ folder }) => folder),
    'helm-args': [...items('values'), ...items('set-file').map((pair) => pair.replace(/^[^=]*=/, ''))],
  };
  for (const [option, paths] of Object.entries(named)) for (const path of paths) rootAround(option, path, options);
}

/** The real path of `path`, which starts at the folder `from`. Undefined if it is missing. `root` is a real path. */
export function findInside(root: string, from: string, path: string): string | undefined {
  const written = resolve(from, path);
  const real = isInside(root, written) ? realPathOf(written) : written;
  if (real === undefined || isInCheckout(root, real)) return real;
  throw new CannotRender(
    `${quote(path)} in ${shownPath(from)} leads outside its source's folder, ${shownPath(root)}`,
    'keep every path and link inside the repository, or name its top folder with source',
  );
}

export function pathInside(root: string, from: string, path: string): string {
  const real = findInside(root, from, path);
  if (real !== undefined) return real;
  throw new CannotRender(
    `${quote(path)} does not exist in ${shownPath(from)}`,
    'correct the path, or say with source where the repository is checked out',
  );
}

export interface FolderEntry {
  readonly name: string;
  readonly real: string;
  readonly isFolder: boolean;
}

/** A folder's files and subfolders by name, with links followed. `isWanted` is asked before a link is checked. */
export function entriesInside(root: string, folder: string, isWanted = (_name: string) => true): FolderEntry[] {
  const names = readdirSync(folder).filter((name) => name !== '.git' && isWanted(name));
  return names.sort().flatMap((name) => {
    const real = findInside(root, folder, name);
    const stats = real === undefined ? undefined : statSync(real);
    return real && (stats?.isFile() || stats?.isDirectory()) ? [{ name, real, isFolder: stats.isDirectory() }] : [];
  });
}

/** Every file below a folder, as its path from there. A folder that several links lead to is listed once. */
export function filesInside(root: string, folder: string, seen = new Set([folder])): string[] {
  return entriesInside(root, folder).flatMap(({ name, real, isFolder }) => {
    if (!isFolder) return [name];
    const isLink = real !== join(folder, name);
    if (isLink && seen.has(real)) return [];
    if (isLink) seen.add(real);
    return filesInside(root, real, seen).map((path) => join(name, path));
  });
}
