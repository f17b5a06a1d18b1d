// Decides which objects are rendered next, so that each comes after those that define what it looks up.
import type { Manifest } from './extraction.ts';
import type { ObjectIndex } from './object-index.ts';
import type { Renderer } from './renderers/renderer.ts';
import type { ObjectContext } from './rendering.ts';

export interface Waiting {
  readonly renderer: Renderer;
  readonly object: Manifest;
  readonly context: ObjectContext;
}

/** The lower, the sooner. `surveyed` holds all that a survey found, and so tells what is worth waiting for. */
function turnOf({ renderer, object, context }: Waiting, surveyed: ObjectIndex | undefined): number {
  if (renderer.waitsForAll?.(object)) return 5;
  const missing = (renderer.references?.(object, context) ?? []).filter((one) => !context.allSources.get(one, one));
  if (missing.length === 0) return 0;
  // A Secret or ConfigMap is often made outside the repository. A source seldom is.
  const isExpected = missing.some((one) => (surveyed ? surveyed.get(one, one) : one.group !== ''));
  // Folders go before charts, as they are likelier to hold what others wait for.
  if (renderer.readsFolders) return isExpected ? 2 : 1;
  return isExpected ? 4 : 3;
}

export function nextTurn<T extends Waiting>(
  waiting: readonly T[],
  surveyed: ObjectIndex | undefined,
): { now: T[]; later: T[] } {
  const turns = waiting.map((one) => turnOf(one, surveyed));
  const first = Math.min(...turns);
  return {
    now: waiting.filter((_, index) => turns[index] === first),
    later: waiting.filter((_, index) => turns[index] !== first),
  };
}
