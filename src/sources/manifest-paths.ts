// Finds the files that an entry of the manifests option stands for: a file, a folder or a glob.
import { dirname, join, resolve } from 'node:path';
import { groupBy, unique } from '../collections.ts';
import type { Logger } from '../context.ts';
import { badInput } from '../errors.ts';
import { formatList, quote } from '../format.ts';
import { tryStat } from '../io/files.ts';
import { expandGlob } from '../io/find-files.ts';
import { realPathOf } from './confine.ts';
import { declaresComponent, findKustomization, readText } from './kustomize/file.ts';
import type { SourceOptions } from './options.ts';

function isRepositoryTop(folder: string, { checkout }: SourceOptions): boolean {
  return checkout ? realPathOf(checkout.root) === realPathOf(folder) : tryStat(join(folder, '.git')) !== undefined;
}

interface FoundPath {
  readonly name: string;
  readonly foundIn?: string;
}

interface Search {
  readonly options: SourceOptions;
  readonly buildsFolders: boolean;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

interface Expanded {
  readonly paths: readonly FoundPath[];
  /** The files in the folders that a glob matches beside its own files. */
  readonly passedOver?: readonly FoundPath[];
}

async function pathsInFolder(folder: string, { options, buildsFolders, signal }: Search): Promise<FoundPath[]> {
  const found = (path: string) => ({ name: join(folder, path), foundIn: folder });
  const kustomization = buildsFolders ? findKustomization(folder) : undefined;
  if (kustomization && !isRepositoryTop(folder, options)) return [found(kustomization)];
  const { glob } = await import('tinyglobby');
  const search = { cwd: folder, caseSensitiveMatch: false, ignore: ['**/node_modules'], signal };
  if (kustomization) {
    // Beside the kustomization of a whole repository may lie a root Application, and below it other overlays.
    const others = await glob(['**/*.{yaml,yml}', '**/Kustomization'], { ...search, followSymbolicLinks: false });
    return [kustomization, ...others.sort()].map(found);
  }
  const paths = await glob(['**/*.{yaml,yml,json}', ...(buildsFolders ? ['**/Kustomization'] : [])], search);
  return paths.sort().map(found);
}

/** A Component, and a folder of a chart or a kustomization, are not deployed on their own. */
function isPart(folder: string): boolean {
  const parent = dirname(folder);
  if (findKustomization(parent) || tryStat(join(parent, 'Chart.yaml'))) return true;
  const own = findKustomization(folder);
  return own !== undefined && declaresComponent(readText(join(folder, own)));
}

/** A glob stands for the files that it matches or, if there are none, for the folders. */
async function expandPattern(pattern: string, search: Search): Promise<Expanded> {
  const { files, folders } = await expandGlob(pattern, search.signal);
  const inFolders = (some: readonly string[]) => Promise.all(some.map((folder) => pathsInFolder(folder, search)));
  if (files.length === 0) return { paths: (await inFolders(folders)).flat() };
  const foundIn = dirname(pattern.replace(/[*?[{].*/s, '*'));
  const passedOver = (await inFolders(folders.filter((folder) => !isPart(folder)))).flat();
  return { paths: files.map((name) => ({ name, foundIn })), passedOver };
}

async function expandEntry(entry: string, search: Search): Promise<Expanded> {
  const stats = tryStat(entry);
  if (entry === '-' || (stats ? !stats.isDirectory() : !/[*?[{]/.test(entry))) return { paths: [{ name: entry }] };
  const expanded = stats ? { paths: await pathsInFolder(entry, search) } : await expandPattern(entry, search);
  search.signal.throwIfAborted();
  if (expanded.paths.length > 0) return expanded;
  throw badInput(
    `manifests: ${quote(entry)} holds no YAML or JSON file`,
    `check the path, which starts from ${process.cwd()}`,
  );
}

export async function findManifestPaths(search: Search): Promise<FoundPath[]> {
  const expanded = await Promise.all(search.options.manifests.map((entry) => expandEntry(entry, search)));
  const byPath = groupBy(
    expanded.flatMap(({ paths }) => paths),
    ({ name }) => resolve(name),
  );
  const unread = expanded.flatMap(({ passedOver = [] }) => passedOver).filter(({ name }) => !byPath.has(resolve(name)));
  if (unread.length > 0) {
    const folders = formatList(unique(unread.flatMap(({ foundIn }) => foundIn ?? [])));
    search.log.warn(
      `manifests: a glob that matches files does not read the folders that it also matches: ${folders}; ` +
        'name their parent folder to read both, or end the glob in .yaml for the files alone',
    );
  }
  // Where several entries find a file, the nearest counts, and one that names the file is the nearest of all.
  const nearness = ({ foundIn }: FoundPath) =>
    foundIn === undefined ? Number.POSITIVE_INFINITY : resolve(foundIn).length;
  return [...byPath.values()].map((same) => same.reduce((a, b) => (nearness(b) >= nearness(a) ? b : a)));
}
