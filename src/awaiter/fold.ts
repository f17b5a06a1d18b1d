import type { Node } from '../cluster/nodes.ts';
import { fits } from '../plan/match.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import { DISK_FULL } from './diagnose.ts';
import {
  type Change,
  hasAllPods,
  identityKey,
  lacking,
  type NodeState,
  type Pod,
  type Sighting,
  type State,
} from './state.ts';

function addNode(state: State, name: string, time: number): NodeState {
  const node: NodeState = {
    name,
    facts: undefined,
    isDeleted: false,
    groups: new Set(),
    shown: new Set(),
    doubts: new Map(),
    errors: new Map(),
    pods: new Map(),
    since: new Map(),
    readyAt: new Map(),
    seenAt: time,
    isLate: state.canReadNodes && [...state.pullers.values()].some(({ order }) => order),
    notReadySince: undefined,
    startedAt: undefined,
    movedAt: time,
    diskFull: undefined,
    trouble: undefined,
  };
  state.nodes.set(name, node);
  return node;
}

function show(node: NodeState, ref: string, time: number): void {
  if (node.shown.has(ref)) return;
  node.shown.add(ref);
  node.movedAt = time;
  node.trouble = undefined;
}

/** Accepts each reported digest that has turned out to be the same image, and notes the groups now complete. */
function settle(state: State, node: NodeState, time: number): void {
  const architecture = node.facts?.labels[ARCH_LABEL];
  for (const [image, digest] of node.doubts) {
    const same = state.identities.get(identityKey(image, digest)) ?? [];
    if (same === 'unknown' || (architecture ? same.includes(architecture) : same.length > 0))
      show(node, image.ref, time);
  }
  for (const group of node.groups) {
    if (!node.readyAt.has(group) && lacking(node, group.images).length === 0) node.readyAt.set(group, time);
  }
}

function foldNode(state: State, facts: Node, time: number): void {
  const known = state.nodes.get(facts.name);
  // A new machine under an old name has none of the old one's images, and the old one's pods prove nothing.
  const isAnother = known?.facts !== undefined && known.facts.uid !== facts.uid;
  const node = known && !isAnother ? known : addNode(state, facts.name, time);
  node.facts = facts;
  node.isDeleted = false;
  node.notReadySince = facts.isReady ? undefined : (node.notReadySince ?? time);
  for (const group of state.groups) if (fits(group.placement, facts)) node.groups.add(group);
  for (const ref of facts.holds) show(node, ref, time);
  settle(state, node, time);
}

function foldSighting(
  node: NodeState,
  image: Image | 'helper',
  sighting: Sighting,
  isEnding: boolean,
  time: number,
): void {
  if (sighting.kind === 'failing' && sighting.error && !isEnding) node.errors.set(image, sighting.error);
  if (sighting.kind !== 'pulled') return;
  node.errors.delete(image);
  if (image === 'helper') return;
  if (sighting.digest) node.doubts.set(image, sighting.digest);
  else show(node, image.ref, time);
}

function recount(state: State, before: Pod | undefined, after: Pod | undefined, time: number): void {
  const counts = (pod: Pod | undefined) => Number(pod !== undefined && pod.stage !== 'ending');
  const puller = state.pullers.get((before ?? after)?.puller.name ?? '');
  if (!puller || counts(after) === counts(before)) return;
  puller.pods += counts(after) - counts(before);
  state.stirredAt = time;
  if (!before) puller.refusal = undefined;
}

function foldPod(state: State, pod: Pod, time: number): void {
  const node = state.nodeOfPod.get(pod.name) ?? state.nodes.get(pod.node) ?? addNode(state, pod.node, time);
  const before = node.pods.get(pod.name);
  recount(state, before, pod, time);
  state.nodeOfPod.set(pod.name, node);
  node.pods.set(pod.name, pod);
  node.groups.add(pod.puller.group);
  if (pod.stage === 'started' || pod.stage === 'gated') node.since.delete(pod.puller);
  else if (!node.since.has(pod.puller)) node.since.set(pod.puller, time);
  if (pod.stage !== 'gated' && pod.stage !== 'ending') node.startedAt ??= time;
  if (DISK_FULL.test(pod.why)) node.diskFull = pod.why;
  const isEnding = pod.stage === 'ending';
  foldSighting(node, 'helper', pod.helper, isEnding, time);
  for (const [image, sighting] of pod.images) foldSighting(node, image, sighting, isEnding, time);
  settle(state, node, time);
}

function foldPodChange(state: State, change: Change & { readonly pod: string }, time: number): void {
  const node = state.nodeOfPod.get(change.pod);
  const pod = node?.pods.get(change.pod);
  if (!node || !pod || pod.stage === 'ending') return;
  if (change.kind === 'pull-error') {
    // An event may come after the status that outdates it.
    if (change.image !== 'helper' || pod.helper.kind !== 'pulled') node.errors.set(change.image, change.error);
  } else if (change.kind === 'pod-trouble') {
    if (DISK_FULL.test(change.message)) node.diskFull = change.message;
    node.trouble = { message: change.message, first: node.trouble?.first ?? time, last: time };
  } else if (change.kind === 'released' || change.kind === 'replaced') {
    state.handled[change.kind].add(change.pod);
    if (node.startedAt === undefined) node.movedAt = time;
    node.startedAt ??= time;
  }
}

export function fold(state: State, change: Change, time: number): void {
  const puller = 'name' in change ? state.pullers.get(change.name) : undefined;
  switch (change.kind) {
    case 'node':
      foldNode(state, change.node, time);
      break;
    case 'node-deleted': {
      const node = state.nodes.get(change.name);
      if (node) node.isDeleted = true;
      break;
    }
    case 'nodes-unreadable':
      state.canReadNodes = false;
      break;
    case 'events-unreadable':
      state.canReadEvents = false;
      break;
    case 'pod':
      foldPod(state, change.pod, time);
      break;
    case 'pod-deleted': {
      const node = state.nodeOfPod.get(change.name);
      recount(state, node?.pods.get(change.name), undefined, time);
      node?.pods.delete(change.name);
      state.nodeOfPod.delete(change.name);
      break;
    }
    case 'pull-error':
    case 'pod-trouble':
    case 'released':
    case 'replaced':
      foldPodChange(state, change, time);
      break;
    case 'puller':
      if (!puller) break;
      puller.generation = Math.max(puller.generation, change.generation);
      [puller.observed, puller.desired] = [change.observed, change.desired];
      if (hasAllPods(puller)) puller.refusal = undefined;
      break;
    case 'ordered':
      if (!puller) break;
      [puller.order, puller.generation] = [change.order, Math.max(puller.generation, change.generation)];
      state.stirredAt = time;
      break;
    case 'puller-deleted':
      if (puller)
        Object.assign(puller, { order: undefined, generation: 1, observed: 0, deletions: puller.deletions + 1 });
      break;
    case 'pods-refused':
      // An event may come after the pod whose first try it tells of.
      if (puller && !hasAllPods(puller))
        puller.refusal = { message: change.message, since: puller.refusal?.since ?? time };
      break;
    case 'identified':
      state.identities.set(identityKey(change.image, change.digest), change.architectures);
      for (const node of state.nodes.values()) settle(state, node, time);
      break;
  }
}
