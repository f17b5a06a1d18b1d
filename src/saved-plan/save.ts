// Writes what the sources gave into the report of mode plan, for a later run with from-plan.
import { unique } from '../collections.ts';
import type { Need, WorkloadPod } from '../plan/need.ts';
import type { Placement } from '../plan/placement.ts';
import type { ChartHook, Extraction, ReleaseConfigMap } from '../sources/extraction.ts';

/** It holds no Secret's data, and of a pod no environment, command or volume but an image's. */
export interface SavedPlan {
  readonly pods: readonly WorkloadPod[];
  readonly placements: readonly Placement[];
  /** `pod` and `placement` are indexes into those lists. */
  readonly needs: readonly (Omit<Need, 'pod' | 'placement' | 'locate'> & { pod?: number; placement: number })[];
  readonly hooks: readonly Omit<ChartHook, 'defaults'>[];
  readonly releaseConfigMaps: readonly ReleaseConfigMap[];
  /** Whether the options left out images or nodes that the sources ask for. */
  readonly isNarrowed: boolean;
}

export interface PlanSources extends Pick<Extraction, 'hooks' | 'releaseConfigMaps'> {
  readonly isNarrowed: boolean;
}

/** Webhooks are steered by short words. Longer annotations hold scripts and settings, with passwords among them. */
function steersAdmission([key, value]: [string, string]): boolean {
  return (
    /^[\w./:,-]*(?:@sha256:\w+)?$/.test(value) &&
    value.length < 256 &&
    !/checksum|hash|passw|token|key|command/i.test(key)
  );
}

function indexOf<T>(items: readonly T[]): Map<T, number> {
  return new Map(unique(items).map((item, index) => [item, index]));
}

/** `runtimeClasses` are those that the sources do not define, and that the later run is to read in its cluster. */
export function savePlan(needs: readonly Need[], runtimeClasses: readonly string[], sources: PlanSources): SavedPlan {
  const placed = needs.map((need) => {
    const runtimeClass = runtimeClasses.find((name) => name === need.pod?.spec.runtimeClassName);
    return runtimeClass ? { ...need, placement: { ...need.placement, runtimeClass } } : need;
  });
  const pods = indexOf(placed.flatMap(({ pod }) => pod ?? []));
  const placements = indexOf(placed.map(({ placement }) => placement));
  return {
    pods: [...pods.keys()].map((pod) => ({
      ...pod,
      annotations: Object.fromEntries(Object.entries(pod.annotations).filter(steersAdmission)),
    })),
    placements: [...placements.keys()],
    needs: placed.map(({ image, policy, secrets, account, pods: count, claims, from, pod, placement }) => {
      const indexes = { pod: pod && pods.get(pod), placement: placements.get(placement) ?? 0 };
      return { image, policy, secrets, account, pods: count, claims, from, ...indexes };
    }),
    hooks: sources.hooks.map(({ defaults: _, ...hook }) => hook),
    releaseConfigMaps: sources.releaseConfigMaps.map(({ name, namespace, release }) => ({ name, namespace, release })),
    isNarrowed: sources.isNarrowed,
  };
}
