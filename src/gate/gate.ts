// Decides from the record whether to pull or to skip.
import { badInput } from '../errors.ts';
import { formatCount, formatList } from '../format.ts';
import type { Plan } from '../plan/plan.ts';
import type { RecordLocation } from '../record/location.ts';
import type { RecordLookup } from '../record/read.ts';
import { isNew } from '../record/record.ts';
import type { Gate } from '../target/target.ts';

export interface GateDecision {
  readonly pull: boolean;
  /** Whether a checksum differs from the stored one. */
  readonly changed: boolean;
  readonly reason: string;
  readonly warnings: readonly string[];
}

export function checkGateIsUsable(gate: Gate, location: RecordLocation): void {
  if (gate !== 'chart' || location.hook) return;
  throw badInput(
    "gate is chart, but the record is not in a JupyterHub's ConfigMap",
    'use gate checksum, or give the hub as chart',
  );
}

function difference(
  plan: Plan,
  { record, isDamaged, chartKey }: RecordLookup,
  location: RecordLocation,
): string | undefined {
  if (!record) return isDamaged ? 'the record cannot be read' : 'there is no record of an earlier pull';
  if (record.checksum !== plan.checksum) {
    const fresh = plan.images.filter((image) => isNew(image, record)).length;
    if (fresh > 0) return `${formatCount(fresh, 'image')} ${fresh === 1 ? 'is' : 'are'} new`;
    return record.images.length > plan.images.length ? 'an image was dropped' : 'a placement changed';
  }
  return location.chartKey && location.chartKey !== chartKey ? "the chart's checksum changed" : undefined;
}

/** `unresolved` are the images whose tags may have moved, and whose registry did not say. */
export function decideGate(
  gate: Gate,
  plan: Plan,
  lookup: RecordLookup,
  location: RecordLocation,
  unresolved: readonly string[],
): GateDecision {
  const { record, chartKey } = lookup;
  if (gate === 'chart') {
    const changed = chartKey !== location.hook?.checksum;
    return {
      pull: changed,
      changed,
      reason: `the chart's checksum ${changed ? 'changed' : 'is unchanged'}`,
      warnings: [],
    };
  }
  const differs = difference(plan, lookup, location);
  const wasReplaced = differs && record?.checksum === plan.checksum && record.chartChecksum === location.chartKey;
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
    (unresolved.length > 0 ? `the registry did not say whether ${formatList(unresolved)} changed` : undefined);
  return {
    pull: reason !== undefined,
    changed: differs !== undefined,
    reason: reason ?? 'nothing changed since the last pull',
    warnings,
  };
}
