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

/** Webhooks are steered by plain words, and told their images. Any other value may be a password or a signed address. */
function steersAdmission([key, value]: [string, string]): boolean {
  if (value.length > 255 || /secret|passw|token|key|credential|auth|command/i.test(key)) return false;
  const namesAnObject = /\binject|image|version$/i.test(key) && /^(?!.*\/\/)[\w./:,-]+(?:@sha256:\w+)?$/.test(value);
  return namesAnObject || /^[A-Za-z][a-z]{0,11}(?:[-,][a-z]{1,12}){0,2}$/.test(value);
}

function withSafeAnnotations(pod: WorkloadPod): WorkloadPod {
  const all = Object.entries(pod.annotations);
  return all.every(steersAdmission) ? pod : { ...pod, annotations: Object.fromEntries(all.filter(steersAdmission)) };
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
    pods: [...pods.keys()].map(withSafeAnnotations),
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
