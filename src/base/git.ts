// Asks Git for the base's commit and a copy of its files. Nothing in the repository is written.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { badInput, Failure } from '../errors.ts';
import { quote, truncate } from '../format.ts';
import { type ProcessResult, runProcess } from '../io/process.ts';

/** In a container job the checkout is another user's. The rest keeps Git from running hooks and writing caches. */
const CONFIG = [
  'safe.directory=*',
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.sparseCheckout=false',
];
/** A Git hook that runs us has these set, for its own repository and index. */
const OWN_REPOSITORY = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export class Repository {
  constructor(
    readonly root: string,
    private readonly signal: AbortSignal,
  ) {}

  /** The repository that holds a folder, if one does. */
  static async around(folder: string, signal: AbortSignal): Promise<Repository | undefined> {
    const { code, stdout } = await new Repository(folder, signal).git(['rev-parse', '--show-toplevel']);
    return code === 0 ? new Repository(stdout.replace(/\n$/, ''), signal) : undefined;
  }

  async resolveCommit(ref: string): Promise<string> {
    const commit = await this.findCommit(ref);
    if (commit) return commit;
    const message = `base: ${quote(ref)} is no commit in ${this.root}`;
    if (await this.findCommit(`origin/${ref}`)) throw badInput(message, `did you mean origin/${ref}?`);
    const isShallow = (await this.git(['rev-parse', '--is-shallow-repository'])).stdout.trim() === 'true';
    if (!isShallow) throw badInput(message, 'name a branch, tag or commit, and git fetch it first');
    throw badInput(
      `${message}, which is a shallow clone`,
      `${howToFetch(ref)}, or give actions/checkout fetch-depth: 0`,
    );
  }

  async isIgnored(path: string): Promise<boolean> {
    return (await this.git(['check-ignore', '--quiet', '--', path])).code === 0;
  }

  /** Writes a commit's files into a folder, through the index file `index`. Returns the submodules that it could not. */
  async copyCommit(commit: string, folder: string, index: string): Promise<string[]> {
    const env = { GIT_INDEX_FILE: index, GIT_LFS_SKIP_SMUDGE: '1' };
    await this.mustRun(['read-tree', commit], env);
    await this.mustRun(['checkout-index', '--all', '--force', `--prefix=${folder}/`], env);
    const entries = await this.mustRun(['ls-tree', '-r', '-d', '-z', commit]);
    const missing: string[] = [];
    for (const [, pinned = '', path = ''] of entries.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)) {
      if (!existsSync(join(this.root, path, '.git'))) continue;
      const submodule = new Repository(join(this.root, path), this.signal);
      if (await submodule.findCommit(pinned))
        missing.push(...(await submodule.copyCommit(pinned, join(folder, path), index)));
      else missing.push(submodule.root);
    }
    return missing;
  }

  private async findCommit(ref: string): Promise<string | undefined> {
    const { code, stdout } = await this.git([
      'rev-parse',
      '--verify',
      '--quiet',
      '--end-of-options',
      `${ref}^{commit}`,
    ]);
    return code === 0 ? /^[0-9a-f]+$/.exec(stdout.trim())?.[0] : undefined;
  }

  private async mustRun(args: readonly string[], env?: NodeJS.ProcessEnv): Promise<string> {
    const { code, stdout, stderr } = await this.git(args, env);
    if (code === 0) return stdout;
    throw new Failure({
      cause: 'bad-input',
      message: `base: Git could not copy the files of ${this.root}`,
      detail: truncate(stderr.trim().replace(/(?<=:\/\/)[^\s/]*@/g, ''), 500),
      fix: 'fetch the base with all of its files, and check that the temporary folder has room',
    });
  }

  private git(args: readonly string[], own?: NodeJS.ProcessEnv): Promise<ProcessResult> {
    const { root, signal } = this;
    const env = { ...process.env, ...OWN_REPOSITORY, GIT_TERMINAL_PROMPT: '0', ...own };
    return runProcess('git', [...CONFIG.flatMap((one) => ['-c', one]), '-C', root, ...args], { env, signal }).catch(
      () => {
        signal.throwIfAborted();
        throw badInput('base is set, and the program git cannot be run', 'install Git on the PATH');
      },
    );
  }
}

function howToFetch(ref: string): string {
  if (/[~^]/.test(ref)) return 'run git fetch --unshallow';
  if (/^[0-9a-f]{40,}$/.test(ref)) return `run git fetch --depth=1 origin ${ref}`;
  const [, branch] = /^(?:refs\/remotes\/)?origin\/(.+)$/.exec(ref) ?? [];
  if (branch) return `run git fetch --depth=1 origin ${branch}:refs/remotes/origin/${branch}`;
  return /^[0-9a-f]{7,}$/.test(ref)
    ? 'run git fetch --unshallow'
    : `run git fetch --depth=1 origin ${ref} and set base to FETCH_HEAD`;
}
