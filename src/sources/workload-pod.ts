// Reduces a pod template to what admission goes by. No environment, command or volume with data is kept.
import type { WorkloadPod } from '../plan/need.ts';
import { isObjectName } from '../plan/placement.ts';
import { asList, asMap, asString, asStringMap, type Fields, getPath, isMap } from '../yaml/fields.ts';
import { imageText, secretNames } from './pod.ts';

const POD_FIELDS = [
  'nodeSelector',
  'nodeName',
  'tolerations',
  'os',
  'schedulerName',
  'priorityClassName',
  'securityContext',
  'hostNetwork',
  'automountServiceAccountToken',
  'restartPolicy',
  'resources',
  'resourceClaims',
];
const CONTAINER_FIELDS = ['name', 'imagePullPolicy', 'resources', 'securityContext', 'ports', 'restartPolicy'];
const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
/** Policies demand that a container has probes, and its own may hold a command or a token. */
const ANY_PROBE = { tcpSocket: { port: 1 } };

function pick(fields: Fields, keys: readonly string[]): Record<string, unknown> {
  const picked: Record<string, unknown> = {};
  for (const key of keys) {
    const value = fields[key];
    if (value !== undefined && value !== null) picked[key] = value;
  }
  return picked;
}

/** An image that is not a text may be malformed, and only the readers can say where. */
function imageOf(value: unknown): string | undefined {
  try {
    return imageText(value, String);
  } catch {
    return undefined;
  }
}

function reduceContainers(containers: unknown): Fields[] {
  const reduced: Fields[] = [];
  for (const container of asList(containers).filter(isMap)) {
    const kept = pick(container, CONTAINER_FIELDS);
    kept.image = imageOf(container.image);
    for (const probe of PROBES) if (container[probe]) kept[probe] = ANY_PROBE;
    if (kept.image) reduced.push(kept);
  }
  return reduced;
}

function imageVolumes(volumes: unknown): Fields[] {
  return asList(volumes)
    .filter(isMap)
    .filter(({ image }) => isMap(image))
    .map(({ name, image }) => ({ name, image: pick(asMap(image), ['reference', 'pullPolicy']) }));
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** A name that is filled in later, such as a hub's `{username}`, names nothing yet. */
function objectName(value: unknown): string | undefined {
  const name = asString(value);
  return name && isObjectName(name) ? name : undefined;
}

/** `spec.metadata` stands for the metadata of the spec's template, so that patches of the spec carry it along. */
export function workloadPod(owner: Pick<WorkloadPod, 'name' | 'namespace'>, spec: Fields): WorkloadPod {
  const required = getPath(spec, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const hasTerms = asList(getPath(required, 'nodeSelectorTerms')).length > 0;
  return {
    name: owner.name,
    namespace: owner.namespace,
    labels: asStringMap(getPath(spec, 'metadata', 'labels')),
    annotations: asStringMap(getPath(spec, 'metadata', 'annotations')),
    spec: Object.assign(pick(spec, POD_FIELDS), {
      serviceAccountName: objectName(spec.serviceAccountName ?? spec.serviceAccount),
      runtimeClassName: objectName(spec.runtimeClassName),
      imagePullSecrets: unlessEmpty(secretNames(spec.imagePullSecrets).map((name) => ({ name }))),
      affinity: hasTerms ? { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } } : undefined,
      initContainers: unlessEmpty(reduceContainers(spec.initContainers)),
      containers: reduceContainers(spec.containers),
      volumes: unlessEmpty(imageVolumes(spec.volumes)),
    }),
  };
}
