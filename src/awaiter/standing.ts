import { duration } from '../base/text.ts';
import { portion, type Share } from '../options/values.ts';
import type { Group, Image } from '../plan/plan.ts';
import { isHopeless, type PullError } from './diagnose.ts';
import { hasAllPods, identityKey, lacking, type NodeState, type PullerState, podOf, type State } from './state.ts';

export interface Rules {
  readonly schedulingWait: number;
  readonly minReady: Share;
  readonly stragglerWait: number;
  /** Undefined if all nodes pull at once. */
  readonly waves: Share | undefined;
  readonly failOnNoNodes: boolean;
  readonly helper: string;
}

export interface Fault extends PullError {
  readonly image: Image | 'helper' | undefined;
}

/** How one node stands with one group's images. */
export type Standing =
  | { readonly kind: 'ready' }
  | { readonly kind: 'excused'; readonly reason: string }
  | { readonly kind: 'failed'; readonly faults: readonly Fault[] }
  /** `isQueued`: it is we who keep it waiting, for a wave. */
  | { readonly kind: 'pending'; readonly reason: string; readonly isQueued?: boolean };

const READY: Standing = { kind: 'ready' };
/** A controller needs a moment to notice a node, and a healthy kubelet to notice a pod. */
const CONTROLLER_SECONDS = 5;
const KUBELET_SECONDS = 45;

function faultsOf(state: State, node: NodeState, missing: readonly Image[]): Fault[] {
  const faults: Fault[] = [];
  for (const [image, error] of node.errors) {
    if (isHopeless(error) && image !== 'helper' && missing.includes(image)) faults.push({ ...error, image });
  }
  for (const [image, digest] of node.doubts) {
    if (!missing.includes(image) || !state.identities.has(identityKey(image, digest))) continue;
    faults.push({
      cause: 'digest-mismatch',
      image,
      detail: `the registry has ${image.digest}, and the node got ${digest}`,
    });
  }
  const detail = node.diskFull ?? (node.facts?.hasDiskPressure ? 'the node reports DiskPressure' : undefined);
  return detail && faults.length === 0 ? [{ cause: 'disk-full', image: undefined, detail }] : faults;
}

function excusedAfter(seconds: number, waited: number, reason: string): Standing {
  return { kind: waited >= seconds ? 'excused' : 'pending', reason };
}

function withPuller(
  state: State,
  node: NodeState,
  own: PullerState,
  { schedulingWait, waves }: Rules,
  time: number,
): Standing {
  const pod = podOf(node, own.puller);
  const waited = time - (node.since.get(own.puller) ?? node.seenAt);
  switch (pod?.stage) {
    case undefined: {
      if (!hasAllPods(own) || own.order?.nodes?.has(node.name) === false) {
        return { kind: 'pending', reason: 'no pod yet', isQueued: waves !== undefined && node.startedAt === undefined };
      }
      const quiet = Math.min(waited, time - state.stirredAt);
      return excusedAfter(Math.max(schedulingWait, CONTROLLER_SECONDS), quiet, 'the puller has no pod for it');
    }
    case 'gated':
      return { kind: 'pending', reason: 'waiting for its wave', isQueued: true };
    case 'unplaceable':
      return excusedAfter(schedulingWait, waited, `it cannot take the pod: ${pod.why}`);
    case 'scheduled':
      if (state.canReadNodes || waited < CONTROLLER_SECONDS) return { kind: 'pending', reason: 'starting the pod' };
      return excusedAfter(Math.max(schedulingWait, KUBELET_SECONDS), waited, 'its kubelet does not answer');
    case 'started': {
      const { message = '', first = 0, last = 0 } = node.trouble ?? {};
      // As on a node that has run out of addresses.
      if (pod.helper.kind === 'waiting' && last - first >= Math.max(schedulingWait, KUBELET_SECONDS)) {
        return { kind: 'excused', reason: `it cannot start the pod: ${message}` };
      }
      const [error] = [...node.errors].filter(([image]) => image === 'helper' || !node.shown.has(image.ref));
      return { kind: 'pending', reason: error?.[1].detail ?? (message || 'pulling') };
    }
    default:
      return { kind: 'pending', reason: pod?.why || 'waiting for the scheduler' };
  }
}

function standingOf(
  state: State,
  node: NodeState,
  group: Group,
  pullers: readonly PullerState[],
  rules: Rules,
  time: number,
): Standing {
  // Without the helper no sleeper starts, and the pods would crash over and over on every node.
  const helper = node.errors.get('helper');
  if (helper && isHopeless(helper)) return { kind: 'failed', faults: [{ ...helper, image: 'helper' }] };
  if (node.readyAt.has(group)) return READY;
  if (node.isDeleted) return { kind: 'excused', reason: 'it was deleted' };
  const faults = faultsOf(state, node, node.errors.size + node.doubts.size > 0 ? lacking(node, group.images) : []);
  if (faults.length > 0) return { kind: 'failed', faults };
  if (node.notReadySince !== undefined)
    return excusedAfter(rules.schedulingWait, time - node.notReadySince, 'it is NotReady');
  const all = pullers
    .filter(({ puller }) => puller.images.some((image) => !node.shown.has(image.ref)))
    .map((own) => withPuller(state, node, own, rules, time));
  return all.find(({ kind }) => kind === 'pending') ?? all[0] ?? READY;
}

export interface GroupStanding {
  readonly group: Group;
  readonly pullers: readonly PullerState[];
  readonly nodes: ReadonlyMap<NodeState, Standing>;
}

/** When `min-ready` of these nodes were ready, or never. */
function enoughAt(nodes: readonly NodeState[], group: Group, minReady: Share): number {
  const times = nodes.flatMap((node) => node.readyAt.get(group) ?? []).sort((a, b) => a - b);
  return times[portion(minReady, nodes.length) - 1] ?? Number.POSITIVE_INFINITY;
}

/**
 * Once `min-ready` nodes are ready, the rest are excused after `straggler-wait` more. Nodes that join cannot put that
 * off, or a cluster that keeps growing would never be done. Only a node that we held back has its own clock.
 */
function excuseStragglers(group: Group, nodes: Map<NodeState, Standing>, rules: Rules, time: number): void {
  const counted = [...nodes].filter(([, { kind }]) => kind !== 'excused');
  const all = counted.map(([node]) => node);
  const from = Math.min(
    ...[all, all.filter((node) => !node.isLate)].map((some) => enoughAt(some, group, rules.minReady)),
  );
  for (const [node, standing] of counted) {
    if (standing.kind !== 'pending' || standing.isQueued) continue;
    if (time - Math.max(from, (rules.waves && node.startedAt) || 0) < rules.stragglerWait) continue;
    const reason = `still not done ${duration(rules.stragglerWait)} after min-ready was reached (${standing.reason})`;
    nodes.set(node, { kind: 'excused', reason });
  }
}

export function standings(state: State, rules: Rules, time: number): GroupStanding[] {
  return state.groups.map((group) => {
    const pullers = [...state.pullers.values()].filter(({ puller }) => puller.group === group);
    const nodes = new Map<NodeState, Standing>();
    for (const node of state.nodes.values()) {
      if (node.groups.has(group)) nodes.set(node, standingOf(state, node, group, pullers, rules, time));
    }
    excuseStragglers(group, nodes, rules, time);
    return { group, pullers, nodes };
  });
}
