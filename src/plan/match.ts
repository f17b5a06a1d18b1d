// Decides whether a placement takes in a node, or all the nodes of another placement.

import {
  labelEquals,
  OS_LABEL,
  type Placement,
  type Requirement,
  type Taint,
  type Term,
  type Toleration,
} from './placement.ts';

/** What decides whether a placement takes in a node. */
export interface SchedulableNode {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly resources: readonly string[];
}

/** These are set while a node is starting, unwell or cordoned. They say nothing of what the node is for. */
const TRANSIENT_TAINTS = [
  /^node\.kubernetes\.io\/(?:not-ready|unreachable|unschedulable|network-unavailable|out-of-service|\w+-pressure)$/,
  /^node\.cloudprovider\.kubernetes\.io\//,
  /\/agent-not-ready$/,
  /^karpenter\.sh\/unregistered$/,
];

export function meetsRequirement({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return Number(value || undefined) > Number(values[0]);
    case 'Lt':
      return Number(value || undefined) < Number(values[0]);
  }
}

function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  return (
    (!effect || effect === taint.effect) &&
    (key ? key === taint.key : operator === 'Exists') &&
    (operator === 'Exists' ||
      meetsRequirement(
        { key: '', operator: operator === 'Equal' ? 'In' : operator, values: [value] },
        taint.value ?? '',
      ))
  );
}

/** Fargate's and virtual-kubelet's nodes run no DaemonSet, and have no image store that outlasts a pod. */
export function isVirtual({ labels, taints }: SchedulableNode): boolean {
  return (
    labels.type === 'virtual-kubelet' ||
    labels['eks.amazonaws.com/compute-type'] === 'fargate' ||
    taints.some(({ key }) => key === 'virtual-kubelet.io/provider')
  );
}

export function untoleratedTaints({ tolerations }: Placement, node: SchedulableNode): Taint[] {
  return node.taints.filter(
    (taint) =>
      taint.effect !== 'PreferNoSchedule' &&
      !TRANSIENT_TAINTS.some((pattern) => pattern.test(taint.key)) &&
      !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

export function offers({ offeredBy }: Placement, node: SchedulableNode, resource: string): boolean {
  return node.resources.includes(resource) || (offeredBy?.[resource]?.includes(node.name) ?? false);
}

/** Whether the node has the labels and resources that the placement asks for, whatever its taints. */
export function selectsNode(placement: Placement, node: SchedulableNode): boolean {
  const label = (key: string) => (Object.hasOwn(node.labels, key) ? node.labels[key] : undefined);
  const meets = ({ matchExpressions = [], matchFields = [] }: Term) =>
    matchExpressions.every((requirement) => meetsRequirement(requirement, label(requirement.key))) &&
    matchFields.every((requirement) => meetsRequirement(requirement, node.name));
  return (
    label(OS_LABEL) === 'linux' &&
    Object.entries(placement.nodeSelector).every(([key, value]) => label(key) === value) &&
    (placement.nodeSelectorTerms.length === 0 || placement.nodeSelectorTerms.some(meets)) &&
    placement.resources.every((resource) => offers(placement, node, resource))
  );
}

export function matchesNode(placement: Placement, node: SchedulableNode): boolean {
  return selectsNode(placement, node) && untoleratedTaints(placement, node).length === 0 && !isVirtual(node);
}

/** The placement's selector folded into its terms: a node must meet all of one list. */
function alternatives({ nodeSelector, nodeSelectorTerms }: Placement): Requirement[][] {
  const labels = Object.entries(nodeSelector).map(([key, value]) => labelEquals(key, value));
  if (nodeSelectorTerms.length === 0) return [labels];
  return nodeSelectorTerms.map(({ matchExpressions = [], matchFields = [] }) => [
    ...labels,
    ...matchExpressions,
    ...matchFields.map((field) => ({ ...field, key: `field ${field.key}` })),
  ]);
}

function implies(known: Requirement, wanted: Requirement): boolean {
  if (known.key !== wanted.key) return false;
  if (known.operator === 'In') return (known.values ?? []).every((value) => meetsRequirement(wanted, value));
  return JSON.stringify(known) === JSON.stringify(wanted);
}

/** True only if every node that fits `inner` fits `outer`, whatever nodes there are. */
export function covers(outer: Placement, inner: Placement): boolean {
  const alsoTolerated = (toleration: Toleration) =>
    outer.tolerations.some(
      (wider) =>
        JSON.stringify(wider) === JSON.stringify(toleration) ||
        ((wider.operator === 'Exists' || toleration.operator === 'Equal') &&
          tolerates(wider, { key: toleration.key ?? '', value: toleration.value, effect: toleration.effect ?? '' })),
    );
  if (!outer.resources.every((name) => inner.resources.includes(name))) return false;
  if (!inner.tolerations.every(alsoTolerated)) return false;
  const wide = alternatives(outer);
  return alternatives(inner).every((facts) =>
    wide.some((wanted) => wanted.every((requirement) => facts.some((known) => implies(known, requirement)))),
  );
}

export function allowsLinux(placement: Placement): boolean {
  return alternatives(placement).some((all) =>
    all.every((one) => one.key !== OS_LABEL || meetsRequirement(one, 'linux')),
  );
}
