// Finds the folder in which a Flux or Argo CD source is checked out.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { runGit } from '../io/git.ts';
import { CannotRender } from './cannot-render.ts';
import { isFolder, isInside, realPathOf, shownPath } from './confine.ts';
import type { Checkout, SourceFolder, SourceOptions } from './options.ts';
import type { ObjectContext } from './rendering.ts';

export interface SourceReference {
  /** What messages call it. */
  readonly title: string;
  /** A Flux source's `namespace/name`. */
  readonly name?: string | undefined;
  readonly url?: string | undefined;
  /** The tag or commit that it is held at. A range of versions is met by any tag. */
  readonly pinned?: string | undefined;
  /** A name that pins it if the checkout has such a tag, and is a branch otherwise. */
  readonly revision?: string | undefined;
}

/** Without scheme, user, port, `.git` and final slash, so that the ssh and https spellings are equal. */
export function normalizeUrl(url: string): string {
  const bare = url.trim().toLowerCase();
  const [, afterScheme] = /^[a-z][a-z0-9+.-]*:\/\/(.*)$/s.exec(bare) ?? [];
  return (afterScheme ?? bare)
    .replace(/^[^/]*@/, '')
    .replace(afterScheme === undefined ? /^([^/:]+):\/?/ : /^([^/:]+):(?:\d+\/|\/)?/, '$1/')
    .replace(/\/+$/, '')
    .replace(/\.git$/, '');
}

export function withoutCredentials(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '');
}

function repositoryOf(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return realPathOf(path);
  return dirname(path) === path ? undefined : repositoryOf(dirname(path));
}

/** The repository that holds the first of the manifests, else the one that the run starts in, else that folder. */
function checkoutRoot({ checkout, manifests }: SourceOptions): string {
  if (checkout) return realPathOf(checkout.root) ?? checkout.root;
  return repositoryOf(resolve(manifests[0] ?? '.')) ?? repositoryOf(process.cwd()) ?? process.cwd();
}

/** Asks Git about a folder. One that is in no repository has no remotes, commit or tags. */
export async function inspectCheckout(root: string, signal: AbortSignal): Promise<Checkout> {
  const git = async (...args: string[]) => {
    const result = await runGit(root, args, { signal });
    return result?.code === 0 ? result.stdout.split('\n').filter(Boolean) : [];
  };
  const [remotes, [commit], tags, allTags] = await Promise.all([
    git('config', '--get-regexp', String.raw`^remote\..*\.(push)?url$`),
    git('rev-parse', 'HEAD'),
    git('tag', '--points-at', 'HEAD'),
    git('tag', '--list'),
  ]);
  return { root, remotes: remotes.map((line) => line.replace(/^\S+ /, '')), commit, tags, allTags };
}

function realFolder({ key, folder }: SourceFolder): string {
  const real = realPathOf(folder);
  if (real && isFolder(real)) return real;
  throw badInput(
    `source: ${quote(folder)}, given for ${withoutCredentials(key)}, is not a folder`,
    `check it out first, or check the path, which starts from ${process.cwd()}`,
  );
}

export function checkSourceFolders({ sources }: SourceOptions): void {
  for (const source of sources) realFolder(source);
}

function isCheckedOut(pinned: string, { commit, tags }: Checkout): boolean {
  if (/[*^~<>|]|\.x\b/.test(pinned)) return tags.length > 0;
  return tags.includes(pinned) || (/^[0-9a-f]{7,}$/i.test(pinned) && !!commit?.startsWith(pinned.toLowerCase()));
}

function ownRootOf({ options, workspace }: ObjectContext): string {
  return workspace.once(['checkout root'], () => checkoutRoot(options));
}

/** What is checked out in a source's top folder. */
export async function checkoutAt({ signal }: RunContext, context: ObjectContext, root: string): Promise<Checkout> {
  const { options, workspace } = context;
  if (options.checkout && root === ownRootOf(context)) return options.checkout;
  return workspace.once(['checkout', root], () => inspectCheckout(root, signal));
}

/** The source's top folder, as a real path. */
export async function findSource(
  ctx: RunContext,
  context: ObjectContext,
  { title, name, url, pinned: written, revision }: SourceReference,
): Promise<string> {
  const { options, warnOnce } = context;
  const ownRoot = ownRootOf(context);
  const inspect = (root: string) => checkoutAt(ctx, context, root);
  const hasUrl = (other: string) => url !== undefined && normalizeUrl(other) === normalizeUrl(url);
  const given =
    options.sources.findLast(({ key }) => key === name) ?? options.sources.findLast(({ key }) => hasUrl(key));
  if (!given && !name?.endsWith('/flux-system') && !(await inspect(ownRoot)).remotes.some(hasUrl)) {
    const address = url === undefined ? undefined : withoutCredentials(url);
    throw new CannotRender(
      `the source ${withoutCredentials(title)}${address && !withoutCredentials(title).includes(address) ? ` (${address})` : ''} is not this checkout`,
      `check it out and set source to ${name ?? address}=DIR`,
    );
  }
  const root = given ? realFolder(given) : ownRoot;
  const pinned = written ?? (revision && (await inspect(root)).allTags.includes(revision) ? revision : undefined);
  if (pinned && !isCheckedOut(pinned, await inspect(root))) {
    if (!isInside(ownRoot, root)) options.onOtherPin?.(withoutCredentials(title), pinned);
    warnOnce(
      `${withoutCredentials(title)} is pinned to ${pinned}, which is not what is checked out in ${shownPath(root)}. ` +
        'The files there were read; to read the pinned ones, check them out and name their folder with source',
    );
  }
  return root;
}
