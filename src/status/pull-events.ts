// Reads the events in which a kubelet tells of its pulls.

import type { ObjectTypes } from '../cluster/resources.ts';
import { NO_CONTAINER } from '../puller/names.ts';

/** A kubelet sends this many events about one pod, and after that one every five minutes. */
export const EVENT_BURST = 25;

/** Leaves `Pulling`, `Pulled`, `Started` and the warnings. A field selector has no "or". */
export const PULL_EVENTS = 'involvedObject.kind=Pod,reason!=Scheduled,reason!=Created,reason!=Killing';

export type PullEvent = {
  readonly ref: string;
  readonly container: string;
  /** Whether it stands for several similar events. Its message is then the last one's. */
  readonly isCombined: boolean;
} & (
  | { readonly kind: 'pulling' | 'failed' }
  | { readonly kind: 'pulled'; readonly seconds: number; readonly queued: number; readonly bytes: number | undefined }
);

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 };

/** A duration as Go prints it: `1m2.5s`, `358ms`. */
function goSeconds(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)([hms]s?|[µn]s)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** Empty for an event about a whole pod. */
export function containerOf({ involvedObject }: ObjectTypes['events']): string {
  return /\{(.*)\}/.exec(involvedObject.fieldPath ?? '')?.[1] ?? '';
}

function isCombined({ message = '' }: ObjectTypes['events']): boolean {
  return message.startsWith('(combined from similar events)');
}

/** Whether its container has started, or has been stopped just short of that. A combined event may name the wrong one. */
export function isPastPull(event: ObjectTypes['events']): boolean {
  const { reason, message = '' } = event;
  return !isCombined(event) && (reason === 'Started' || (reason === 'Failed' && message.includes(NO_CONTAINER)));
}

export function readPullEvent(event: ObjectTypes['events']): PullEvent | undefined {
  const { reason, message = '' } = event;
  const about = {
    ref: /image "([^"]*)"/.exec(message)?.[1] ?? '',
    container: containerOf(event),
    isCombined: isCombined(event),
  };
  if (reason === 'Pulling') return { ...about, kind: 'pulling' };
  if (reason === 'Failed' && message.includes('Failed to pull image')) return { ...about, kind: 'failed' };
  if (reason !== 'Pulled') return undefined;
  // An image that was "already present" has neither.
  const seconds = goSeconds(/" in (\S{1,40})/.exec(message)?.[1] ?? '');
  const bytes = Number(/Image size: (\d{1,15}) bytes/.exec(message)?.[1]) || undefined;
  const queued = Math.max(0, goSeconds(/\((\S{1,40}) including waiting/.exec(message)?.[1] ?? '') - seconds);
  return { ...about, kind: 'pulled', seconds, queued, bytes };
}
