// Lists nodes, and keeps the little of each that is needed.
import { compact, memoised } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { SchedulableNode } from '../plan/match.ts';
import { CLUSTER_SCOPE, type ClusterReader } from './cluster.ts';
import { ignoreForbidden } from './errors.ts';
import type { ObjectTypes } from './resources.ts';

/** The little of a Node that matters here. */
export interface NodeInfo extends SchedulableNode {
  readonly uid: string;
  /** In milliseconds since 1970. */
  readonly createdAt: number;
  readonly isReady: boolean;
  /** Whether it is being deleted, or its machine is about to be taken away. */
  readonly isLeaving: boolean;
  readonly hasDiskPressure: boolean;
  /** Those of the sought images that its status lists. */
  readonly listedImages: readonly string[];
}

/** What autoscalers and the handlers of spot notices put on a node whose end is decided. */
const LEAVING_TAINTS = new Set([
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
  'cloud.google.com/impending-node-termination',
  'aws-node-termination-handler/spot-itn',
  'aws-node-termination-handler/asg-lifecycle-termination',
]);

/** The labels that name a node's pool, the most telling first. Nodes of one machine type come closest to one. */
const POOL_LABELS = [
  'karpenter.sh/nodepool',
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'cloud.google.com/gke-nodepool',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'doks.digitalocean.com/node-pool',
  'lke.linode.com/pool-id',
  'k8s.scaleway.com/pool-name',
  'ibm-cloud.kubernetes.io/worker-pool-name',
  'alibabacloud.com/nodepool-id',
  'kops.k8s.io/instancegroup',
  'worker.gardener.cloud/pool',
  'magnum.openstack.org/nodegroup',
  'capi.stackhpc.com/node-group',
  'hypershift.openshift.io/nodePool',
  'nodepool',
  'node-pool',
  'pool',
  'hub.jupyter.org/node-purpose',
  'node.kubernetes.io/instance-type',
];

export function poolOf({ labels }: SchedulableNode): string | null {
  return POOL_LABELS.map((key) => labels[key]).find(Boolean) ?? null;
}

/** Picks the sought images that a node is known to hold, given the names of each image in its status. */
export type ListedImageMatcher = (
  images: readonly (readonly string[])[],
  node: Omit<NodeInfo, 'listedImages'>,
) => readonly string[];

/** One copy of a text that thousands of nodes repeat. */
const intern = memoised((text: string) => text);

export function toNodeInfo(
  { metadata, spec, status }: ObjectTypes['nodes'],
  matchListedImages?: ListedImageMatcher,
): NodeInfo {
  const is = (type: string) => status?.conditions?.some((one) => one.type === type && one.status === 'True') ?? false;
  // While a device plugin restarts, its devices are not allocatable, and are still in the capacity.
  const offered = Object.entries({ ...status?.allocatable, ...status?.capacity }).filter(
    ([name, amount]) => name.includes('/') && amount !== '0',
  );
  const labels = metadata?.labels ?? {};
  // In place, as a copy that is built key by key takes several times the room of a parsed object.
  for (const [key, value] of Object.entries(labels)) labels[key] = intern(value);
  const node = {
    name: metadata?.name ?? '',
    uid: metadata?.uid ?? '',
    labels,
    taints: compact(spec?.taints),
    resources: compact(offered.map(([name]) => name)),
    createdAt: new Date(metadata?.creationTimestamp ?? 0).getTime(),
    isReady: is('Ready'),
    isLeaving: Boolean(metadata?.deletionTimestamp || spec?.taints?.some(({ key }) => LEAVING_TAINTS.has(key))),
    hasDiskPressure: is('DiskPressure'),
    listedImages: compact<string>([]),
  };
  node.listedImages = compact(
    matchListedImages?.(
      (status?.images ?? []).map((image) => image.names ?? []),
      node,
    ),
  );
  return node;
}

/** Undefined if nodes may not be read. */
export function listNodes(
  ctx: RunContext,
  cluster: ClusterReader,
  matchListedImages?: ListedImageMatcher,
): Promise<NodeInfo[] | undefined> {
  return cluster
    .list(ctx, 'nodes', CLUSTER_SCOPE, {}, (node) => toNodeInfo(node, matchListedImages))
    .catch(ignoreForbidden);
}
