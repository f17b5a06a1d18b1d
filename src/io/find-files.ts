// Lists the files that a folder or a glob stands for.
import { dirname } from 'node:path';
import { unique } from '../collections.ts';
import { tryStat } from './files.ts';

/** `folders` are the matching folders that hold no matching file. */
export async function expandGlob(
  pattern: string,
  signal?: AbortSignal,
): Promise<{ files: string[]; folders: string[] }> {
  const { glob } = await import('tinyglobby');
  const files = pattern.endsWith('/') ? [] : await glob(pattern, { expandDirectories: false, signal });
  // A link to a folder is not given as a match, but what lies in it is.
  const inside = await glob(`${pattern.replace(/\/+$/, '')}/*`, { expandDirectories: false, onlyFiles: false, signal });
  // Links can make a search endless. One that is aborted gives what it has so far.
  signal?.throwIfAborted();
  const folders = unique(inside.map(dirname)).filter((folder) => !files.some((file) => file.startsWith(`${folder}/`)));
  return { files: files.sort(), folders: folders.sort() };
}

/** Nothing for a plain file, or for a path that leads nowhere. A glob that matches no file stands for its folders. */
export async function filesBehind(entry: string): Promise<string[]> {
  const stats = tryStat(entry);
  if (stats ? !stats.isDirectory() : !/[*?[{]/.test(entry)) return [];
  if (!stats) {
    const { files, folders } = await expandGlob(entry);
    return files.length > 0 ? files : (await Promise.all(folders.map(filesBehind))).flat();
  }
  const { glob } = await import('tinyglobby');
  return glob('**', { cwd: entry, absolute: true, dot: true, ignore: ['**/node_modules', '**/.git'] });
}
