// Sorts out the files that were found in a repository: those of a kustomization, Component or chart are not read alone.
import { dirname, sep } from 'node:path';
import { groupBy } from '../collections.ts';
import type { Logger } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import { CannotRender } from './cannot-render.ts';
import { realPathOf, shownPath } from './confine.ts';
import type { GroupKind } from './kinds.ts';
import { isIgnored } from './kinds.ts';
import { gatherKustomization } from './kustomize/copy.ts';
import { readKustomization, readText } from './kustomize/file.ts';
import { isTemplate, type ManifestFile } from './manifests.ts';
import { tryParseObjects } from './objects.ts';
import type { SourceOptions } from './options.ts';
import { isApplication } from './renderers/argo-cd/kinds.ts';
import { RENDERERS } from './renderers/table.ts';

/** A text without one of each holds no object of Flux or Argo CD, and so is spared a second parse. */
const GITOPS_GROUP = /fluxcd\.(?:controlplane\.)?io|argoproj\.io/;
const GITOPS_KIND = /Kustomization|HelmRelease|FluxInstance|Application|GitRepository|Bucket|secret-type/;

/** The objects of Flux and Argo CD in a text. */
function gitOpsObjects(text: string) {
  const skip = (part: string) => !GITOPS_GROUP.test(part) || !GITOPS_KIND.test(part);
  return (skip(text) ? undefined : tryParseObjects(text, skip)) ?? [];
}

/** Whether anything is to be built or followed. If not, the files are plain manifests, and all are read. */
export function isRepository(files: readonly ManifestFile[], { ignoreKinds }: SourceOptions): boolean {
  const counts = (kind: string) => !isIgnored(ignoreKinds, { kind, name: '' });
  return files.some(({ type, text }) =>
    type === 'kustomization'
      ? counts('Kustomization')
      : gitOpsObjects(text).some((one) => GITOPS_GROUP.test(one.group) && RENDERERS.entryFor(one) && counts(one.kind)),
  );
}

/** Whether it holds what leads to other folders, or a source or cluster that those objects look up. */
function isWorthSurveying(text: string): boolean {
  return gitOpsObjects(text).some(
    (one) => RENDERERS.entryFor(one)?.readsFolders || ['GitRepository', 'Bucket', 'Secret'].includes(one.kind),
  );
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

function ofType(files: readonly ManifestFile[], ...types: readonly ManifestFile['type'][]): ManifestFile[] {
  return files.filter(({ type }) => types.includes(type));
}

function holdsApplication({ text, kinds }: ManifestFile): boolean {
  return GITOPS_GROUP.test(text) && kinds().some(isApplication);
}

/** Among plain manifests, a chart is left out only if its templates cannot be read as they are. */
export function withoutTemplatedCharts(files: readonly ManifestFile[], log: Logger): readonly ManifestFile[] {
  const charts = foldersOf(ofType(files, 'chart'));
  if (charts.size === 0) return files;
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

/** The file with its role, or nothing if it bears on no image. */
function asUnlisted(file: ManifestFile, kustomizations: readonly ManifestFile[]): ManifestFile[] {
  // A repository whose top is a kustomization is built, and its subfolders are searched only to say what is left.
  const isOnlyNamed = dirname(file.path) !== file.root() && foldersOf(kustomizations).has(file.root());
  if (holdsApplication(file) && !isOnlyNamed) return [{ ...file, unlisted: 'application', isSurveyed: true }];
  const isRoot = (one: GroupKind) => one.kind === 'Kustomization' || isApplication(one);
  if (file.type === 'kustomization' || file.kinds().some(isRoot)) return [{ ...file, unlisted: 'root' }];
  const isNamed = /image/i.test(file.text) || file.kinds().some(({ kind }) => kind === 'HelmRelease');
  return isNamed ? [{ ...file, unlisted: 'other' }] : [];
}

/** The files below the kustomizations that are not `isListed`, as far as they may bear on an image. */
function unlistedFiles(files: readonly ManifestFile[], isListed: (file: ManifestFile) => boolean): ManifestFile[] {
  const kustomizations = ofType(files, 'kustomization');
  const built = foldersOf(kustomizations);
  const parts = foldersOf(ofType(files, 'component', 'chart'));
  const unlisted = files.filter((file) => ownerOf(file, built) && !ownerOf(file, parts) && !isListed(file));
  // A base comes with the overlay that uses it.
  const bases = new Set(ofType(unlisted, 'kustomization').flatMap((file) => namedBy(file).folders));
  return unlisted
    .filter((file) => (file.type === 'kustomization' ? !bases.has(dirname(file.path)) : file.kinds().length > 0))
    .flatMap((file) => asUnlisted(file, kustomizations));
}

/** The Chart.yaml of each chart that makes Applications. Such a chart is often the root, and installed by hand. */
function applicationCharts(files: readonly ManifestFile[], owners: ReadonlySet<string>): ManifestFile[] {
  const templates = files.filter(({ path }) => path.includes(`${sep}templates${sep}`)).filter(holdsApplication);
  const folders = new Set(templates.map((file) => ownerOf(file, owners)));
  return ofType(files, 'chart')
    .filter((file) => folders.has(dirname(file.path)))
    .map((file) => ({ ...file, unlisted: 'chart' }));
}

/** The Applications that lie beside a Chart.yaml. They are no part of the chart, and often install it. */
function applicationsBesideCharts(
  files: readonly ManifestFile[],
  isListed: (file: ManifestFile) => boolean,
): ManifestFile[] {
  const charts = foldersOf(ofType(files, 'chart'));
  return files
    .filter((file) => ownerOf(file, charts) === dirname(file.path) && holdsApplication(file) && !isListed(file))
    .flatMap((file) => asUnlisted({ ...file, isBesideChart: true }, ofType(files, 'kustomization')));
}

/** The kustomizations that no other one uses, the manifests that belong to none, and those that none lists. */
export function standaloneFiles(files: readonly ManifestFile[], buildsFolders: boolean): ManifestFile[] {
  const isBuilt = (file: ManifestFile) => buildsFolders && file.type === 'kustomization';
  const owners = foldersOf([...files.filter(isBuilt), ...ofType(files, 'component', 'chart')]);
  const candidates = files.filter((file) => {
    const owner = ownerOf(file, owners);
    if (isBuilt(file)) return owner === undefined || owner === dirname(file.path);
    return owner === undefined && (file.foundIn === undefined || file.kinds().length > 0);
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
    .map((file) => ({ ...file, isSurveyed: named.get(file)?.files.map(readText).some(isWorthSurveying) ?? true }));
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
