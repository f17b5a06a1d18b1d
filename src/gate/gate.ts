import { badInput } from '../base/problem.ts';
import { count, some } from '../base/text.ts';
import type { Settings } from '../options/table.ts';
import type { Image, Plan } from '../plan/plan.ts';
import type { Place } from '../record/place.ts';
import type { Stored } from '../record/read.ts';
import type { PullRecord } from '../record/record.ts';
import type { Hub } from '../sources/found.ts';

export type Gate = NonNullable<Settings['gate']>;

export interface Decision {
  readonly pull: boolean;
  /** Whether a checksum differs from the stored one. */
  readonly changed: boolean;
  readonly reason: string;
  readonly warnings: readonly string[];
}

export function gateOf(settings: Settings, hubs: readonly Hub[], place: Place): Gate {
  if (settings.gate === 'chart' && !place.hub) {
    throw badInput(
      "gate is chart, but the record is not in a JupyterHub's ConfigMap",
      'use gate checksum, or give the hub as chart',
    );
  }
  return settings.gate ?? (hubs.some((hub) => !hub.pullOnlyOnChanges) ? 'off' : 'checksum');
}

export function isNew(image: Image, record: PullRecord | undefined): boolean {
  return !record?.images.includes(image.fingerprint);
}

function difference(plan: Plan, { record, isDamaged, chartKey }: Stored, place: Place): string | undefined {
  if (!record) return isDamaged ? 'the record cannot be read' : 'there is no record of an earlier pull';
  if (record.checksum !== plan.checksum) {
    const fresh = plan.images.filter((image) => isNew(image, record)).length;
    if (fresh > 0) return `${count(fresh, 'image')} ${fresh === 1 ? 'is' : 'are'} new`;
    return record.images.length > plan.images.length ? 'an image was dropped' : 'a placement changed';
  }
  return place.chartKey && place.chartKey !== chartKey ? "the chart's checksum changed" : undefined;
}

/** `unknown` are the images whose tags may have moved, and whose registry did not say. */
export function decide(gate: Gate, plan: Plan, stored: Stored, place: Place, unknown: readonly string[]): Decision {
  const { record, chartKey } = stored;
  if (gate === 'chart') {
    const changed = chartKey !== place.hub?.chartChecksum;
    return {
      pull: changed,
      changed,
      reason: `the chart's checksum ${changed ? 'changed' : 'is unchanged'}`,
      warnings: [],
    };
  }
  const differs = difference(plan, stored, place);
  const wasReplaced = differs && record?.checksum === plan.checksum && record.chartChecksum === place.chartKey;
  const warnings = wasReplaced
    ? [
        "Helm replaced the chart's checksum that was recorded for these same inputs: Helm seems to be given other values than this step",
      ]
    : [];
  const reason =
    differs ??
    (gate === 'off' ? 'the gate is off' : undefined) ??
    (gate === 'nodes' ? 'some nodes do not list every image' : undefined) ??
    (record?.complete ? undefined : 'the last pull left out some nodes') ??
    (unknown.length > 0 ? `the registry did not say whether ${some(unknown)} changed` : undefined);
  return {
    pull: reason !== undefined,
    changed: differs !== undefined,
    reason: reason ?? 'nothing changed since the last pull',
    warnings,
  };
}
