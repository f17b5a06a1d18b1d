// Turns a plan into the report's groups.

import type { Group, Image, Plan } from '../plan/plan.ts';
import type { RecordLookup } from '../record/read.ts';
import { isNew } from '../record/record.ts';
import type { ImageTiming } from '../status/activity.ts';
import type { ReportGroup } from './report.ts';

function roundSeconds(seconds: number | undefined): number | null {
  return seconds === undefined ? null : Number(seconds.toFixed(2));
}

export function reportGroups(
  plan: Plan,
  known: {
    readonly lookup?: RecordLookup | undefined;
    readonly groupNodes?: ReadonlyMap<Group, readonly string[]> | undefined;
    readonly sizes?: ReadonlyMap<string, number | undefined>;
    readonly timings?: ReadonlyMap<Image, ImageTiming> | undefined;
  } = {},
): ReportGroup[] {
  return plan.groups.map((group) => ({
    images: group.images.map((image) => ({
      ref: image.ref,
      from: image.from,
      digest: image.digest ?? null,
      new: known.lookup ? isNew(image, known.lookup.record) : null,
      bytes: known.sizes?.get(image.ref) ?? known.timings?.get(image)?.bytes ?? null,
      seconds: roundSeconds(known.timings?.get(image)?.seconds),
    })),
    placement: group.placement,
    nodes: known.groupNodes?.get(group) ?? null,
  }));
}
