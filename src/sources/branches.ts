// Tells which of the branches that the sources follow the working tree stands for, and reads the rest from Git.
import { join } from 'node:path';
import type { RunContext } from '../context.ts';
import { runGit } from '../io/git.ts';
import { shownPath } from './confine.ts';
import { Repository } from './git-repository.ts';
import type { Checkout } from './options.ts';
import type { ObjectContext } from './rendering.ts';

/** Where a CI job that checks out no branch says which one it is for: a pull request's target, or the one pushed. */
const BRANCH_VARIABLES = ['GITHUB_BASE_REF', 'CI_MERGE_REQUEST_TARGET_BRANCH_NAME', 'CI_COMMIT_BRANCH'];

interface Branches {
  /** What `HEAD` means in a source. */
  readonly usual: string;
  readonly inTree: string | undefined;
  /** Set if the default branch is checked out, no source follows it, and it is on its way to no other. */
  readonly isUnfollowed: boolean;
  readonly commits: ReadonlyMap<string, string>;
}

/** `named` are the branches that the sources follow. A feature branch is none of them, and stands for its target. */
async function readBranches(
  { signal }: RunContext,
  folder: string,
  named: readonly string[],
  isOwn: boolean,
): Promise<Branches> {
  const format = '--format=%(refname) %(objectname) %(symref) %(HEAD)';
  const listed = await runGit(folder, ['for-each-ref', format, 'refs/heads', 'refs/remotes'], { signal });
  const nameOf = (ref: string) => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '');
  // What is deployed is what the remote has, so its refs come last and win.
  const rank = (ref: string) =>
    Number(ref.startsWith('refs/remotes/')) + Number(ref.startsWith('refs/remotes/origin/'));
  const refs = (listed?.stdout.split('\n').filter(Boolean) ?? [])
    .map((line) => line.split(' '))
    .map(([ref = '', commit = '', target = '', mark]) => ({ ref, commit, target, isCurrent: mark === '*' }))
    .sort((a, b) => rank(a.ref) - rank(b.ref));
  const commits = new Map(refs.map(({ ref, commit }) => [nameOf(ref), commit]));
  const usual =
    nameOf(refs.findLast(({ target }) => target)?.target ?? '') ||
    ([...named, ...commits.keys()].find((name) => name === 'main' || name === 'master') ?? 'HEAD');
  const current = nameOf(refs.find(({ isCurrent }) => isCurrent)?.ref ?? '').replace(
    /^gh-readonly-queue\/(.*)\/[^/]*$/,
    '$1',
  );
  const followed = named.map((name) => (name === 'HEAD' ? usual : name));
  const meant = [current, ...(isOwn ? BRANCH_VARIABLES.flatMap((name) => process.env[name] || []) : [])];
  const inTree = [...meant, usual, ...followed].find((name) => followed.includes(name));
  // A repository that is no clone may call its only branch anything.
  const knowsBranches = commits.size > 1 || refs.some(({ ref }) => rank(ref) > 0);
  const isUnfollowed = knowsBranches && inTree !== usual && meant.every((name) => name === usual);
  return { usual, commits, inTree, isUnfollowed };
}

export interface BranchRequest {
  /** What messages call the repository. */
  readonly title: string;
  readonly checkout: Checkout;
  readonly isOwn: boolean;
  readonly branch: string;
  /** The branches of this repository that the sources are so far known to follow. */
  readonly named: ReadonlySet<string>;
}

/** The folder that holds a branch's files, and its commit if that is not the working tree. */
export async function findBranch(
  ctx: RunContext,
  { workspace, warnOnce }: ObjectContext,
  { title, checkout, isOwn, branch: written, named }: BranchRequest,
): Promise<Checkout> {
  const { root, gitFolder } = checkout;
  const { usual, inTree, isUnfollowed, commits } = await workspace.once(['branches', root, title, named.size > 1], () =>
    readBranches(ctx, gitFolder, [...named], isOwn),
  );
  const branch = written === 'HEAD' ? usual : written;
  const commit = commits.get(branch);
  // The working tree is still read, as the job may be about to promote it to that branch.
  if (branch === inTree && isUnfollowed && commit !== checkout.commit) {
    warnOnce(
      `${title} is followed on ${branch}, but ${shownPath(root)} has ${usual} checked out, and was read in its place; ` +
        `check out ${branch}, or run git checkout --detach if this commit is about to become it`,
    );
  }
  if (branch === inTree) return checkout;
  if (!commit) {
    warnOnce(
      `${title} is followed on the branch ${branch}, which is not in this clone. The files in ${shownPath(root)} were ` +
        `read in its place, though they stand for ${inTree}; fetch that branch, or give actions/checkout fetch-depth: 0`,
    );
    return checkout;
  }
  return workspace.once(['branch', root, commit], async () => {
    const [copy, index] = [workspace.newFolder(), join(workspace.newFolder(), 'index')];
    ctx.log.info(
      `Reading the branch ${branch} from Git at ${commit.slice(0, 7)}; ${shownPath(root)} stands for ${inTree}`,
    );
    for (const submodule of await new Repository(gitFolder, ctx.signal).copyCommit(commit, copy, index)) {
      warnOnce(
        `the submodule ${shownPath(submodule)} lacks the commit that ${branch} has, so it is not read there; fetch it`,
      );
    }
    return { ...checkout, root: copy, commit, tags: [] };
  });
}
