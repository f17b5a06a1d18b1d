// Finds the real Helm behind the stand-in, and hands over to it.
import { spawn } from 'node:child_process';
import { accessSync, constants as files, readFileSync, realpathSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { badInput } from '../../errors.ts';
import { STOP_SIGNALS } from '../../io/process.ts';

const WRAPPER_BYTES = 8192;

/** A program, and not this one: neither a link to it, another copy of it, nor a small script that calls it. */
function isRealHelm(path: string, self: string): boolean {
  try {
    accessSync(path, files.X_OK);
    const real = realpathSync(path);
    const stats = statSync(path);
    if (!stats.isFile() || real === realpathSync(self) || stats.size === statSync(self).size) return false;
    return (
      !/dist[\\/]helm\.js$/.test(real) &&
      (stats.size > WRAPPER_BYTES || !/kube-prepull-helm|dist\/helm\.js/.test(readFileSync(path, 'utf8')))
    );
  } catch {
    return false;
  }
}

export function findHelm(program: string, self: string, env: NodeJS.ProcessEnv): string {
  const name = process.platform === 'win32' && !program.endsWith('.exe') ? `${program}.exe` : program;
  const candidates = /[\\/]/.test(name)
    ? [name]
    : (env.PATH ?? '').split(delimiter).map((folder) => join(folder, name));
  const found = candidates.find((path) => isRealHelm(path, self));
  if (!found)
    throw badInput(
      `there is no ${program} but this stand-in`,
      'install Helm on the PATH, or set KUBE_PREPULL_HELM_PATH',
    );
  return found;
}

/** Runs Helm on our own terminal, and returns its exit code. `descriptors` maps its numbers to ours. */
export function execHelm(
  helm: string,
  argv: readonly string[],
  descriptors: ReadonlyMap<number, number>,
): Promise<number> {
  const length = Math.max(2, ...descriptors.keys()) + 1;
  const stdio = Array.from({ length }, (_, number) => descriptors.get(number) ?? (number < 3 ? 'inherit' : 'ignore'));
  const child = spawn(helm, argv, { stdio });
  // At a terminal, Ctrl-C reaches Helm by itself, and Helm takes a second one as an order to stop at once.
  const forward = (name: NodeJS.Signals) => {
    if (name !== 'SIGINT' || !process.stdin.isTTY) child.kill(name);
  };
  for (const name of STOP_SIGNALS) process.on(name, forward);
  return new Promise<number>((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  }).finally(() => {
    for (const name of STOP_SIGNALS) process.off(name, forward);
  });
}
