// Finds the commit that the option base names, or says how to fetch it.
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import type { Repository } from '../sources/git-repository.ts';

function howToFetch(ref: string): string {
  if (/[~^]/.test(ref)) return 'run git fetch --unshallow';
  if (/^[0-9a-f]{40,}$/.test(ref)) return `run git fetch --depth=1 origin ${ref}`;
  const [, branch] = /^(?:refs\/remotes\/)?origin\/(.+)$/.exec(ref) ?? [];
  if (branch) return `run git fetch --depth=1 origin ${branch}:refs/remotes/origin/${branch}`;
  return /^[0-9a-f]{7,}$/.test(ref)
    ? 'run git fetch --unshallow'
    : `run git fetch --depth=1 origin ${ref} and set base to FETCH_HEAD`;
}

export async function resolveCommit(repository: Repository, ref: string): Promise<string> {
  const commit = await repository.findCommit(ref);
  if (commit) return commit;
  const message = `base: ${quote(ref)} is no commit in ${repository.root}`;
  if (await repository.findCommit(`origin/${ref}`)) throw badInput(message, `did you mean origin/${ref}?`);
  if (!(await repository.isShallow())) throw badInput(message, 'name a branch, tag or commit, and git fetch it first');
  throw badInput(`${message}, which is a shallow clone`, `${howToFetch(ref)}, or give actions/checkout fetch-depth: 0`);
}
