// The API resources that the client knows, and their types.
import type {
  CoreV1Event,
  ResourceV1ResourceClaim,
  V1ConfigMap,
  V1DaemonSet,
  V1DeviceClass,
  V1Job,
  V1Namespace,
  V1Node,
  V1Pod,
  V1PriorityClass,
  V1ResourceClaimTemplate,
  V1ResourceQuota,
  V1ResourceSlice,
  V1RuntimeClass,
  V1Secret,
  V1SelfSubjectAccessReview,
  V1ServiceAccount,
} from '@kubernetes/client-node';

export type {
  V1Container as Container,
  V1ContainerStatus as ContainerStatus,
  V1ObjectMeta as Metadata,
  V1OwnerReference as Owner,
  V1PodTemplateSpec as PodTemplate,
} from '@kubernetes/client-node';

export interface ObjectTypes {
  configmaps: V1ConfigMap;
  daemonsets: V1DaemonSet;
  deviceclasses: V1DeviceClass;
  events: CoreV1Event;
  jobs: V1Job;
  namespaces: V1Namespace;
  nodes: V1Node;
  pods: V1Pod;
  priorityclasses: V1PriorityClass;
  resourceclaims: ResourceV1ResourceClaim;
  resourceclaimtemplates: V1ResourceClaimTemplate;
  resourcequotas: V1ResourceQuota;
  resourceslices: V1ResourceSlice;
  runtimeclasses: V1RuntimeClass;
  secrets: V1Secret;
  selfsubjectaccessreviews: V1SelfSubjectAccessReview;
  serviceaccounts: V1ServiceAccount;
}

export type Resource = keyof ObjectTypes;

export const RESOURCES: Record<
  Resource,
  { readonly apiVersion: string; readonly kind: string; readonly isClusterScoped?: true }
> = {
  configmaps: { apiVersion: 'v1', kind: 'ConfigMap' },
  daemonsets: { apiVersion: 'apps/v1', kind: 'DaemonSet' },
  deviceclasses: { apiVersion: 'resource.k8s.io/v1', kind: 'DeviceClass', isClusterScoped: true },
  events: { apiVersion: 'v1', kind: 'Event' },
  jobs: { apiVersion: 'batch/v1', kind: 'Job' },
  namespaces: { apiVersion: 'v1', kind: 'Namespace', isClusterScoped: true },
  nodes: { apiVersion: 'v1', kind: 'Node', isClusterScoped: true },
  pods: { apiVersion: 'v1', kind: 'Pod' },
  priorityclasses: { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', isClusterScoped: true },
  resourceclaims: { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim' },
  resourceclaimtemplates: { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaimTemplate' },
  resourcequotas: { apiVersion: 'v1', kind: 'ResourceQuota' },
  resourceslices: { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceSlice', isClusterScoped: true },
  runtimeclasses: { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', isClusterScoped: true },
  secrets: { apiVersion: 'v1', kind: 'Secret' },
  selfsubjectaccessreviews: {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    isClusterScoped: true,
  },
  serviceaccounts: { apiVersion: 'v1', kind: 'ServiceAccount' },
};

export const FIELD_MANAGER = 'kube-prepull';
export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';

export function metadataName(object: { readonly metadata?: { readonly name?: string } }): string {
  return object.metadata?.name ?? '';
}
