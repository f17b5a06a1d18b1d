// Follows the manifests' Flux and Argo CD objects beforehand, so that what they reach is not also read alone.
import { dirname } from 'node:path';
import type { RunContext } from '../context.ts';
import { Failure } from '../errors.ts';
import { isInside } from './confine.ts';
import { Expansion, type Survey } from './expand.ts';
import type { KindTable } from './kinds.ts';
import { isIgnored } from './kinds.ts';
import { type ManifestFile, objectsInFiles } from './manifests.ts';
import type { SourceOptions } from './options.ts';
import type { Renderer } from './renderers/renderer.ts';
import type { FoundObject } from './rendering.ts';
import { nameUnlisted } from './unlisted.ts';
import type { Workspace } from './workspace.ts';

/** For each file, the files that it reaches, each with the first chain of objects that does. */
type Reached = Map<string, Map<string, readonly FoundObject[]>>;

/** A file that cannot be parsed may turn out to be reached, and then need not be. */
function* parsableObjects(files: readonly ManifestFile[]): Generator<FoundObject> {
  for (const file of files) {
    try {
      yield* objectsInFiles([file], 'auto', () => {});
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  }
}

/** Lists each file under its own path and, unless the option names the file itself, under every folder above it. */
function filesByPath(files: readonly ManifestFile[]): Map<string, ManifestFile[]> {
  const byPath = new Map<string, ManifestFile[]>();
  for (const file of files) {
    const { path, foundIn, isBesideChart } = file;
    for (let at = path, below = ''; at !== below; below = at, at = dirname(at)) {
      const listed = byPath.get(at) ?? [];
      listed.push(file);
      byPath.set(at, listed);
      if (foundIn === undefined || isBesideChart) break;
    }
  }
  return byPath;
}

interface Reach {
  readonly path: string;
  readonly chain: readonly FoundObject[];
}

/** An object that `givesNothing` takes care of its folder too, except where the option names that folder itself. */
function reachedFiles(
  files: readonly ManifestFile[],
  reaches: readonly Reach[],
  givesNothing: (object: FoundObject) => boolean,
): Reached {
  const byPath = filesByPath(files);
  const reached: Reached = new Map();
  for (const { path, chain } of reaches) {
    const start = chain[0]?.file?.path;
    // What a kustomization itself names has been left out already.
    if (start === undefined || chain.at(-1)?.group === 'kustomize.config.k8s.io') continue;
    const own = reached.get(start) ?? new Map<string, readonly FoundObject[]>();
    reached.set(start, own);
    const isBarren = chain.some(givesNothing);
    for (const file of byPath.get(path) ?? []) {
      const named = file.foundIn ?? file.path;
      const isNamed =
        isBarren &&
        !isInside(named, start) &&
        (isInside(path, named) || (path === file.path && dirname(path) === named));
      if (!isNamed && !own.has(file.path)) own.set(file.path, chain);
    }
  }
  return reached;
}

/** A file, and all that it reaches at any depth. */
function reachedFrom(path: string, reached: Reached): Set<string> {
  const below = new Set([path]);
  for (const one of below) for (const next of reached.get(one)?.keys() ?? []) below.add(next);
  return below;
}

/** An unlisted Application that leads back to its own folder is the root: that folder's build will not give it. */
function freeRootApplications(files: readonly ManifestFile[], reached: Reached): void {
  for (const { path } of files.filter(({ unlisted }) => unlisted === 'application')) {
    for (const one of reachedFrom(path, reached)) reached.get(one)?.delete(path);
  }
}

/** The files that no other one reaches. Of files that only reach each other, the first. */
function startingFiles(paths: readonly string[], reached: Reached): Set<string> {
  const starts = new Set<string>();
  const covered = new Set<string>();
  for (const path of paths) {
    if (covered.has(path)) continue;
    for (const one of reachedFrom(path, reached)) {
      covered.add(one);
      starts.delete(one);
    }
    starts.add(path);
  }
  return starts;
}

function keyOf({ group, kind, namespace, name }: FoundObject): string {
  return [group, kind, namespace, name].join('/');
}

function rolesFrom(reached: Reached): Survey['roleOf'] {
  return (object) => {
    const way = [...(object.chain ?? []), object];
    const path = way[0]?.file?.path ?? '';
    const wayBack = reached.get(path)?.get(path);
    const isOwnObject = object.chain?.every((one) => one.group === 'kustomize.config.k8s.io');
    if (!wayBack || !isOwnObject) return undefined;
    const step = wayBack[way.length - 1];
    return step && keyOf(step) === keyOf(object) ? 'seed' : 'repeated';
  };
}

export async function surveyFiles(
  ctx: RunContext,
  files: readonly ManifestFile[],
  { options, renderers, workspace }: { options: SourceOptions; renderers: KindTable<Renderer>; workspace: Workspace },
): Promise<{ files: ManifestFile[]; survey: Survey }> {
  const reaches: Reach[] = [];
  const onReach = (path: string, chain: readonly FoundObject[]) => void reaches.push({ path, chain });
  // The folder of an object that is ignored by name is not to be read either.
  const ignoreKinds = options.ignoreKinds.filter((entry) => !entry.includes('/'));
  const surveying = { ...options, ignoreKinds, isSurvey: true };
  const expansion = new Expansion(surveying, renderers, workspace, { kind: 'survey', onReach });
  const objects = parsableObjects(files.filter((file) => file.isSurveyed));
  const quiet = { ...ctx, log: { ...ctx.log, info() {}, warn() {} } };
  await expansion.run(quiet, [async () => [{ objects, namespace: undefined, release: undefined }]]);

  const unrendered = new Set<unknown>(expansion.unrendered.map(({ object }) => object));
  const reached = reachedFiles(files, reaches, (one) => unrendered.has(one) || isIgnored(options.ignoreKinds, one));
  freeRootApplications(files, reached);
  const paths = files.map(({ path }) => path);
  const starts = startingFiles(paths, reached);
  const unreached = files.filter(({ path }) => starts.has(path));
  nameUnlisted(ctx.log, unreached, files);
  return {
    files: unreached.filter(({ unlisted }) => unlisted === undefined || unlisted === 'application'),
    survey: {
      index: expansion.allSources,
      unreachedCharts: unreached.filter(({ unlisted }) => unlisted === 'chart').map(({ path }) => dirname(path)),
      roleOf: rolesFrom(reached),
    },
  };
}
