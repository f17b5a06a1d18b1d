// Assembles an ExternalArtifact from its sources' folders, as the ArtifactGenerator that makes it would.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { quote } from '../../../format.ts';
import { globMatches, matchesPath, matchesText } from '../../../globs.ts';
import { asList, asMap, type Fields, getPath, mergeMaps } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { entriesInside, filesInside, findInside, isFolder, isInside } from '../../confine.ts';
import type { ObjectReference } from '../../kinds.ts';
import { readYamlMap } from '../../kustomize/file.ts';
import { nearest } from '../../nearest.ts';
import { titleOf } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { ARTIFACT_GENERATOR, sourceReference } from './references.ts';

const GLOB = /[*?[]/;
const CAPTURE = /\{(\w+)\}/g;
const MAX_CAPTURES_IN_A_NAME = 3;

/** Finds the folder of one of a generator's sources. */
type RootOf = (source: ObjectReference, generator: FoundObject) => Promise<string>;

/** The files and folders that a pattern names. No `*` crosses a slash, not even two. */
function matchesOf(root: string, pattern: string): string[] {
  let paths = ['.'];
  for (const part of pattern.split('/')) {
    paths = paths.flatMap((path) => {
      if (!GLOB.test(part)) return findInside(root, root, join(path, part)) ? [join(path, part)] : [];
      if (!isFolder(join(root, path))) return [];
      return entriesInside(root, join(root, path), (name) => matchesText(part, name)).map(({ name }) =>
        join(path, name),
      );
    });
  }
  return paths;
}

/** Where a match goes, by the rules of `cp -r`. */
function destinationOf(root: string, pattern: string, match: string, to: string, isToFolder: boolean): string {
  if (pattern.endsWith('/**') && !GLOB.test(dirname(pattern))) return join(to, basename(match));
  if (GLOB.test(pattern)) return join(to, match);
  return isToFolder || isFolder(join(root, match)) ? join(to, basename(match)) : to;
}

function isExcluded(paths: readonly string[], patterns: unknown): boolean {
  return asList(patterns).some((glob) => paths.some((path) => matchesPath(String(glob), path)));
}

/** Returns the files that it copied. */
function copy(operation: Fields, root: string, pattern: string, artifact: string): string[] {
  const written = String(operation.to);
  const to = resolve(artifact, written.replace(/^@artifact\/*/, ''));
  const matches = matchesOf(root, pattern);
  if (!isInside(artifact, to) || operation.strategy === 'Extract' || (matches.length === 0 && !operation.optional)) {
    throw new CannotRender(
      `its artifact's copy from ${quote(String(operation.from))} to ${quote(written)} cannot be made here`,
      'correct the paths, or assemble the artifact yourself and name its folder with source',
    );
  }
  const isToFolder = written.endsWith('/') || (existsSync(to) && isFolder(to));
  const selected = join(root, pattern.replace(/[^/]*[*?[].*/s, ''));
  return matches.flatMap((match) => {
    const from = join(root, match);
    const destination = destinationOf(root, pattern, match, to, isToFolder);
    return (isFolder(from) ? filesInside(root, from) : ['']).flatMap((path) => {
      const [file, target] = [join(from, path), join(destination, path)];
      if (!isInside(artifact, target)) return [];
      if (isExcluded([relative(root, file), relative(selected, file), basename(file)], operation.exclude)) return [];
      const isMerged = operation.strategy === 'Merge' && existsSync(target);
      const merged = isMerged && JSON.stringify(mergeMaps(readYamlMap(target), readYamlMap(file)));
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, merged || readFileSync(file));
      return [file];
    });
  });
}

/** Where an `@alias/pattern` of a generator leads. */
async function placeOf(written: unknown, generator: FoundObject, rootOf: RootOf) {
  const [, alias, pattern = ''] = /^@([^/]+)\/(.*)$/s.exec(String(written)) ?? [];
  const entry = asList(getPath(generator.body, 'spec', 'sources')).find((one) => getPath(one, 'alias') === alias);
  const source = sourceReference(entry, generator);
  if (source) return { root: await rootOf(source, generator), pattern };
  throw new CannotRender(`${titleOf(generator)} has no source for ${quote(String(written))}`, 'add it');
}

/** For each folder that a `pathPattern` matches, a function that fills in what it captures there. */
function capturesOf({ root, pattern }: { root: string; pattern: string }): ((text: unknown) => string)[] {
  if (pattern.split('/').some((part) => part.split('{').length > MAX_CAPTURES_IN_A_NAME + 1)) {
    throw new CannotRender(
      `its pathPattern has more than ${MAX_CAPTURES_IN_A_NAME} captures in one name`,
      'simplify it',
    );
  }
  const names = [...pattern.matchAll(CAPTURE)].map(([, name]) => name);
  const literals = pattern.split(/\{\w+\}/).map((text) => text.replace(/[^\w/]/g, '\\$&'));
  const matcher = new RegExp(`^${literals.join('([^/]+)')}$`);
  return matchesOf(root, pattern.replace(CAPTURE, '*')).flatMap((path) => {
    const values = isFolder(join(root, path)) && matcher.exec(path.replaceAll(sep, '/'))?.slice(1);
    if (!values) return [];
    return (text: unknown) => String(text).replace(CAPTURE, (whole, name) => values[names.indexOf(name)] ?? whole);
  });
}

/** The copies by which a generator makes the artifact of that name. Undefined if it makes none. */
async function copiesFor(name: string, generator: FoundObject, rootOf: RootOf, { workspace }: ObjectContext) {
  const { artifacts, pathPattern } = asMap(generator.body.spec);
  for (const artifact of asList(artifacts).map(asMap)) {
    if (!globMatches(String(artifact.name).replace(CAPTURE, '*'), name)) continue;
    const place = pathPattern ? await placeOf(pathPattern, generator, rootOf) : undefined;
    const fills = place ? workspace.once(['captures', place], () => capturesOf(place)) : [String];
    const fill = fills.find((one) => one(artifact.name).toLowerCase() === name);
    if (fill)
      return asList(artifact.copy).map((one) => ({
        ...asMap(one),
        from: fill(asMap(one).from),
        to: fill(asMap(one).to),
      }));
  }
  return undefined;
}

/** Returns the artifact's folder, if a generator in the sources makes it. */
export async function assembleArtifact(
  { kind, name, namespace }: ObjectReference,
  owner: FoundObject,
  context: ObjectContext,
  rootOf: RootOf,
): Promise<string | undefined> {
  if (kind !== 'ExternalArtifact') return undefined;
  const { workspace, reach, allSources } = context;
  const makers = new Map<FoundObject, Fields[]>();
  for (const one of allSources.list(ARTIFACT_GENERATOR)) {
    const copies = one.namespace === namespace && (await copiesFor(name, one, rootOf, context));
    if (copies) makers.set(one, copies);
  }
  const generator = nearest([...makers.keys()], owner);
  if (!generator) return undefined;
  const steps: { operation: Fields; root: string; pattern: string }[] = [];
  for (const operation of makers.get(generator) ?? []) {
    steps.push({ operation, ...(await placeOf(operation.from, generator, rootOf)) });
  }
  const { folder, files } = workspace.once(['artifact', steps], () => {
    const folder = workspace.newFolder();
    return { folder, files: steps.flatMap(({ operation, root, pattern }) => copy(operation, root, pattern, folder)) };
  });
  for (const file of files) reach(file);
  return folder;
}
