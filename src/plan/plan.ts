// Builds the plan: the images, their groups and the checksum.

import { groupBy, unique } from '../collections.ts';
import { fingerprint, planChecksum } from './checksum.ts';
import { toGroups } from './groups.ts';
import type { PullSecret } from './need.ts';
import type { Placement } from './placement.ts';
import { withPlatformTolerations } from './platform-tolerations.ts';
import type { Reference } from './reference.ts';
import type { SelectedNeed } from './select.ts';

export interface Image {
  readonly ref: string;
  readonly reference: Reference;
  readonly from: readonly string[];
  /** What the registry says that the tag is now, if it was asked. */
  readonly digest: string | undefined;
  /** Whether a copy that a node already holds may be out of date. */
  readonly mayBeStale: boolean;
  readonly fingerprint: string;
}

export interface Runtime {
  readonly className: string;
  readonly handler: string;
}

/** Who pulls. A kubelet ties an image to the credentials that pulled it, and unpacks it for one runtime. */
export interface Identity {
  readonly namespace: string;
  /** Undefined for the default ServiceAccount. */
  readonly account: string | undefined;
  /** The names of pull secrets in the namespace. */
  readonly secrets: readonly string[];
  /** Pull secrets from the sources, which the run makes under names of its own. */
  readonly copies: readonly PullSecret[];
  readonly runtime: Runtime | undefined;
}

export interface Group {
  readonly placement: Placement;
  readonly images: readonly Image[];
  /** Set in the groups that pullers are made for. Among those, an image may be in several on one node. */
  readonly identity?: Identity;
}

export interface Plan {
  readonly groups: readonly Group[];
  readonly images: readonly Image[];
  readonly checksum: string;
}

/** Whether the tag is of a kind that people push again. */
export function hasMutableTag({ reference, policy }: SelectedNeed): boolean {
  return !reference.digest && (reference.tag === 'latest' || policy === 'Always');
}

export function groupNeeds(needs: readonly SelectedNeed[], images: ReadonlyMap<string, Image>): Group[] {
  const placed = [...groupBy(needs, (need) => need.placement)].flatMap(([written, own]) => {
    const placement = withPlatformTolerations(written);
    return unique(own.map(({ ref }) => ref)).map((ref) => ({ ref, placement }));
  });
  return toGroups(placed).map(({ placement, refs }) => ({
    placement,
    images: refs.flatMap((ref) => images.get(ref) ?? []),
  }));
}

export function makePlan(needs: readonly SelectedNeed[], digests: ReadonlyMap<string, string>): Plan {
  const images = new Map<string, Image>();
  for (const [ref, own] of groupBy(needs, (need) => need.ref)) {
    const digest = digests.get(ref);
    images.set(ref, {
      ref,
      reference: own[0].reference,
      from: unique(own.map((need) => need.from)).sort(),
      digest,
      mayBeStale: digest !== undefined || own.some((need) => hasMutableTag(need) && need.policy !== 'IfNotPresent'),
      fingerprint: fingerprint(ref, digest ?? null),
    });
  }
  return {
    groups: groupNeeds(needs, images),
    images: [...images.keys()].sort().flatMap((ref) => images.get(ref) ?? []),
    checksum: planChecksum(needs, (ref) => digests.get(ref)),
  };
}
