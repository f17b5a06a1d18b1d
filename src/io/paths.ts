// Keeps a path that an option names from leading, through a link, out of the checkout that it is in.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { badInput } from '../errors.ts';

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Git's own folder is no part of a checkout: actions/checkout keeps its token there. */
export function isInCheckout(root: string, path: string): boolean {
  return isInside(root, path) && !/(?:^|[/\\])\.git(?:$|[/\\])/i.test(relative(root, path));
}

/** Undefined where there is nothing, or a link to nothing. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** A path as messages show it. */
export function shownPath(path: string): string {
  return isInside(process.cwd(), path) ? relative(process.cwd(), path) || '.' : path;
}

/**
 * Follows a path step by step, and gives the real folder of the checkout that it ends in, if any. Where Git knows of
 * none, the working folder and the real folders `tops` count as checkouts.
 */
export function confinePath(option: string, path: string, tops: readonly string[] = []): string | undefined {
  const start = isAbsolute(path) ? parse(path).root : parse(resolve()).root;
  const written = isAbsolute(path) ? path : process.cwd() + sep + path;
  const roots: string[] = [];
  let real = start;
  for (const name of written.slice(start.length).split(sep === '/' ? sep : /[/\\]/)) {
    const step = join(real, name);
    const root = roots.at(-1);
    if (name === '..' && real === root) roots.pop();
    const found = realPathOf(step);
    real = found ?? step;
    // A link to one of this process's pipes leads somewhere, and has no real path.
    if (root && (found ? found !== step && !isInCheckout(root, found) : existsSync(step))) {
      throw badInput(
        `${option}: ${shownPath(step)} is a link that leads outside ${shownPath(root)}`,
        'keep every link inside the repository, or name its target itself',
      );
    }
    const isTop = roots.length === 0 && (real === process.cwd() || tops.includes(real));
    if (real !== roots.at(-1) && (isTop || existsSync(join(real, '.git')))) roots.push(real);
  }
  return roots.at(-1);
}
