import { unique } from '../../base/data.ts';
import { some } from '../../base/text.ts';
import { covers } from '../../plan/match.ts';
import { normalise } from '../../plan/reference.ts';
import type { Chosen } from '../../plan/select.ts';
import type { Hub } from '../found.ts';

/** Warnings about a hub that depend on what is finally planned. */
export function hubAdvice({ continuous }: Hub, needs: readonly Chosen[]): string[] {
  const warnings: string[] = [];
  const sample = needs.find((need) => need.reference.repository.endsWith('/k8s-singleuser-sample'));
  if (sample) {
    warnings.push(
      `${sample.ref} is the chart's sample user image; if yours is another, check that its values are given`,
    );
  }
  const further = unique(continuous?.images.map(normalise) ?? []).filter(
    (ref) => continuous && !needs.some((need) => need.ref === ref && covers(need.placement, continuous.placement)),
  );
  if (further.length > 0) {
    warnings.push(
      `the chart's continuous puller will put ${some(further)} on nodes that this plan spares; ` +
        'set prePuller.continuous.enabled to false, and use mode continuous to warm new nodes',
    );
  }
  return warnings;
}
