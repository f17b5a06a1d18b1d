// Matches paths in the glob dialects of Argo CD. They come from a pull request, so no pattern may take long.

import { quote } from '../../../format.ts';
import { matchesPath, matchesText } from '../../../globs.ts';
import { CannotRender } from '../../cannot-render.ts';

const MAX_ALTERNATIVES = 1000;

function expandBraces(glob: string): string[] {
  const expanded: string[] = [];
  const pending = [glob];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const innermost = /(?<!\\)\{([^{}]*)\}/.exec(next);
    if (!innermost) {
      expanded.push(next);
      continue;
    }
    const before = next.slice(0, innermost.index);
    const after = next.slice(innermost.index + innermost[0].length);
    for (const choice of (innermost[1] ?? '').split(',')) pending.push(before + choice + after);
    if (expanded.length + pending.length > MAX_ALTERNATIVES) {
      throw new CannotRender(`the glob ${quote(glob)} has more than ${MAX_ALTERNATIVES} alternatives`, 'simplify it');
    }
  }
  return expanded;
}

/** A directory source's `include` and `exclude`: `*` crosses `/`, and `{a,b}` is either. */
export function matchesFileFilter(glob: string, path: string): boolean {
  return expandBraces(glob).some((one) => matchesText(one, path));
}

/** A git generator's `files`, which go to `git ls-files`: `*` crosses `/`, and a folder stands for all that it holds. */
export function matchesPathspec(pathspec: string, path: string): boolean {
  return matchesText(pathspec, path) || path.startsWith(pathspec.replace(/\/?$/, '/'));
}

/** A git generator's `directories`: `*` stops at `/`, and so does `**`. */
export function matchesDirectory(glob: string, path: string): boolean {
  const globs = glob.split('/');
  const names = path.split('/');
  return globs.length === names.length && globs.every((one, index) => matchesText(one, names[index] ?? ''));
}

/** A Helm source's `valueFiles`: `*` stops at `/`, and `**` is any number of folders. */
export function matchesValueFile(glob: string, path: string): boolean {
  return expandBraces(glob).some((one) => matchesPath(one, path));
}
