import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/lib/commands.js';

export { isInstalled, ROOT } from '../../scripts/lib/commands.js';

export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

export function filesIn(folder, ending) {
  return readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);
}

/** A folder outside the checkout, for the length of a test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'prepull-project-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program with nothing of the user's environment but the PATH, and gives `{ code, stdout, output }`. */
export function run([program, ...args], cwd, env = {}) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, output: stdout + stderr }),
    ).stdin.end();
  });
}

/** Runs a shell script that must succeed, and gives its standard output. */
export async function sh(script, cwd, env) {
  const who = { GIT_AUTHOR_NAME: 'test', GIT_COMMITTER_NAME: 'test', EMAIL: 'test@lab.test' };
  const { code, stdout, output } = await run(['bash', '-eo', 'pipefail', '-c', script], cwd, { ...who, ...env });
  if (code !== 0) throw new Error(`${script}\nended with ${code}:\n${output}`);
  return stdout.trim();
}
