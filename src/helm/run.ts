// Runs the Helm program and collects its output.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { badInput, Failure } from '../errors.ts';
import { quote } from '../format.ts';
import { abortable } from '../io/cancellation.ts';
import { inputTooLarge } from '../io/files.ts';
import type { ProcessResult } from '../io/process.ts';
import { LIMITS } from '../limits.ts';

/** `exec` can neither be aborted nor gives out its process, so the handle is taken from Node's own channel. */
async function withSpawnListener<T>(onSpawn: (child: ChildProcess) => void, work: () => Promise<T>): Promise<T> {
  // The channel tells of every process. Only one that `work` starts finds something in this storage.
  const storage = new AsyncLocalStorage<true>();
  const listener = (message: unknown) => {
    const child = (message as { process: ChildProcess }).process;
    if (storage.getStore()) child.once('spawn', () => onSpawn(child));
  };
  subscribe('child_process', listener);
  try {
    return await storage.run(true, work);
  } finally {
    unsubscribe('child_process', listener);
    storage.disable();
  }
}

function kill(child: ChildProcess): void {
  child.kill('SIGKILL');
  // Helm's own children may hold these pipes open.
  for (const stream of child.stdio) stream?.destroy();
}

/** Runs Helm without a shell, shows nothing of it, and ends it with the signal. */
export async function runHelm(
  program: string,
  args: readonly string[],
  signal: AbortSignal,
  variables: Readonly<Record<string, string>> = {},
): Promise<ProcessResult> {
  // Loaded here, as a run with no chart has no use for it.
  const { exec } = await import('@actions/exec');
  signal.throwIfAborted();
  let helm: ChildProcess | undefined;
  const onSpawn = (child: ChildProcess) => {
    helm = child;
    // `exec` leaves the input open, and its `input` option crashes this process if Helm has already ended.
    child.stdin?.destroy();
    if (signal.aborted) kill(child);
  };
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let length = 0;
  const collect = (name: keyof typeof output) => (chunk: Buffer) => {
    length += chunk.length;
    if (length <= LIMITS.inputBytes) output[name].push(chunk);
    else if (helm) kill(helm);
  };
  try {
    const listeners = { stdout: collect('stdout'), stderr: collect('stderr') };
    // `exec` splits its first argument into words.
    const command = `"${program.replace(/"/g, '\\"')}"`;
    const env = { ...(process.env as Record<string, string>), ...variables };
    const options = { silent: true, ignoreReturnCode: true, listeners, env };
    const running = withSpawnListener(onSpawn, () => exec(command, [...args], options));
    const code = await abortable(running, signal);
    if (length > LIMITS.inputBytes) throw inputTooLarge("Helm's output");
    return { code, stdout: Buffer.concat(output.stdout).toString(), stderr: Buffer.concat(output.stderr).toString() };
  } catch (error) {
    if (helm) kill(helm);
    signal.throwIfAborted();
    if (error instanceof Failure) throw error;
    throw badInput(`Helm (${quote(program)}) cannot be run`, 'install Helm 3 or 4 on the PATH, or set helm-path');
  }
}
