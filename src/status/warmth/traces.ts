// Reads what pulls have left in the namespace: pullers, their pods' statuses, and the kubelets' events.
import { FIELD_MANAGER, MANAGED_BY_LABEL, type ObjectTypes } from '../../cluster/resources.ts';
import type { Image, Plan } from '../../plan/plan.ts';
import { normaliseReference } from '../../plan/reference.ts';
import { CONTINUOUS_RUN, containerName, ID_LABEL, RUN_LABEL } from '../../puller/names.ts';
import { imageStatusOf } from '../presence.ts';
import { readPullEvent } from '../pull-events.ts';

/** Any id's pullers prove an image, as a container's name stands for the reference and the digest. */
export const ALL_PULLERS = `${MANAGED_BY_LABEL}=${FIELD_MANAGER}`;

export interface PullerSummary {
  readonly name: string;
  readonly id: string;
  readonly kind: 'pull' | 'continuous';
  /** How many nodes it is for, and on how many its pod is ready. */
  readonly nodes: number;
  readonly ready: number;
}

export interface PodTrace {
  readonly node: string;
  readonly createdAt: number;
  /** When its last container started. */
  readonly changedAt: number;
  /** The images whose containers run, so that the kubelet does not collect them. */
  readonly running: readonly Image[];
  /** Those that it has shown without running them. */
  readonly shown: readonly Image[];
  readonly failing: readonly Image[];
  /** Those that it has shown under another digest than the resolved one, which may be the same image. */
  readonly otherDigest: readonly Image[];
  /** Those that its status still waits for, which lags, by their place among the containers. */
  readonly waiting: ReadonlyMap<Image, number>;
}

export interface PulledEvent {
  readonly node: string;
  readonly ref: string;
  readonly at: number;
}

/** In milliseconds since 1970. */
export function timeOf(stamp: Date | string | undefined): number {
  return new Date(stamp ?? 0).getTime();
}

export function toPullerSummary({ metadata, status }: ObjectTypes['daemonsets']): PullerSummary {
  return {
    name: metadata?.name ?? '',
    id: metadata?.labels?.[ID_LABEL] ?? '',
    kind: metadata?.labels?.[RUN_LABEL] === CONTINUOUS_RUN ? 'continuous' : 'pull',
    nodes: status?.desiredNumberScheduled ?? 0,
    ready: status?.numberReady ?? 0,
  };
}

export function podTraceReader(plan: Plan): (pod: ObjectTypes['pods']) => PodTrace | undefined {
  const byContainer = new Map(plan.images.map((image) => [containerName(image), image]));
  return ({ metadata, spec, status }) => {
    if (!spec?.nodeName || status?.phase === 'Failed') return undefined;
    const statuses = new Map(status?.containerStatuses?.map((one) => [one.name, one]));
    const trace = {
      running: [] as Image[],
      shown: [] as Image[],
      failing: [] as Image[],
      otherDigest: [] as Image[],
      waiting: new Map(),
    };
    for (const [place, { name }] of spec.containers.entries()) {
      const image = byContainer.get(name);
      if (!image) continue;
      const own = statuses.get(name);
      const told = imageStatusOf(own, image);
      if (told.kind === 'waiting') trace.waiting.set(image, place);
      else if (told.kind === 'failing') trace.failing.push(image);
      else if (told.digest) trace.otherDigest.push(image);
      else (own?.state?.running ? trace.running : trace.shown).push(image);
    }
    const createdAt = timeOf(metadata?.creationTimestamp);
    const starts = [...statuses.values()].map(({ state }) => timeOf(state?.running?.startedAt));
    return { ...trace, node: spec.nodeName, createdAt, changedAt: Math.max(createdAt, ...starts) };
  };
}

/** Undefined for an image that was there already. */
export function toPulledEvent(event: ObjectTypes['events']): PulledEvent | undefined {
  const told = readPullEvent(event);
  const node = event.source?.host || event.reportingInstance;
  if (told?.kind !== 'pulled' || told.seconds === 0 || !node) return undefined;
  return { node, ref: normaliseReference(told.ref), at: timeOf(event.lastTimestamp ?? event.eventTime) };
}
