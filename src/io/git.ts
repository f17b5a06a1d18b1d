// Runs Git in a repository that may be another user's, and a stranger's pull request.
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

/** Runs Git in the repository around `folder`. Undefined if the program cannot be run. */
export async function runGit(
  folder: string,
  args: readonly string[],
  { signal, env: added, input = '' }: GitOptions,
): Promise<ProcessResult | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !HOOK_VARIABLES.includes(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', ...added };
  const words = [...CONFIG.flatMap((setting) => ['-c', setting]), '-C', folder, ...args];
  return runProcess('git', words, { env, input, signal }).catch(() => {
    signal.throwIfAborted();
    return undefined;
  });
}
