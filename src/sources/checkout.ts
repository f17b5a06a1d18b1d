// Finds the folder in which a Flux or Argo CD source is checked out.
import { resolve } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { repositoryOf, runGit } from '../io/git.ts';
import { findBranch } from './branches.ts';
import { CannotRender } from './cannot-render.ts';
import { isFolder, isInside, realPathOf, shownPath } from './confine.ts';
import type { Checkout, SourceFolder, SourceOptions } from './options.ts';
import type { ObjectContext } from './rendering.ts';
import type { Workspace } from './workspace.ts';

export interface SourceReference {
  /** What messages call it. */
  readonly title: string;
  /** A Flux source's `namespace/name`. */
  readonly name?: string | undefined;
  readonly url?: string | undefined;
  /** The tag or commit that it is held at. A range of versions is met by any tag. */
  readonly pinned?: string | undefined;
  /** `HEAD` is the repository's default one. */
  readonly branch?: string | undefined;
  /** Set if `branch` pins it where the checkout has a tag of that name. */
  readonly mayBeTag?: boolean;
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

function isSameUrl(one: string | undefined, other: string | undefined): boolean {
  return one !== undefined && other !== undefined && normalizeUrl(one) === normalizeUrl(other);
}

export function withoutCredentials(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '');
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
  return { root, gitFolder: root, remotes: remotes.map((line) => line.replace(/^\S+ /, '')), commit, tags, allTags };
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

/** The entry of `source` for a reference. One that names it goes before one that has its URL. */
function sourceFor({ sources }: SourceOptions, { name, url }: Pick<SourceReference, 'name' | 'url'>) {
  return sources.findLast(({ key }) => key === name) ?? sources.findLast(({ key }) => isSameUrl(key, url));
}

function usedSources(workspace: Workspace): Set<string> {
  return workspace.once(['used sources'], () => new Set<string>());
}

/** An entry may also be there only to give the top folder of some manifests that lie outside the checkout. */
export function unusedSourceWarnings(options: SourceOptions, workspace: Workspace): string[] {
  const holdsManifests = (folder: string) =>
    !isInside(checkoutRoot(options), folder) &&
    options.manifests.some((one) => isInside(folder, realPathOf(one) ?? resolve(one)));
  return options.sources
    .filter((source) => !usedSources(workspace).has(source.key) && !holdsManifests(realFolder(source)))
    .map(
      ({ key }) =>
        `source: nothing in the sources refers to ${withoutCredentials(key)}; check the namespace and name, or the URL`,
    );
}

function pinOf({ pinned, branch, mayBeTag }: SourceReference, { allTags }: Checkout): string | undefined {
  return pinned ?? (mayBeTag && branch && allTags.includes(branch) ? branch : undefined);
}

/** The source's top folder, as a real path. `others` lists the references that the sources so far hold. */
export async function findSource(
  ctx: RunContext,
  context: ObjectContext,
  reference: SourceReference,
  others: () => readonly SourceReference[] = () => [],
): Promise<string> {
  const { options, workspace, warnOnce } = context;
  const { name, url, branch } = reference;
  const title = withoutCredentials(reference.title);
  const address = url && withoutCredentials(url);
  const ownRoot = ownRootOf(context);
  const given = sourceFor(options, reference);
  for (const { key } of options.sources) if (key === name || isSameUrl(key, url)) usedSources(workspace).add(key);
  const root = given ? realFolder(given) : ownRoot;
  const checkout = await checkoutAt(ctx, context, root);
  if (!given && !name?.endsWith('/flux-system') && !checkout.remotes.some((remote) => isSameUrl(remote, url))) {
    throw new CannotRender(
      `the source ${title}${address && !title.includes(address) ? ` (${address})` : ''} is not this checkout`,
      `check it out and set source to ${name ?? address}=DIR`,
    );
  }
  const pinned = pinOf(reference, checkout);
  if (pinned && !isCheckedOut(pinned, checkout)) {
    if (!isInside(ownRoot, root)) options.onOtherPin?.(title, pinned);
    warnOnce(
      `${title} is pinned to ${pinned}, which is not what is checked out in ${shownPath(root)}. ` +
        'The files there were read; to read the pinned ones, check them out and name their folder with source',
    );
  }
  if (pinned || !branch || !address) return root;

  const repository = normalizeUrl(address);
  const named = workspace.once(['named branches', root, repository], () => new Set<string>()).add(branch);
  // A survey goes through the working tree alone, and so learns of every branch before one has to be chosen.
  if (options.isSurvey) return root;
  workspace.once(['other branches', root, repository], () => {
    for (const other of others().filter((one) => isSameUrl(one.url, url) && !pinOf(one, checkout))) {
      const folder = sourceFor(options, other);
      if (other.branch && (folder ? realFolder(folder) : ownRoot) === root) named.add(other.branch);
    }
  });
  const request = { title: repository, checkout: { ...checkout, root }, isOwn: root === ownRoot, branch, named };
  const found = await findBranch(ctx, context, request);
  workspace.once(['checkout', found.root], () => found);
  return found.root;
}
