// Builds the pod that KubeSpawner would make for a user, and reads its images and placement.
import type { Need } from '../../../plan/need.ts';
import type { Placement } from '../../../plan/placement.ts';
import { asMap, asString, type Fields, getPath, isMap } from '../../../yaml/fields.ts';
import { containerImages, placementOf, secretNames } from '../../pod.ts';
import { workloadPod } from '../../workload-pod.ts';
import { listOrMapValues, type Spawner } from './spawner.ts';

/** A field that KubeSpawner fills in for each user, such as `{value}` or `{username}`. */
export const PER_USER_FIELD = /(?<![${])\{[a-z_]+(?:![rsa])?\}/;

/** KubeSpawner gives every user's pod these. */
const USER_POD_LABELS = {
  app: 'jupyterhub',
  component: 'singleuser-server',
  'app.kubernetes.io/name': 'jupyterhub',
  'app.kubernetes.io/component': 'singleuser-server',
};

/** KubeSpawner takes the fields of Kubernetes objects in snake case too. */
function camelCased(value: unknown): Fields {
  const camel = (key: string) => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(asMap(value)).map(([key, item]) => [camel(key), item]));
}

/** The pod spec that KubeSpawner's `make_pod` builds. Each holder of an image notes its `origin`. */
function podSpec({ traits, from }: Spawner): Fields {
  const withOrigin = (trait: string) =>
    listOrMapValues(traits[trait]).map((item) => ({ origin: from[trait], ...camelCased(item) }));
  const changes = camelCased(traits.extra_container_config);
  const notebook = {
    origin: changes.image ? from.extra_container_config : from.image,
    isNotebook: true,
    name: 'notebook',
    image: traits.image,
    imagePullPolicy: traits.image_pull_policy,
    resources: { limits: traits.extra_resource_limits, requests: traits.extra_resource_guarantees },
    ...changes,
  };
  const nodeSelectorTerms = listOrMapValues(traits.node_affinity_required).map(camelCased);
  return {
    metadata: { labels: { ...USER_POD_LABELS, ...asMap(traits.extra_labels) }, annotations: traits.extra_annotations },
    containers: [notebook, ...withOrigin('extra_containers')],
    initContainers: withOrigin('init_containers'),
    volumes: withOrigin('volumes'),
    nodeSelector: traits.node_selector,
    tolerations: listOrMapValues(traits.tolerations),
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    imagePullSecrets: traits.image_pull_secrets,
    serviceAccountName: traits.service_account,
    ...camelCased(traits.extra_pod_config),
  };
}

/** Undefined where the nodes depend on what a user types. */
export function userPlacement(spawner: Spawner): Placement | undefined {
  const spec = podSpec(spawner);
  if (PER_USER_FIELD.test(JSON.stringify([spec.nodeSelector, spec.tolerations, spec.affinity, spec.nodeName])))
    return undefined;
  const { node_selector, node_affinity_required, tolerations } = spawner.from;
  return placementOf(spec, () => node_selector ?? node_affinity_required ?? tolerations ?? 'singleuser');
}

export interface UserImage extends Omit<Need, 'placement'> {
  readonly isNotebook: boolean;
}

export function userImages(spawner: Spawner, namespace: string | undefined): UserImage[] {
  const spec = podSpec(spawner);
  const secrets = secretNames(spec.imagePullSecrets).map((name) => ({ name, namespace }));
  const name = asString(spec.serviceAccountName) ?? 'default';
  const account = secrets.length > 0 || PER_USER_FIELD.test(name) ? undefined : { name, namespace };
  const pod = workloadPod({ name: 'jupyter', namespace }, spec);
  return ['initContainers', 'containers', 'volumes'].flatMap((field) =>
    listOrMapValues(spec[field])
      .filter(isMap)
      .flatMap((holder) => {
        const from = asString(holder.origin) ?? spawner.from.extra_pod_config ?? 'singleuser';
        const isNotebook = getPath(holder, 'isNotebook') === true;
        const containers = containerImages({ [field]: [holder] }, () => from);
        return containers.map((container) => ({ ...container, secrets, account, pod, from, isNotebook }));
      }),
  );
}
