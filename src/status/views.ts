// Joins the snapshot, the history and what was asked of the cluster into what the rules look at.
import type { NodeInfo } from '../cluster/nodes.ts';
import type { Group, Image } from '../plan/plan.ts';
import type { Puller, PullerSpec } from '../puller/pullers.ts';
import type { Share } from '../share.ts';
import type { History, NodeHistory, TaskHistory } from './history.ts';
import { isVirtualMember, type StartUpCheck, startUpCheck } from './kept-out.ts';
import type { Pod } from './pods.ts';
import type { Scope, Snapshot } from './snapshot.ts';

export interface WaitOptions {
  readonly schedulingWait: number;
  /** A floor for the whole run. Without it every node is waited for, and any may be excused. */
  readonly minReady: Share | undefined;
  readonly stragglerWait: number;
  /** Whether pods start gated, and wait for a rollout policy to admit their node. */
  readonly isGated: boolean;
  readonly failOnNoNodes: boolean;
  readonly helperImage: string;
}

/** What has been asked of the cluster, which no watch may have told of yet. */
export interface Expectations {
  /** `deletions` is how often the puller had been deleted by then. */
  readonly pullers: Map<Puller, { spec: PullerSpec; generation: number; at: number; deletions: number }>;
  /** By the pod's name. */
  readonly released: Set<string>;
  readonly replaced: Set<string>;
  /** Whether the pullers and their pods are meant to stay: none is made again, replaced, or gives way to another. */
  readonly arePermanent: boolean;
}

/** All that a status is computed from. */
export interface Observed {
  readonly groups: readonly Group[];
  readonly scopes: readonly Scope[];
  readonly snapshot: Snapshot;
  readonly history: History;
  readonly expectations: Expectations;
  readonly options: WaitOptions;
  readonly now: number;
}

export interface PullerView {
  readonly puller: Puller;
  readonly scope: Scope;
  /** Undefined while its DaemonSet does not exist. */
  readonly spec: PullerSpec | undefined;
  readonly askedAt: number;
  /** Whether the DaemonSet controller has seen that spec. */
  readonly isObserved: boolean;
  readonly desiredPods: number;
  readonly livePods: number;
  readonly hasAllPods: boolean;
}

export interface NodeView {
  readonly name: string;
  /** Undefined for a node that is known only through its pods. */
  readonly info: NodeInfo | undefined;
  readonly past: NodeHistory;
  readonly pods: readonly Pod[];
}

/** One puller's work on one node. */
export interface Task {
  readonly node: NodeView;
  readonly puller: PullerView;
  readonly past: TaskHistory;
  /** Not one that is terminating. */
  readonly pod: Pod | undefined;
  readonly missing: readonly Image[];
  /** What keeps a young node out of the puller's group, if that may pass. */
  readonly keptOutBy: string | undefined;
}

export function pullerViews({ scopes, snapshot, history, expectations }: Observed): PullerView[] {
  return scopes.flatMap((scope) =>
    scope.pullers.map((puller) => {
      const asked = expectations.pullers.get(puller);
      const spec = asked?.deletions === (history.deletions.get(puller) ?? 0) ? asked.spec : undefined;
      const { metadata, status } = snapshot.daemonSets.get(puller) ?? {};
      const generation = Math.max(metadata?.generation ?? 1, asked?.generation ?? 1);
      const isObserved = spec !== undefined && (status?.observedGeneration ?? 0) >= generation;
      const desiredPods = status?.desiredNumberScheduled ?? 0;
      const livePods = [...snapshot.nodesWithPod(puller)].length;
      const hasAllPods = isObserved && livePods >= desiredPods;
      return { puller, scope, spec, askedAt: asked?.at ?? 0, isObserved, desiredPods, livePods, hasAllPods };
    }),
  );
}

export function isDenied({ failures }: TaskHistory, image: Image): boolean {
  return failures?.get(image)?.error.cause === 'image-denied';
}

/** Whether another puller has the same image for this node, and its work on that passes the test. */
export function someOtherPuller(
  node: NodeHistory,
  own: TaskHistory,
  { ref }: Image,
  test: (task: TaskHistory, image: Image) => boolean,
): boolean {
  return [...node.tasks].some(
    ([puller, task]) => task !== own && puller.images.some((image) => image.ref === ref && test(task, image)),
  );
}

/** An image that one puller was denied is done once another, with other credentials, has brought it. */
function missingOf(node: NodeHistory, own: TaskHistory): readonly Image[] {
  if (!own.failures?.size) return own.unproven;
  const isProven = (task: TaskHistory, image: Image) => !task.unproven.includes(image);
  return own.unproven.filter((image) => !(isDenied(own, image) && someOtherPuller(node, own, image, isProven)));
}

/** Those of one node follow each other. */
export function* tasksOf(pullers: readonly PullerView[], observed: Observed): Generator<Task> {
  const { groups, snapshot, history, now } = observed;
  let check: StartUpCheck | undefined;
  const checkStartUp: StartUpCheck = (info, group) => {
    check ??= startUpCheck(
      groups,
      [...snapshot.nodes.values()].flatMap((node) => (node.isYoung ? [] : node.info)),
    );
    return check(info, group);
  };
  for (const [name, past] of history.nodes) {
    const latest = snapshot.nodes.get(name) ?? past.deleted;
    // A pod may outlast its node. Only a node that joins later may be known by its pod alone for a moment.
    if (!latest && past.seenAt <= history.listedAt && !snapshot.unreadable.has('nodes')) continue;
    history.acceptDigests(past, latest, now);
    const own = snapshot.pods.get(name) ?? [];
    const pods = past.stalePods ? own.filter((pod) => !past.stalePods?.has(pod.name)) : own;
    const node = { name, info: latest?.info, past, pods };
    for (const view of pullers) {
      const { group } = view.puller;
      const isMember = latest?.groups.includes(group) ?? [...past.tasks.keys()].some((one) => one.group === group);
      const keptOutBy = !isMember && latest?.isYoung && !past.deleted ? checkStartUp(latest.info, group) : undefined;
      if (!isMember && !keptOutBy && !(latest && isVirtualMember(latest.info, group))) continue;
      const task = past.task(view.puller);
      const pod = node.pods.findLast((one) => one.puller === view.puller && one.state !== 'terminating');
      yield { node, puller: view, past: task, pod, missing: missingOf(past, task), keptOutBy };
    }
  }
}
