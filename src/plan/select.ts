// Applies include, exclude and the node options to the needs, and validates what remains.

import { memoised, unique } from '../collections.ts';
import { badInput, type Failure } from '../errors.ts';
import { formatList, quote } from '../format.ts';
import { globMatches } from '../globs.ts';
import { LIMITS } from '../limits.ts';
import { findPlaceholder } from '../placeholders.ts';
import { allowsLinux } from './match.ts';
import type { LeftOut, Need, OptionalNeed } from './need.ts';
import { constrainPlacement, type Placement, type PlacementConstraints } from './placement.ts';
import { formatReference, parseReference, type Reference } from './reference.ts';

export interface Filters extends PlacementConstraints {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** A need that is to be met: its reference is valid, and its placement canonical and shared with its equals. */
export interface SelectedNeed extends Need {
  readonly ref: string;
  readonly reference: Reference;
}

export interface Selection {
  readonly needs: readonly SelectedNeed[];
  /** Those with the image `auto`, which a webhook fills in. */
  readonly unnamed: readonly Need[];
  readonly leftOut: readonly LeftOut[];
  /** The probable images of which the options say nothing. They are in `leftOut` too. */
  readonly unread: readonly LeftOut[];
  readonly warnings: readonly string[];
  /** Whether the options left out images or nodes that the sources asked for. */
  readonly narrowed: boolean;
}

function invalidImage(need: Need, reason: string): Failure {
  const where = need.locate ? `${need.from} (${need.locate()})` : need.from;
  const placeholder = findPlaceholder(need.image);
  const isGiven = need.from === 'images' || where.includes('replace-images');
  const otherWay = isGiven ? '' : ', or give the image in replace-images';
  return placeholder
    ? badInput(`the image of ${where} holds ${placeholder.name}`, placeholder.fix + otherWay)
    : badInput(
        `${quote(need.image.replace(/[^/]*:[^/]*@(?=.*\/)/, '***@'))} in ${where} is not a valid image name: ${reason}`,
        'write it as [registry/]repository[:tag][@digest], or exclude it',
      );
}

export function selectNeeds(
  needs: readonly Need[],
  filters: Filters,
  optional: readonly OptionalNeed[] = [],
): Selection {
  const used = new Set<string>();
  const applyFilters = memoised((image: string) => {
    const parsed = parseReference(image);
    const ref = typeof parsed === 'string' ? image : formatReference(parsed);
    // The short form too, so that how a source spells an image does not decide whether a pattern finds it.
    const lower = ref.replace(/^[^/]*\//, (host) => host.toLowerCase());
    const spellings = [image, ref, lower, lower.replace(/^docker\.io\/(?:library\/)?/, '')];
    const matching = (option: 'include' | 'exclude') => {
      const globs = filters[option].filter((glob) => spellings.some((text) => globMatches(glob, text)));
      for (const glob of globs) used.add(`${option} ${glob}`);
      return globs[0];
    };
    const included = matching('include');
    const excluded = matching('exclude');
    const notIncluded = filters.include.length > 0 && !included ? 'matches no include pattern' : undefined;
    const isUnfilled = findPlaceholder(image) !== undefined;
    return { parsed, ref, isUnfilled, included, filtered: excluded ? `excluded by ${excluded}` : notIncluded };
  });
  const placements = new Map<string, Placement>();
  const constrain = memoised((written: Placement) => {
    if (!allowsLinux(written)) return undefined;
    const placement = constrainPlacement(written, filters);
    const key = JSON.stringify(placement);
    if (!placements.has(key)) placements.set(key, placement);
    return placements.get(key);
  });

  const chosen: SelectedNeed[] = [];
  const unnamed: Need[] = [];
  const leftOut: LeftOut[] = [];
  const refs = new Set<string>();
  let narrowed = filters.requirements.length + filters.terms.length > 0;
  const isIncluded = ({ image }: Need) => {
    const { parsed, included, filtered } = applyFilters(image);
    return included !== undefined && !filtered && typeof parsed !== 'string';
  };
  for (const need of [...needs, ...optional.filter(isIncluded)]) {
    const { parsed, ref, isUnfilled, filtered } = applyFilters(need.image);
    const leaveOut = (reason: string) => leftOut.push({ image: ref, from: need.from, reason });
    narrowed ||= filtered !== undefined;
    const placement = filtered ? undefined : constrain(need.placement);
    if (filtered) leaveOut(filtered);
    else if (!placement) leaveOut('runs only on Windows');
    else if (need.image === 'auto') unnamed.push({ ...need, placement });
    else if (need.policy === 'Never') leaveOut('its pull policy is Never');
    else if (typeof parsed === 'string' || isUnfilled) throw invalidImage(need, String(parsed));
    else {
      chosen.push(Object.assign({}, need, { ref, reference: parsed, placement }));
      refs.add(ref);
    }
    if (refs.size > LIMITS.images || placements.size > LIMITS.placements) {
      const what = refs.size > LIMITS.images ? `${LIMITS.images} images` : `${LIMITS.placements} placements`;
      throw badInput(`the sources are past the limit of ${what}`, 'split the deploy over several ids, or use include');
    }
  }

  const unread: LeftOut[] = [];
  const accountedFor = new Set([...refs, ...leftOut.map(({ image }) => image)]);
  for (const { image, from, reason, isProbable } of optional) {
    const { ref, filtered } = applyFilters(image);
    if (accountedFor.has(ref)) continue;
    // Without a tag it may be no container's image, and then `docker.io/…:latest` would be made up.
    const entry = { image: /[:@][^/]*$/.test(image) ? ref : image, from, reason };
    leftOut.push(entry);
    if (isProbable && !filtered) unread.push(entry);
  }
  const warnings = (['include', 'exclude'] as const).flatMap((option) =>
    filters[option]
      .filter((glob) => !used.has(`${option} ${glob}`))
      .map((glob) => `${option}: ${quote(glob)} matches no image`),
  );
  const isPassedOver = ({ image }: Need) => filters.include.length > 0 && !applyFilters(image).included;
  if (chosen.length > 0 && needs.length > 0 && needs.every(isPassedOver)) {
    warnings.push(
      `include leaves out every image that the pods name: ${formatList(unique(needs.map(({ image }) => image)))}; ` +
        'to pull an image beside them, give it in images instead',
    );
  }
  return { needs: chosen, unnamed, leftOut, unread, warnings, narrowed };
}
