// Asks Git for another commit and a copy of its files. The working tree and the index are not touched.
import { existsSync, lstatSync, readlinkSync, rmSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { badInput, Failure } from '../errors.ts';
import { truncate } from '../format.ts';
import { runGit } from '../io/git.ts';
import type { ProcessResult } from '../io/process.ts';
import { isInside, realPathOf } from './confine.ts';

const LINK_MODE = '120000';
/** An entry of `ls-tree -z`: its mode, its object and its path. */
const LINK_OR_SUBMODULE = /(?<=^|\0)(120000|160000) \w+ (\w+)\t([^\0]+)/g;

interface CheckedOut {
  readonly links: string[];
  /** The submodules that lack their commit. */
  readonly missing: string[];
}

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

  async isShallow(): Promise<boolean> {
    return (await this.git(['rev-parse', '--is-shallow-repository'])).stdout.trim() === 'true';
  }

  async isIgnored(path: string): Promise<boolean> {
    return (await this.git(['check-ignore', '--quiet', '--', path])).code === 0;
  }

  /** The path from the repository's top. Links are followed only on the way to it: those inside may have changed. */
  pathWithin(path: string): string | undefined {
    const { root } = this;
    if (isInside(root, path)) return relative(root, path);
    const parent = dirname(path) === path ? undefined : this.pathWithin(dirname(path));
    if (parent !== undefined) return join(parent, basename(path));
    const real = realPathOf(path);
    return real && isInside(root, real) ? relative(root, real) : undefined;
  }

  /** Writes a commit's files into a folder, through the index file `index`. Returns the submodules that it could not. */
  async copyCommit(commit: string, folder: string, index: string): Promise<string[]> {
    const { links, missing } = await this.checkOut(commit, folder, index);
    for (const link of links) this.keepInCopy(link, folder);
    return missing;
  }

  private async checkOut(commit: string, folder: string, index: string): Promise<CheckedOut> {
    // Unlike checkout-index, read-tree asks a partial clone's remote for all the missing files in one fetch.
    const env = { GIT_INDEX_FILE: index, GIT_WORK_TREE: folder, GIT_LFS_SKIP_SMUDGE: '1' };
    rmSync(index, { force: true });
    await this.mustRun(['read-tree', '--reset', '-u', '--no-recurse-submodules', commit], env);
    const entries = await this.mustRun(['ls-tree', '-r', '-z', commit]);
    const found: CheckedOut = { links: [], missing: [] };
    for (const [, mode, pinned = '', path = ''] of entries.matchAll(LINK_OR_SUBMODULE)) {
      if (mode === LINK_MODE) found.links.push(join(folder, path));
      if (mode === LINK_MODE || !existsSync(join(this.root, path, '.git'))) continue;
      const submodule = new Repository(join(this.root, path), this.signal);
      const inner = (await submodule.findCommit(pinned))
        ? await submodule.checkOut(pinned, join(folder, path), index)
        : { links: [], missing: [submodule.root] };
      found.links.push(...inner.links);
      found.missing.push(...inner.missing);
    }
    return found;
  }

  /** A link that names the repository by its place on the disk would lead from the copy to today's files. */
  private keepInCopy(link: string, copy: string): void {
    if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return;
    const target = readlinkSync(link);
    if (isInside(copy, resolve(dirname(link), target))) return;
    const inner = this.pathWithin(resolve(this.root, relative(copy, dirname(link)), target));
    if (inner === undefined) return;
    unlinkSync(link);
    symlinkSync(join(copy, inner), link);
  }

  async findCommit(ref: string): Promise<string | undefined> {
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
      message: `Git could not copy another commit's files from ${this.root}`,
      detail: truncate(stderr.trim().replace(/(?<=:\/\/)[^\s/]*@/g, ''), 500),
      fix: 'fetch that commit with all of its files, and check that the temporary folder has room',
    });
  }

  private async git(args: readonly string[], env?: NodeJS.ProcessEnv): Promise<ProcessResult> {
    const result = await runGit(this.root, args, { env, signal: this.signal });
    if (!result)
      throw badInput('another commit has to be read, and the program git cannot be run', 'install Git on the PATH');
    return result;
  }
}
