import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

let folder;
let count = 0;

/** A new path that is deleted on exit, written if there is content. */
export function scratch(name, content) {
  if (!folder) {
    folder = mkdtempSync(join(tmpdir(), 'prepull-bench-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  }
  const path = join(folder, `${++count}-${name}`);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}
