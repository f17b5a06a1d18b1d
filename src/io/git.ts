// Runs Git in a repository that may be another user's, and a stranger's pull request.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPathOf } from './paths.ts';
import { type ProcessResult, runProcess } from './process.ts';

/** In a container job the checkout is another user's. The rest keeps Git from running hooks and writing caches. */
const CONFIG = [
  'safe.directory=*',
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.sparseCheckout=false',
];

/** A Git hook that runs kube-prepull has these set, and they would turn every question to the hook's repository. */
const HOOK_VARIABLES = [
  'GIT_DIR',
  'GIT_COMMON_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_OBJECT_DIRECTORY',
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
];

export interface GitOptions {
  readonly signal: AbortSignal;
  /** Added to the environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly input?: string | undefined;
}

/** The real path of the nearest folder, from `path` upwards, that has a `.git`. */
export function repositoryOf(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return realPathOf(path);
  return dirname(path) === path ? undefined : repositoryOf(dirname(path));
}

/** Runs Git at the top of the repository around `folder`. Undefined if the program cannot be run. */
export async function runGit(
  folder: string,
  args: readonly string[],
  { signal, env: added, input = '' }: GitOptions,
): Promise<ProcessResult | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !HOOK_VARIABLES.includes(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', ...added };
  // Left to search, Git takes any folder with HEAD, objects and refs for a repository, and runs what its config names.
  const place = ['-C', repositoryOf(realPathOf(folder) ?? folder) ?? folder, '--git-dir=.git'];
  const words = [...CONFIG.flatMap((setting) => ['-c', setting]), ...place, ...args];
  return runProcess('git', words, { env, input, signal }).catch(() => {
    signal.throwIfAborted();
    return undefined;
  });
}
