// The rows of an ApplicationSet's git generator: one for each folder, or for each map in a file.
import { lstatSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { compareStrings, unique } from '../../../collections.ts';
import type { RunContext } from '../../../context.ts';
import { parseAsGo } from '../../../yaml/booleans.ts';
import { asList, asMap, asString, type Fields, isMap } from '../../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../../cannot-render.ts';
import { pathInside, shownPath } from '../../confine.ts';
import type { ObjectContext } from '../../rendering.ts';
import { checkSubmodules } from '../../submodules.ts';
import { matchesDirectory, matchesPathspec } from './globs.ts';
import { holdsApplication } from './kinds.ts';
import { findRepository, readFileText } from './repository.ts';
import { dnsName, flatten, type Row } from './rows.ts';
import { walk } from './tree.ts';

function pathParameters(folder: string, file: string | undefined, prefix: string | undefined, isGo: boolean): Row {
  const basename = posix.basename(folder);
  const segments = folder.split('/');
  const names = {
    basename,
    basenameNormalized: dnsName(basename),
    ...(file && { filename: file, filenameNormalized: dnsName(file) }),
  };
  if (isGo) {
    const path = { path: folder, segments, ...names };
    return prefix ? { [prefix]: { path } } : { path };
  }
  const name = prefix ? `${prefix}.path` : 'path';
  const indexed = Object.fromEntries(segments.map((segment, index) => [`${name}[${index}]`, segment]));
  return { [name]: folder, ...flatten({ [name]: names }), ...indexed };
}

/** What is excluded is not read alone either, unless it holds an Application, which may be applied by hand. */
function leaveOut(context: ObjectContext, path: string): void {
  const files = lstatSync(path).isDirectory()
    ? walk(context.workspace, path).map((one) => join(path, one.path))
    : [path];
  const isKept = (file: string) =>
    /\.(?:ya?ml|json)$/i.test(file) && lstatSync(file).isFile() && holdsApplication(readFileText(file));
  if (!files.some(isKept)) context.reach(path);
}

/** An exclusion wins wherever it stands. */
function select(context: ObjectContext, root: string, items: readonly Fields[], kind: 'folders' | 'files'): string[] {
  const globs = (exclude: boolean) =>
    items.filter((item) => (item.exclude === true) === exclude).map(({ path }) => String(path));
  const [included, excluded] = [globs(false), globs(true)];
  const isHidden = (path: string) => kind === 'folders' && posix.basename(path).startsWith('.');
  const matches = (path: string) => (glob: string) =>
    kind === 'folders' ? matchesDirectory(glob, path) : matchesPathspec(posix.normalize(glob), path);
  const candidates = (glob: string) => {
    const depth = kind === 'folders' ? glob.split('/').length : Number.POSITIVE_INFINITY;
    const enters = (path: string) => !isHidden(path) && path.split('/').length < depth;
    return walk(context.workspace, root, { glob: posix.normalize(glob), enters });
  };
  checkSubmodules(context, root, root, (submodule) =>
    included.some((glob) => glob.startsWith(`${relative(root, submodule)}/`)),
  );
  const matched = unique(
    included.flatMap((glob) =>
      candidates(glob)
        .filter(({ path, isFolder }) => isFolder === (kind === 'folders') && !isHidden(path) && matches(path)(glob))
        .map(({ path }) => path),
    ),
  );
  const selected = matched.filter((path) => !excluded.some(matches(path)));
  for (const path of matched.filter((one) => excluded.some(matches(one)))) leaveOut(context, join(root, path));
  return selected.sort(compareStrings);
}

function mapsInFile(real: string): Fields[] {
  const maps = [whileParsing(() => parseAsGo(readFileText(real), shownPath(real))) ?? {}].flat();
  if (maps.every(isMap)) return maps;
  throw new CannotRender(`${shownPath(real)} holds neither a map nor a list of maps`, 'correct it, or exclude it');
}

export async function readGitRows(
  ctx: RunContext,
  context: ObjectContext,
  settings: Fields,
  isGo: boolean,
): Promise<Row[]> {
  const root = await findRepository(ctx, context, settings.repoURL, settings.revision);
  const prefix = asString(settings.pathParamPrefix);
  const directories = asList(settings.directories).map(asMap);
  if (directories.length > 0) {
    return select(context, root, directories, 'folders').map((folder) =>
      pathParameters(folder, undefined, prefix, isGo),
    );
  }
  const files = asList(settings.files).map(asMap);
  if (files.length === 0) throw new CannotRender('its git generator has no directories or files', 'give it either');
  return select(context, root, files, 'files').flatMap((path) => {
    const real = pathInside(root, root, path);
    context.reach(real);
    const place = pathParameters(posix.dirname(path), posix.basename(path), prefix, isGo);
    return mapsInFile(real).map((content) => ({ ...(isGo ? content : flatten(content)), ...place }));
  });
}
