// Tells the nodes that a placement selects and cannot use, and that must be named: virtual ones, and starting ones.
import type { NodeInfo } from '../cluster/nodes.ts';
import { formatList } from '../format.ts';
import { isVirtual, matchesNode, selectsNode, untoleratedTaints } from '../plan/match.ts';
import { ANYWHERE, formatTaint, type Taint } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { acceleratorTerms, sharesMaker } from '../puller/accelerators.ts';

/** Until this age, a node may still be waiting for some agent to lift a taint. */
export const YOUNG_NODE_SECONDS = 600;

/** Keys that are set aside for taints that an agent lifts. */
const START_UP_KEY =
  /^(?:(?:startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io|readiness\.k8s\.io|cni\.istio\.io)\//;
/** Keys with which Kubernetes, the clouds and JupyterHub dedicate a node. */
const DEDICATION_KEY =
  /^(?:dedicated|CriticalAddonsOnly|sku|node-role\.kubernetes\.io\/.*|kubernetes\.io\/arch|(?:nvidia|amd)\.com\/gpu|google\.com\/tpu|aws\.amazon\.com\/neuron(?:core)?|cloud\.google\.com\/gke-(?:spot|preemptible)|sandbox\.gke\.io\/runtime|components\.gke\.io\/gke-managed-components|kubernetes\.azure\.com\/scalesetpriority|hub\.jupyter\.org[/_]dedicated)$/;

/** `date` is the time of day, in milliseconds since 1970. */
export function isYoungAt({ createdAt }: NodeInfo, date: number): boolean {
  return date - createdAt < YOUNG_NODE_SECONDS * 1000;
}

/** Whether a label or taint says that the node has these devices, which its device plugin has yet to announce. */
function awaitsDevices(node: NodeInfo, resources: readonly string[]): boolean {
  if (sharesMaker(node.resources, resources)) return false;
  const nodeSelectorTerms = acceleratorTerms(resources);
  const hasLabel = nodeSelectorTerms.length > 0 && selectsNode({ ...ANYWHERE, nodeSelectorTerms }, node);
  return hasLabel || node.taints.some(({ key }) => resources.includes(key));
}

/** For a node that is not one of the group's: whether it would be, if it were not virtual. */
export function isVirtualMember(node: NodeInfo, { placement }: Group): boolean {
  return isVirtual(node) && selectsNode(placement, node) && untoleratedTaints(placement, node).length === 0;
}

/** For a young node that is not one of the group's: what keeps it out, in words, if that may pass. */
export type StartUpCheck = (node: NodeInfo, group: Group) => string | undefined;

/** A start-up taint can have any name, so a taint is taken to dedicate its node only on a fact. */
export function startUpCheck(groups: readonly Group[], oldNodes: readonly NodeInfo[]): StartUpCheck {
  const oldTaints = new Set(oldNodes.flatMap(({ taints }) => taints.map(formatTaint)));
  const tolerated = new Set(groups.flatMap(({ placement }) => placement.tolerations.map(({ key }) => key)));
  return (node, { placement }) => {
    if (node.isLeaving || isVirtual(node) || !selectsNode({ ...placement, resources: [] }, node)) return undefined;
    const resources = placement.resources.filter((resource) => !node.resources.includes(resource));
    if (resources.length > 0 && !awaitsDevices(node, resources)) return undefined;
    const isDedication = (taint: Taint) =>
      !START_UP_KEY.test(taint.key) &&
      (DEDICATION_KEY.test(taint.key) ||
        node.labels[taint.key] === (taint.value ?? '') ||
        oldTaints.has(formatTaint(taint)) ||
        tolerated.has(taint.key));
    const taints = untoleratedTaints(placement, node);
    if (taints.some(isDedication)) return undefined;
    return taints.length > 0
      ? `kept out by the taint ${formatList(taints.map(formatTaint))}, which may be a start-up taint`
      : `does not offer ${formatList(resources)} yet`;
  };
}

/** Each starting node with each group that it is kept out of, where no watch tells. */
export function startingNodes(
  groups: readonly Group[],
  nodes: readonly NodeInfo[],
  date: number,
): { name: string; group: Group }[] {
  const young = nodes.filter((node) => isYoungAt(node, date));
  const check = startUpCheck(
    groups,
    nodes.filter((node) => !isYoungAt(node, date)),
  );
  return groups.flatMap((group) =>
    young
      .filter((node) => !matchesNode(group.placement, node) && check(node, group))
      .map(({ name }) => ({ name, group })),
  );
}
