// Reads KubeRay's clusters, alone or inside a service or job, with the containers and pods that the operator adds.
import { type Fields, isMap } from '../../../yaml/fields.ts';
import { mapAt, mapsAt, patchPodSpec, podSpecAt, podSpecsAt, valueAt } from '../pod-specs.ts';
import type { Reader } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { overridable, podRunning, readPods } from '../results.ts';

const HEAD = 'headGroupSpec.template.spec';

function clusterPods(cluster: Fields): Fields[] {
  const collector = mapsAt(cluster, 'historyServerOptions.collectorOptions');
  // Without an image of its own, the autoscaler runs the head's.
  const autoscaler = cluster.enableInTreeAutoscaling === true ? mapsAt(cluster, 'autoscalerOptions') : [];
  return [
    patchPodSpec(podSpecAt(cluster, HEAD), { containers: [...autoscaler, ...collector] }),
    ...podSpecsAt(cluster, 'workerGroupSpecs.*.template.spec').map((pod) =>
      patchPodSpec(pod, { containers: collector }),
    ),
  ];
}

/** Unless it has a template, the pod that submits a job runs the head's image, and has none of the head's placement. */
function submitterPods(job: Fields): Fields[] {
  if ((job.submissionMode ?? 'K8sJobMode') !== 'K8sJobMode') return [];
  const template = valueAt(job, 'submitterPodTemplate.spec');
  if (isMap(template)) return [template];
  const head = mapAt(job, `rayClusterSpec.${HEAD}`);
  const { imagePullSecrets, serviceAccountName } = head;
  const { image, imagePullPolicy } = mapsAt(head, 'containers.*')[0] ?? {};
  // An image that is never pulled for the head is not in a registry.
  return imagePullPolicy === 'Never' ? [] : [{ ...podRunning([image]), imagePullSecrets, serviceAccountName }];
}

function jobPods(job: Fields): Fields[] {
  return [...clusterPods(mapAt(job, 'rayClusterSpec')), ...submitterPods(job)];
}

function rayReader(kind: string, path: string, podsOf: (spec: Fields) => Fields[]): Reader {
  return {
    kinds: kindsOf('ray.io', kind),
    read(object) {
      const spec = mapAt(object.body, path);
      const autoscaler = valueAt(spec.rayClusterSpec ?? spec, 'autoscalerOptions.image');
      return { ...readPods(object, podsOf(spec)), ...overridable(object, [autoscaler]) };
    },
  };
}

export const rayReaders = [
  rayReader('RayCluster', 'spec', clusterPods),
  rayReader('RayService', 'spec.rayClusterConfig', clusterPods),
  rayReader('RayJob', 'spec', jobPods),
  rayReader('RayCronJob', 'spec.jobTemplate', jobPods),
];
