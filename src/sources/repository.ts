// Sorts out the files that were found in a repository: those of a kustomization, Component or chart are not read alone.
import { basename, dirname, sep } from 'node:path';
import { groupBy } from '../collections.ts';
import type { Logger } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import { CannotRender } from './cannot-render.ts';
import { realPathOf, shownPath } from './confine.ts';
import type { Manifest } from './extraction.ts';
import { isIgnored } from './ignored.ts';
import { gatherKustomization } from './kustomize/copy.ts';
import { readKustomization, readText } from './kustomize/file.ts';
import { isComponent, isKustomization, type ManifestFile } from './manifests.ts';
import { parseObjects } from './objects.ts';
import type { SourceOptions } from './options.ts';
import { holdsApplication, roleOfUnlisted } from './unlisted.ts';

const GITOPS_GROUPS = /(?:kustomize|helm)\.toolkit\.fluxcd\.io|argoproj\.io/;
const GITOPS_KINDS = ['Kustomization', 'HelmRelease', 'Application', 'ApplicationSet'];
const LEADS_TO_FOLDERS = /kustomize\.toolkit\.fluxcd\.io\/v|kind"?:\s*["']?Application(?:Set)?\b/;
const DEFINES_A_SOURCE = /^kind:\s*["']?(?:GitRepository|Bucket)\b/m;

function tryParse(file: ManifestFile, skip?: (document: string) => boolean): Manifest[] | undefined {
  try {
    return [...parseObjects(file.text, file.name, skip)];
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** Spares plain manifests a second parse. */
function cannotBeGitOps(text: string): boolean {
  return !GITOPS_GROUPS.test(text) || !/kind"?\s*:\s*["']?(?:Kustomization|HelmRelease|Application)/.test(text);
}

/** Whether anything is to be built or followed. If not, the files are plain manifests, and all are read. */
export function isRepository(files: readonly ManifestFile[], { ignoreKinds }: SourceOptions): boolean {
  const kinds = GITOPS_KINDS.filter((kind) => !isIgnored(ignoreKinds, { kind, name: '' }));
  return files.some((file) => {
    if (isKustomization(file)) return kinds.includes('Kustomization');
    if (cannotBeGitOps(file.text)) return false;
    return tryParse(file, cannotBeGitOps)?.some(({ group, kind }) => GITOPS_GROUPS.test(group) && kinds.includes(kind));
  });
}

/** The outermost of `folders` that the search for the file went through. */
function ownerOf({ path, foundIn }: ManifestFile, folders: ReadonlySet<string>): string | undefined {
  if (foundIn === undefined || folders.size === 0) return undefined;
  let owner: string | undefined;
  for (let at = dirname(path), below = path; at !== below; below = at, at = dirname(at)) {
    if (folders.has(at)) owner = at;
    if (at === foundIn) break;
  }
  return owner;
}

function foldersOf(files: readonly ManifestFile[]): Set<string> {
  return new Set(files.map(({ path }) => dirname(path)));
}

function isChartFile({ path }: ManifestFile): boolean {
  return basename(path) === 'Chart.yaml';
}

/** Among plain manifests, a chart is left out only if its templates cannot be read as they are. */
export function withoutTemplatedCharts(files: readonly ManifestFile[], log: Logger): readonly ManifestFile[] {
  const charts = foldersOf(files.filter(isChartFile));
  if (charts.size === 0) return files;
  const isTemplate = (file: ManifestFile) =>
    file.text.includes('{{') && (/image"?:.*\{\{/.test(file.text) || !tryParse(file));
  const byChart = groupBy(files, (file) => ownerOf(file, charts));
  const templated = new Set([...charts].filter((chart) => byChart.get(chart)?.some(isTemplate)));
  const rest = files.filter((file) => !ownerOf(file, templated));
  if (templated.size === 0) return files;
  const problem = `manifests: nothing installs the chart in ${formatList([...templated].map(shownPath))}`;
  const fix = 'give it as chart, with release and values';
  if (rest.length === 0) throw badInput(problem, fix);
  log.warn(`${problem}, so it is not read; ${fix}`);
  return rest;
}

/** The other kustomizations and the files that a kustomization names. What is wrong with it shows when it is built. */
function namedBy(file: ManifestFile): { folders: string[]; files: string[]; isBroken?: true } {
  try {
    const folder = dirname(file.path);
    const gathered = gatherKustomization(file.root(), folder, readKustomization(file.root(), folder) ?? {});
    return {
      folders: gathered.slice(1).map((one) => one.folder),
      files: gathered.flatMap((one) => [...one.files.values()]),
    };
  } catch (error) {
    if (error instanceof CannotRender || error instanceof Failure) return { folders: [], files: [], isBroken: true };
    throw error;
  }
}

/** A repository holds many YAML and JSON files that have nothing to do with Kubernetes, and some speak of a `kind`. */
function isManifest(file: ManifestFile): boolean {
  if (!/\bkind\b/.test(file.text) || !/\bapiVersion\b/.test(file.text)) return false;
  if (/^["']?apiVersion\b/m.test(file.text) || /^\s*[{[]/.test(file.text)) return true;
  return Boolean(tryParse(file)?.length);
}

/** The file with its role, or nothing if it bears on no image. */
function asUnlisted(file: ManifestFile, kustomizations: readonly ManifestFile[]): ManifestFile[] {
  const above = kustomizations.filter(({ path }) => file.path.startsWith(dirname(path) + sep));
  const role = roleOfUnlisted(file, above);
  return role ? [{ ...file, unlisted: role, isSurveyed: role === 'application' }] : [];
}

/** The files below the kustomizations that are not `isListed`, as far as they may bear on an image. */
function unlistedFiles(files: readonly ManifestFile[], isListed: (file: ManifestFile) => boolean): ManifestFile[] {
  const kustomizations = files.filter(isKustomization);
  const built = foldersOf(kustomizations);
  const parts = foldersOf(files.filter((file) => isComponent(file) || isChartFile(file)));
  const unlisted = files.filter((file) => ownerOf(file, built) && !ownerOf(file, parts) && !isListed(file));
  // A base comes with the overlay that uses it.
  const bases = new Set(unlisted.filter(isKustomization).flatMap((file) => namedBy(file).folders));
  return unlisted
    .filter((file) => (isKustomization(file) ? !bases.has(dirname(file.path)) : isManifest(file)))
    .flatMap((file) => asUnlisted(file, kustomizations));
}

/** The Chart.yaml of each chart that makes Applications. Such a chart is often the root, and installed by hand. */
function applicationCharts(files: readonly ManifestFile[], owners: ReadonlySet<string>): ManifestFile[] {
  const templates = files.filter(({ path }) => path.includes(`${sep}templates${sep}`)).filter(holdsApplication);
  const folders = new Set(templates.map((file) => ownerOf(file, owners)));
  return files
    .filter((file) => isChartFile(file) && folders.has(dirname(file.path)))
    .map((file) => ({ ...file, unlisted: 'chart' }));
}

/** The Applications that lie beside a Chart.yaml. They are no part of the chart, and often install it. */
function applicationsBesideCharts(
  files: readonly ManifestFile[],
  isListed: (file: ManifestFile) => boolean,
): ManifestFile[] {
  const charts = foldersOf(files.filter(isChartFile));
  const isApplication = ({ group, kind }: Manifest) => group === 'argoproj.io' && kind.startsWith('Application');
  const kustomizations = files.filter(isKustomization);
  return files
    .filter((file) => ownerOf(file, charts) === dirname(file.path) && holdsApplication(file) && !isListed(file))
    .filter((file) => tryParse(file)?.some(isApplication))
    .flatMap((file) => asUnlisted({ ...file, isBesideChart: true }, kustomizations));
}

/** The kustomizations that no other one uses, the manifests that belong to none, and those that none lists. */
export function standaloneFiles(files: readonly ManifestFile[], buildsFolders: boolean): ManifestFile[] {
  const isBuilt = (file: ManifestFile) => buildsFolders && isKustomization(file);
  const owners = foldersOf(files.filter((file) => isBuilt(file) || isComponent(file) || isChartFile(file)));
  const candidates = files.filter((file) => {
    const owner = ownerOf(file, owners);
    if (isBuilt(file)) return owner === undefined || owner === dirname(file.path);
    return owner === undefined && (file.foundIn === undefined || isManifest(file));
  });

  const named = new Map(candidates.filter(isBuilt).map((file) => [file, namedBy(file)]));
  const usedFiles = new Set([...named.values()].flatMap((one) => one.files));
  // Kustomizations that use each other are kept, for Kustomize to refuse.
  const users = groupBy(
    [...named].flatMap(([file, { folders }]) => folders.map((folder) => ({ folder, file }))),
    (use) => use.folder,
  );
  const isUsed = (file: ManifestFile) =>
    users.get(dirname(file.path))?.some((use) => !named.get(file)?.folders.includes(dirname(use.file.path)));
  const standalone = candidates
    .filter((file) => (isBuilt(file) ? !isUsed(file) : !usedFiles.has(realPathOf(file.path) ?? file.path)))
    .map((file) => {
      const texts = named.get(file)?.files.map(readText);
      const isSurveyed = texts?.some((text) => LEADS_TO_FOLDERS.test(text) || DEFINES_A_SOURCE.test(text)) ?? true;
      return { ...file, isSurveyed };
    });
  // What a kustomization with an error lists is not known.
  const broken = foldersOf([...named].flatMap(([file, { isBroken }]) => (isBroken ? [file] : [])));
  const isListed = (file: ManifestFile) =>
    named.has(file) ||
    usedFiles.has(realPathOf(file.path) ?? file.path) ||
    (isBuilt(file) && users.has(dirname(file.path))) ||
    (ownerOf(file, broken) !== undefined && !holdsApplication(file));
  return [
    ...standalone,
    ...(buildsFolders ? unlistedFiles(files, isListed) : []),
    ...applicationsBesideCharts(files, isListed),
    ...applicationCharts(files, owners),
  ];
}
