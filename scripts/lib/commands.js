import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export function isInstalled(program, path = process.env.PATH ?? '') {
  const name = process.platform === 'win32' ? `${program}.exe` : program;
  return path.split(delimiter).some((folder) => existsSync(join(folder, name)));
}

/** Runs a program in the project's root, in view of the user, and tells whether it succeeded. */
export function run([program, ...args], env = {}) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && program === 'npm';
  const child = spawn(program, args, { cwd: ROOT, stdio: 'inherit', shell, env: { ...process.env, ...env } });
  // The child may have a lab to take down, so it is told, and this process ends only after it.
  let received;
  const pass = (signal) => {
    received = signal;
    child.kill(signal);
  };
  process.on('SIGINT', pass).on('SIGTERM', pass);
  return new Promise((resolve) => {
    child.on('error', (error) => console.error(`${program}: ${error.message}`));
    child.on('close', (code) => {
      process.off('SIGINT', pass).off('SIGTERM', pass);
      if (received) process.exit(128 + constants.signals[received]);
      resolve(code === 0);
    });
  });
}

export function heading(title) {
  console.log(`\n== ${title}`);
}
