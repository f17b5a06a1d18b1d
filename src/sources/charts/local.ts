// Readies a chart that lies in a checkout: confines its links, and adds the dependencies that it lacks.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { RunContext } from '../../context.ts';
import { quote } from '../../format.ts';
import { matchesPath } from '../../globs.ts';
import { flagIsOn, readHelmArguments } from '../../helm/flags.ts';
import { tryStat } from '../../io/files.ts';
import { runGit } from '../../io/git.ts';
import { LIMITS } from '../../limits.ts';
import { parseAsGo } from '../../yaml/booleans.ts';
import { asList, asMap, asString, type Fields, getPath } from '../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../cannot-render.ts';
import { entriesInside, findInside, isFolder, pathInside, shownPath } from '../confine.ts';
import { SECRET } from '../kinds.ts';
import { readText, readYamlMap } from '../kustomize/file.ts';
import { secretText } from '../objects.ts';
import type { ObjectContext } from '../rendering.ts';
import { type ChartContext, fetchChart } from './fetch.ts';
import { chartFilesIn } from './traits.ts';

type LocalContext = ChartContext &
  Pick<ObjectContext, 'reach'> &
  Partial<Pick<ObjectContext, 'allSources'>> & {
    /** Set if the deploy takes the chart from a clone of its own, which has nothing that Git ignores. */
    readonly isCloned?: boolean;
  };

const LOCKS = ['Chart.lock', 'requirements.lock'];

/** Helm follows a link wherever it leads, and lets a template read `.git`. A chart with either is rendered from a copy. */
function isPlain(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).every((entry) =>
    entry.isDirectory() ? entry.name !== '.git' && isPlain(join(folder, entry.name)) : entry.isFile(),
  );
}

/** What `.helmignore` names is none of the chart's, and may be a link to anywhere. To Helm, a `!` only leaves out more. */
function ignoreRules(root: string, chart: string): (path: string, real: string) => boolean {
  const file = findInside(root, chart, '.helmignore');
  const rules = (file ? readText(file) : '').split('\n').map((line) => line.trim());
  const globs = rules.filter((rule) => /^[^#!]/.test(rule) && !rule.includes('**'));
  return (path, real) =>
    globs.some((rule) => {
      const glob = rule.replace(/\/$/, '');
      const isMatch = matchesPath(glob.replace(/^\//, ''), glob.includes('/') ? path : posix.basename(path));
      return isMatch && (glob === rule || tryStat(real)?.isDirectory());
    });
}

export function copyChart(root: string, chart: string, target: string): string {
  const isIgnored = ignoreRules(root, chart);
  let room = LIMITS.inputBytes;
  const copy = (folder: string, way: readonly string[]) => {
    const to = join(target, ...way);
    const isWanted = (name: string) => !isIgnored(posix.join(...way, name), join(folder, name));
    mkdirSync(to, { recursive: true });
    for (const entry of entriesInside(root, folder, isWanted)) {
      const content = entry.isFolder ? undefined : readFileSync(entry.real);
      // Links can multiply empty files and folders too.
      room -= 4096 + (content?.length ?? 0);
      if (room < 0 || way.length > LIMITS.renderDepth) {
        throw new CannotRender(`the chart ${shownPath(chart)} is too large or deep`, 'check it for a circle of links');
      }
      if (content) writeFileSync(join(to, entry.name), content);
      else copy(entry.real, [...way, entry.name]);
    }
  };
  copy(chart, []);
  return target;
}

function dependenciesIn(root: string, folder: string, ...names: readonly string[]): Fields[] {
  const paths = names.flatMap((name) => findInside(root, folder, name) ?? []);
  return paths.flatMap((path) => asList(readYamlMap(path).dependencies).map(asMap));
}

/** What a `helm dependency build` has left in the chart and Git ignores, as paths from the chart. */
async function leftovers({ signal }: RunContext, root: string, folder: string): Promise<string[]> {
  const charts = findInside(root, folder, 'charts');
  const archives = charts && isFolder(charts) ? readdirSync(charts).filter((name) => name.endsWith('.tgz')) : [];
  if (archives.length === 0) return [];
  const paths = ['Chart.yaml', ...LOCKS, ...archives.map((name) => `charts/${name}`)];
  const input = paths.map((path) => `${join(folder, path)}\0`).join('');
  const listed = (await runGit(folder, ['check-ignore', '-z', '--stdin'], { signal, input }))?.stdout.split('\0');
  const ignored = paths.filter((path) => listed?.includes(join(folder, path)));
  // A chart that is ignored as a whole has not come from this repository.
  return ignored.includes('Chart.yaml') ? [] : ignored;
}

/** Those that are not in charts/, at the locked version if there is one. */
function missingDependencies(
  { options }: LocalContext,
  root: string,
  folder: string,
  stale: readonly string[],
): Fields[] {
  const charts = findInside(root, folder, 'charts');
  const entries =
    charts && isFolder(charts) ? entriesInside(root, charts, (name) => !stale.includes(`charts/${name}`)) : [];
  const folders = entries.flatMap((entry) => (entry.isFolder && findInside(root, entry.real, 'Chart.yaml')) || []);
  const archives = entries.flatMap(({ name, real, isFolder }) => (!isFolder && name.endsWith('.tgz') ? real : []));
  const present = [...folders.map(readText), ...chartFilesIn(archives)].map((text) =>
    getPath(
      whileParsing(() => parseAsGo(text, `a Chart.yaml in ${shownPath(folder)}`)),
      'name',
    ),
  );
  const isUpdate = flagIsOn(readHelmArguments(options.helmArgs).flags, 'dependency-update');
  const locked = isUpdate ? [] : dependenciesIn(root, folder, ...LOCKS.filter((name) => !stale.includes(name)));
  const declared = dependenciesIn(root, folder, 'Chart.yaml', 'requirements.yaml');
  return declared
    .map((one, index) => {
      const lock = locked[index];
      const isRange = !/^v?\d+\.\d+\.\d+(?:[-+]\S*)?$/.test(String(one.version));
      if (!lock || lock.name !== one.name) return one;
      const repository = /^(?:@|alias:)/.test(String(one.repository)) ? lock.repository : one.repository;
      return { ...one, repository, version: isRange ? lock.version : one.version };
    })
    .filter(({ name }) => !present.includes(name));
}

/** Argo CD knows a repository's name from its Secret. Any other name is left to Helm's own list. */
function repositoryFor(written: string, { allSources }: LocalContext): string {
  const [, alias] = /^(?:@|alias:)(.+)/.exec(written) ?? [];
  const secret = (alias && allSources ? allSources.list(SECRET) : [])
    .filter(({ body }) => getPath(body, 'metadata', 'labels', 'argocd.argoproj.io/secret-type') === 'repository')
    .find((one) => secretText(one, 'name') === alias);
  const url = (secret && secretText(secret, 'url')) ?? written;
  return secret && !url.includes('://') ? `oci://${url}` : url;
}

async function prepare(
  ctx: RunContext,
  context: LocalContext,
  root: string,
  folder: string,
  dependents: readonly string[],
): Promise<string> {
  if (dependents.includes(folder)) {
    throw new CannotRender(`the chart ${shownPath(folder)} depends on itself`, 'correct its dependencies');
  }
  if (!isFolder(folder)) return folder;
  pathInside(root, folder, 'Chart.yaml');
  const stale = context.isCloned ? await leftovers(ctx, root, folder) : [];
  const missing = missingDependencies(context, root, folder, stale);
  if (missing.length + stale.length === 0 && isPlain(folder)) return folder;

  const copy = copyChart(root, folder, context.workspace.newFolder());
  for (const path of stale) rmSync(join(copy, path), { force: true, recursive: true });
  // It has been applied, and must not hide files of the dependencies, which Helm would have packed.
  if (missing.length > 0) rmSync(join(copy, '.helmignore'), { force: true });
  for (const [index, dependency] of missing.entries()) {
    const name = String(dependency.name);
    const repo = asString(dependency.repository);
    if (!repo) {
      throw new CannotRender(`the chart ${shownPath(folder)} lacks its dependency ${quote(name)}`, 'add it to charts/');
    }
    const version = dependency.version ? String(dependency.version) : undefined;
    const local = repo.startsWith('file://') ? pathInside(root, folder, repo.slice('file://'.length)) : undefined;
    if (local) context.reach(local);
    const ready = local
      ? await prepare(ctx, context, root, local, [...dependents, folder])
      : await fetchChart(ctx, context, { repo: repositoryFor(repo, context), name, version });
    copyChart(ready === local ? root : ready, ready, join(copy, 'charts', `dependency-${index}`));
  }
  return copy;
}

/** What to give Helm for the chart or archive at `folder`. It is shared, and must not be changed. */
export function localChart(ctx: RunContext, context: LocalContext, root: string, folder: string): Promise<string> {
  context.reach(folder);
  return context.workspace.once(['local chart', root, folder, context.isCloned], () =>
    prepare(ctx, context, root, folder, []),
  );
}
