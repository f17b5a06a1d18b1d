// Turns a status into each node's entry in the report.

import { compareStrings, groupBy, unique } from '../collections.ts';
import { type Exemption, type Verdict, worstByNode } from './conditions.ts';
import { presenceOf } from './presence.ts';

export interface NodeResult {
  readonly name: string;
  readonly state: Verdict['state'];
  readonly reason: string | null;
  /** From its first pod's release to its last image. */
  readonly seconds: number | null;
  /** The references that it is known to lack. */
  readonly missing: readonly string[];
  /** Those that it has not shown, and may hold all the same. */
  readonly unknown: readonly string[];
  /** Only in mode status. Null if no known label names it. */
  readonly pool?: string | null;
  /** Only in mode status, where `unknown` has any. */
  readonly whyUnknown?: string;
  /** On an excused node that no later run could warm. */
  readonly exempt?: Exemption;
}

/** Whether a later run still has to warm the node. */
export function isOwed({ state, exempt }: NodeResult): boolean {
  return state !== 'ready' && !exempt;
}

/** Each node once, as it stands in the worst of its tasks. */
export function nodeResults(verdicts: readonly Verdict[]): NodeResult[] {
  const unfinished = groupBy(
    verdicts.filter(({ missing, keptOutBy, exempt }) => missing.length > 0 && !keptOutBy && exempt !== 'virtual'),
    ({ node }) => node,
  );
  return worstByNode(verdicts)
    .map(({ node, state, message, exempt }) => {
      const refs = (presence: string) =>
        unique(
          (unfinished.get(node) ?? []).flatMap(({ missing, past }) =>
            missing
              .filter(
                (image) =>
                  presenceOf(node.info, image, { isShown: false, hasFailed: past.failures?.has(image) }) === presence,
              )
              .map(({ ref }) => ref),
          ),
        );
      const { provenAt, startedAt = provenAt } = node.past;
      return {
        name: node.name,
        state,
        reason: state === 'ready' ? null : message,
        seconds: state === 'ready' ? Number(Math.max(0, provenAt - startedAt).toFixed(1)) : null,
        missing: refs('missing'),
        unknown: refs('unknown'),
        ...(exempt ? { exempt } : {}),
      };
    })
    .sort((a, b) => compareStrings(a.name, b.name));
}
