// Gets the files of another commit, without touching the working tree.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { ROOT } from './commands.js';

/** The first release. Its interface must keep working. */
export const RELEASED_COMMIT = '933e625';

/** Writes these paths of a commit, or all of it, into a folder. */
export function unpack(ref, folder, ...paths) {
  const options = { cwd: ROOT, maxBuffer: 2 ** 28, stdio: 'pipe' };
  const archive = execFileSync('git', ['archive', '--end-of-options', ref, ...paths], options);
  mkdirSync(folder, { recursive: true });
  execFileSync('tar', ['-x', '-C', folder], { input: archive });
  return folder;
}
