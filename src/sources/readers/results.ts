// The results that the readers of operators' resources share: pods, spare images, and images that cannot be known.
import type { Need } from '../../plan/need.ts';
import { parseReference } from '../../plan/reference.ts';
import type { Fields } from '../../yaml/fields.ts';
import { type Manifest, mergeExtractions } from '../extraction.ts';
import { describeObject } from '../objects.ts';
import { podNeeds } from './pod-needs.ts';
import type { ReadResult } from './reader.ts';

export function readPods(object: Manifest, specs: readonly Fields[]): ReadResult {
  return { needs: specs.flatMap((spec) => podNeeds(object, spec)) };
}

/** Leaves the needs out by name, except those whose image is planned for another reason or matches `include`. */
export function asOptional({ needs = [], optional = [] }: ReadResult, reason: string): ReadResult {
  return { optional: [...needs.map((need) => ({ ...need, reason: `${reason} (images adds it)` })), ...optional] };
}

/** Puts what `replacement` gives in the place of each need for which it gives anything. */
export function replaceNeeds(result: ReadResult, replacement: (need: Need) => ReadResult | undefined): ReadResult {
  const { needs = [] } = result;
  const replaced = needs.map(replacement);
  if (!replaced.some(Boolean)) return result;
  const parts = needs.map((need, index) => replaced[index] ?? { needs: [need] });
  return { ...result, ...mergeExtractions([{ ...result, needs: [] }, ...parts]) };
}

/** A pod spec for images of which nothing else is known. */
export function podRunning(images: readonly unknown[]): Fields {
  return { containers: images.map((image) => ({ image })) };
}

/** Names images that the object holds and that something else may replace. Any that is planned is not named. */
export function overridable(object: Manifest, images: readonly unknown[]): ReadResult {
  const written = images.filter((image) => typeof image === 'string' && typeof parseReference(image) !== 'string');
  if (written.length === 0) return {};
  return asOptional(readPods(object, [podRunning(written)]), 'another field replaces it or turns it off');
}

/** `reason` follows the object's name in a sentence. */
export function unknownImage(object: Manifest, reason: string, fix = 'give the image in images'): ReadResult {
  return { unknownImages: [{ from: describeObject(object), reason, fix }] };
}

export function operatorPicks(object: Manifest, field: string): ReadResult {
  return unknownImage(
    object,
    `has no ${field}, so its operator picks the image`,
    'set that field, or give the image in images',
  );
}

export function notInSources(object: Manifest, what: string): ReadResult {
  return unknownImage(
    object,
    `takes its images from ${what}, which is not in the sources`,
    'add that to manifests, or give the images in images',
  );
}
