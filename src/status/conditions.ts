// The rules of waiting. For each puller's work on each node, the first rule that holds decides.
import type { Cause } from '../errors.ts';
import { formatBytes } from '../format.ts';
import { isVirtual } from '../plan/match.ts';
import { failuresOf, finalErrorsOf } from './attempts.ts';
import { expectsSlot, isStarting } from './capacity.ts';
import { YOUNG_NODE_SECONDS } from './kept-out.ts';
import { isPermanent } from './pull-errors.ts';
import type { Observed, Task, WaitOptions } from './views.ts';

/** Why a node does not count: it is deleted or about to be, or it has no image store. */
export type Exemption = 'gone' | 'virtual';

export interface Grace {
  readonly text: string;
  seconds(options: WaitOptions): number;
}

export interface Rule {
  /** For the manual: "A node that ...". */
  readonly when: string;
  /** If it holds, why, in the words of the report. */
  holds(task: Task, observed: Observed): string | false | undefined;
  /** `refused` is excused if `min-ready` is given, and fails the run otherwise. The other nodes go on either way. */
  readonly verdict: 'ready' | 'pending' | 'excused' | 'refused' | 'failed' | Exemption;
  /** How long the node is pending first. */
  readonly grace?: Grace;
  /** How much of that has passed, if not the time for which the rule has held. */
  waited?(task: Task): number;
  /** What the run fails with, if it does for such nodes. The default is `no-nodes`. */
  readonly blame?: { readonly cause: Cause; readonly fix: string; readonly message?: string };
}

const SCHEDULING: Grace = { text: '`pod-scheduling-wait`', seconds: ({ schedulingWait }) => schedulingWait };

function atLeast(least: number): Grace {
  return {
    text: `${SCHEDULING.text}, at least ${least} s`,
    seconds: (options) => Math.max(options.schedulingWait, least),
  };
}

/** Time enough for a healthy kubelet, however busy, to pick a pod up and start it. */
const KUBELET = atLeast(40);
const NODE_FULL = /too many pods|insufficient |enough resource/i;

const DISK = {
  cause: 'disk-full',
  fix: 'free or enlarge the disk, or leave out images with exclude or nodes with node-selector',
} as const;
const INJECTION = {
  cause: 'pods-rejected',
  fix: "turn that injection off for the puller's pods with a label or annotation in pod-overrides, or use another namespace",
} as const;

function awaitsPod({ pod, node, puller }: Task): boolean {
  const { spec } = puller;
  return (
    !pod && (!puller.hasAllPods || spec?.nodes?.has(node.name) === false || spec?.without?.has(node.name) === true)
  );
}

// biome-ignore format: a table
const TABLE = {
  Deleted: { verdict: 'gone', when: 'is deleted',
    holds: ({ node }) => node.past.deleted && 'it was deleted' },
  Leaving: { verdict: 'gone', when: 'is marked for removal by an autoscaler or a spot notice',
    holds: ({ node }) => node.info?.isLeaving && 'it is being removed' },
  Virtual: { verdict: 'virtual', when: 'is virtual (Fargate, virtual-kubelet)',
    holds: ({ node }) => node.info && isVirtual(node.info) && 'it is a virtual node, which keeps no images' },
  NodeStarting: { verdict: 'excused', when: 'is under ten minutes old, and kept out by what may be a start-up taint or by devices that it does not offer yet',
    grace: { text: `${SCHEDULING.text}, at most 10 min`, seconds: (options) => Math.min(options.schedulingWait, YOUNG_NODE_SECONDS) },
    holds: ({ keptOutBy }) => keptOutBy && `it is only minutes old, and ${keptOutBy}` },
  PriorDiskPressure: { verdict: 'excused', blame: DISK, when: 'was under disk pressure before any pod of ours ran on it',
    holds: ({ node }) => node.past.disk?.isOwn && 'it was under disk pressure before the pull' },
  PullFailed: { verdict: 'failed', when: 'has an error that is certain, that an attempt repeated, or that another node or the registry agrees with',
    holds: (task, observed) => (task.past.failures ?? task.past.digests) && finalErrorsOf(task, observed)[0]?.detail },
  DiskPressure: { verdict: 'failed', when: 'comes under disk pressure after a pod of ours ran on it',
    blame: { ...DISK, message: 'the disk is full or nearly so' },
    holds: ({ node }) => node.past.disk?.message },
  Ready: { verdict: 'ready', when: 'has shown all of its images',
    // Without the helper no sleeper starts, and the pods would crash over and over on every node.
    holds: ({ missing, past, node }) =>
      missing.length === 0 && (!isPermanent(past.failures?.get('helper')?.error) || node.info?.isReady === false) && 'ready' },
  DiskTooSmall: { verdict: 'refused', when: 'would pass its eviction threshold with the images, and so downloads nothing',
    blame: { ...DISK, message: 'the images do not fit on the disk, so none was downloaded there' },
    holds({ pod, node, puller }) {
      // Its pod may have given its part of a quota to another node's.
      const disk = puller.spec?.without?.has(node.name) ? node.past.measured : pod?.disk;
      return disk?.isHeld && `the images do not fit: its disk has ${formatBytes(disk.free)} free, and pods are evicted below ${formatBytes(disk.threshold)}`;
    } },
  NodeNotReady: { verdict: 'excused', grace: SCHEDULING, when: 'is NotReady',
    holds: ({ node }) => node.info?.isReady === false && 'it is NotReady' },
  ForeignGate: { verdict: 'excused', grace: KUBELET, when: "has its pod held by another controller's scheduling gate",
    blame: { cause: 'pods-rejected', fix: "have that controller admit or ignore the puller's pods, as with a queue label in pod-overrides, or use another namespace" },
    holds: ({ pod }) => pod?.hold?.by === 'gate' && pod.hold.message },
  InitContainerRunning: { verdict: 'excused', grace: KUBELET, blame: INJECTION, when: 'has an injected init container that does not end',
    holds: ({ pod }) => pod?.hold?.by === 'running-init' && pod.hold.message },
  InitContainerFailing: { verdict: 'excused', blame: INJECTION, when: 'has an injected init container that crashes or cannot start',
    // Enough for a container that crashed to be started twice more.
    grace: { text: '25 s', seconds: () => 25 },
    holds: ({ pod }) => pod?.hold?.by === 'failing-init' && pod.hold.message },
  Queued: { verdict: 'pending', when: 'waits for its turn under `max-parallel-nodes` or `seed-nodes`',
    holds: (task, { options, expectations }) =>
      (task.pod?.state === 'gated' ? !expectations.released.has(task.pod.name) : options.isGated && task.node.past.startedAt === undefined && awaitsPod(task)) && 'waiting for its wave' },
  AwaitingPod: { verdict: 'pending', when: 'has no pod yet, while the DaemonSet is still making them',
    holds: (task) => awaitsPod(task) && 'no pod yet' },
  NoPod: { verdict: 'excused', grace: atLeast(5), when: 'gets no pod from a DaemonSet that has all that it wants',
    holds: ({ pod }) => !pod && 'the puller has no pod for it' },
  AwaitingSlot: { verdict: 'pending', when: 'is filled by other pods of ours, which will give way',
    holds: (task, observed) =>
      task.pod?.state === 'unschedulable' && expectsSlot(task, observed) && 'waiting for our other pods to make room' },
  NodeFull: { verdict: 'excused', grace: SCHEDULING, when: 'has no slot, CPU or memory left for the pod',
    holds: ({ pod }) => pod?.state === 'unschedulable' && NODE_FULL.test(pod.message) && `it cannot take the pod: ${pod.message}` },
  Unschedulable: { verdict: 'excused', grace: SCHEDULING, when: 'cannot take the pod for another reason',
    holds: ({ pod }) => pod?.state === 'unschedulable' && `it cannot take the pod: ${pod.message}` },
  NotPickedUp: { verdict: 'excused', grace: KUBELET, when: 'does not pick the pod up',
    holds: ({ pod, past }, { now }) =>
      pod?.state === 'scheduled' && (past.reason === 'NotPickedUp' && now - past.since >= 15 ? 'its kubelet does not answer: it has not picked the pod up' : 'starting the pod') },
  Scheduling: { verdict: 'pending', when: 'waits for the scheduler, or for an evicted pod to be replaced',
    holds: ({ pod }) => pod?.state !== 'started' && (pod?.message || 'waiting for the scheduler') },
  Retrying: { verdict: 'pending', when: 'has an error that may pass',
    holds: (task) => failuresOf(task)[0]?.[1].error.detail },
  SandboxFailing: { verdict: 'excused', grace: KUBELET, when: "keeps failing to make the pod's sandbox, as when it has no address left",
    holds: ({ pod, node: { past } }) =>
      isStarting(pod) && past.warning && past.warning.last > past.provenAt && `it cannot start the pod: ${past.warning.message}`,
    // A status does not change while images download, so only another warning shows that the trouble goes on.
    waited: ({ node: { past } }) => (past.warning ? past.warning.last - past.warning.first : 0) },
  Pulling: { verdict: 'pending', when: 'is pulling',
    holds: () => 'pulling' },
  /** It rests on the verdicts of the other nodes, and so overrules a pending one once those are in. */
  Straggler: { verdict: 'excused', when: 'has had its turn and is still pending when `min-ready` is met, or joined during the run and is the last',
    grace: { text: '`straggler-wait`', seconds: ({ stragglerWait }) => stragglerWait },
    holds: () => false },
} satisfies Record<string, Rule>;

export type Reason = keyof typeof TABLE;

export const RULES: Readonly<Record<Reason, Rule>> = TABLE;

/** How one puller's work on one node stands. */
export interface Verdict extends Task {
  state: 'ready' | 'pending' | 'excused' | 'failed';
  reason: Reason;
  message: string;
  exempt: Exemption | undefined;
}

const IN_ORDER = Object.entries(RULES).map(([reason, rule]) => ({ reason: reason as Reason, ...rule }));

/** Notes in the task's history since when its rule has held. */
export function judge(task: Task, observed: Observed): Verdict {
  const { node, puller, past, pod, missing, keptOutBy } = task;
  const { options, now } = observed;
  for (const { reason, holds, verdict, grace, waited } of IN_ORDER) {
    const message = holds(task, observed);
    if (typeof message !== 'string') continue;
    if (past.reason !== reason) Object.assign(past, { reason, since: now });
    if (reason === 'Queued') node.past.queuedAt = now;
    const isExempt = verdict === 'gone' || verdict === 'virtual';
    const after = isExempt || verdict === 'refused' ? 'excused' : verdict;
    const state = grace && (waited?.(task) ?? now - past.since) < grace.seconds(options) ? 'pending' : after;
    const exempt = isExempt ? verdict : undefined;
    return { node, puller, past, pod, missing, keptOutBy, state, reason, message, exempt };
  }
  throw new Error('no rule holds');
}

/** Whether the node is one of the puller's, and one that can be warmed. */
export function counts({ exempt, keptOutBy }: Verdict): boolean {
  return !exempt && !keptOutBy;
}

const BADNESS = { ready: 0, excused: 2, pending: 3, failed: 4 };

/** Each node once, as it stands in the worst of its tasks. Those of one node are next to each other. */
export function worstByNode(verdicts: readonly Verdict[]): Verdict[] {
  const badness = ({ state, exempt }: Verdict) => (exempt ? 1 : BADNESS[state]);
  const worst: Verdict[] = [];
  for (const verdict of verdicts) {
    const last = worst.at(-1);
    if (last?.node !== verdict.node) worst.push(verdict);
    else if (badness(verdict) > badness(last)) worst[worst.length - 1] = verdict;
  }
  return worst;
}
