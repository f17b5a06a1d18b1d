// Lists the files and folders of a checkout, as Git would have them: links are not followed.
import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { compareStrings } from '../../../collections.ts';
import { tryStat } from '../../../io/files.ts';
import type { Workspace } from '../../workspace.ts';

export interface TreeEntry {
  /** From the folder that was listed, with `/`. */
  readonly path: string;
  readonly isFolder: boolean;
}

interface Scope {
  /** Only what may match it, going by its start, is listed. */
  readonly glob?: string;
  /** Which folders are looked into. */
  readonly enters?: (path: string) => boolean;
}

/** Whether each entry is a folder, by name. */
function listFolder(folder: string): Map<string, boolean> {
  // Another repository that the workflow checked out here. A submodule has a file of that name.
  const isRepository = (name: string) => tryStat(join(folder, name, '.git'))?.isDirectory();
  const entries = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.name !== '.git' && !(entry.isDirectory() && isRepository(entry.name)))
    .sort((a, b) => compareStrings(a.name, b.name));
  return new Map(entries.map((entry) => [entry.name, entry.isDirectory()]));
}

/**
 * In the order of Go's `filepath.Walk`. A matrix asks once for each of its rows, so a folder is read once in a run,
 * and a name that the glob spells out is looked up, not searched for.
 */
export function walk(workspace: Workspace, top: string, { glob = '*', enters = () => true }: Scope = {}): TreeEntry[] {
  const wildcard = glob.search(/[*?[{\\]/);
  const spelt = (wildcard === -1 ? glob.replace(/\/?$/, '/') : glob.slice(0, wildcard)).split('/');
  const visit = (within: string, depth: number): TreeEntry[] => {
    const listing = workspace.once(['listing', top, within], () => listFolder(join(top, within)));
    const start = spelt[depth] ?? '';
    const names = depth < spelt.length - 1 ? [start] : [...listing.keys()].filter((name) => name.startsWith(start));
    return names.flatMap((name) => {
      const isFolder = listing.get(name);
      if (isFolder === undefined) return [];
      const path = posix.join(within, name);
      return [{ path, isFolder }, ...(isFolder && enters(path) ? visit(path, depth + 1) : [])];
    });
  };
  return visit('', 0);
}
