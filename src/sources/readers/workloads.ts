// Reads Kubernetes' built-in workloads.

import { asMap, getPath } from '../../yaml/fields.ts';
import type { GroupKind } from '../kinds.ts';
import { misspeltPodSpec } from '../search/misspellings.ts';
import { podNeeds } from './pod-needs.ts';
import { podSpecAt } from './pod-specs.ts';
import type { Reader } from './reader.ts';

export const WORKLOAD_GROUPS: readonly string[] = ['', 'apps', 'batch', 'extensions'];

/** A kind in each of these groups, as an old manifest names another than today's, and a patch may name none. */
export function workloadKinds(...kinds: readonly string[]): GroupKind[] {
  return kinds.flatMap((kind) => WORKLOAD_GROUPS.map((group) => ({ group, kind })));
}

/** A reader for kinds that hold one pod spec, at a dotted path. */
export function podSpecReader(kinds: readonly GroupKind[], path: string): Reader {
  const keys = path.split('.');
  return {
    kinds,
    read(object) {
      const spec = asMap(getPath(object.body, ...keys));
      return {
        needs: podNeeds(object, podSpecAt(object.body, path)),
        unknownImages: misspeltPodSpec(object, spec, path),
      };
    },
  };
}

export const podReader = podSpecReader(workloadKinds('Pod'), 'spec');
export const podTemplateReader = podSpecReader(workloadKinds('PodTemplate'), 'template.spec');
export const cronJobReader = podSpecReader(workloadKinds('CronJob'), 'spec.jobTemplate.spec.template.spec');
export const podControllerReader = podSpecReader(
  workloadKinds('Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet', 'ReplicationController', 'Job'),
  'spec.template.spec',
);
