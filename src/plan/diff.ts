// Compares two plans, image by image.
import { groupBy, unique } from '../collections.ts';
import { formatCount } from '../format.ts';
import type { PlacedImage } from './groups.ts';
import { covers } from './match.ts';
import type { Placement } from './placement.ts';

/** Sorted references. One that is pinned to another digest is another reference. */
export interface PlanDiff {
  readonly added: readonly string[];
  readonly removed: readonly string[];
  /** In both, but for other nodes. */
  readonly moved: readonly string[];
}

/** One placement for each term, so that it does not matter how the terms are spread over workloads. */
function splitTerms(placement: Placement): Placement[] {
  const terms = placement.nodeSelectorTerms;
  return terms.length > 1 ? terms.map((term) => ({ ...placement, nodeSelectorTerms: [term] })) : [placement];
}

function placementsByImage(entries: readonly PlacedImage[]): Map<string, Placement[]> {
  const placementsOf = (own: readonly PlacedImage[]) =>
    unique(own.map(({ placement }) => placement)).flatMap(splitTerms);
  return new Map([...groupBy(entries, ({ ref }) => ref)].map(([ref, own]) => [ref, placementsOf(own)]));
}

function coversAll(outer: readonly Placement[], inner: readonly Placement[]): boolean {
  const written = new Set(outer.map((placement) => JSON.stringify(placement)));
  return inner.every((one) => written.has(JSON.stringify(one)) || outer.some((other) => covers(other, one)));
}

/** Takes the needs and not the groups, as an image's group can change when only another image has. */
export function diffPlans(before: readonly PlacedImage[], after: readonly PlacedImage[]): PlanDiff {
  const [was, is] = [placementsByImage(before), placementsByImage(after)];
  const hasMoved = (ref: string) => {
    const [old, current] = [was.get(ref), is.get(ref)];
    return old && current && !(coversAll(old, current) && coversAll(current, old));
  };
  return {
    added: [...is.keys()].filter((ref) => !was.has(ref)).sort(),
    removed: [...was.keys()].filter((ref) => !is.has(ref)).sort(),
    moved: [...is.keys()].filter(hasMoved).sort(),
  };
}

/** A pull against a base goes by this, and not by a record. */
export function decideByDiff({ added, moved }: PlanDiff): { pull: boolean; reason: string } {
  const count = added.length + moved.length;
  const what = count === 0 ? 'no image is' : `${formatCount(count, 'image')} ${count === 1 ? 'is' : 'are'}`;
  return { pull: count > 0, reason: `${what} added or moved since the base` };
}
