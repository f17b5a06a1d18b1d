import type { Node } from '../cluster/nodes.ts';
import type { Group, Image } from '../plan/plan.ts';
import type { Order, Puller } from '../puller/pullers.ts';
import type { PullError } from './diagnose.ts';

/** What a pod's status says of one of its images. */
export type Sighting =
  | { readonly kind: 'waiting' }
  /** `digest` is there only where it is not the one that was resolved. */
  | { readonly kind: 'pulled'; readonly digest?: string }
  /** A back-off does not always repeat its error. */
  | { readonly kind: 'failing'; readonly error: PullError | undefined };

export type Stage = 'gated' | 'unscheduled' | 'unplaceable' | 'scheduled' | 'started' | 'evicted' | 'ending';

export interface Pod {
  readonly name: string;
  readonly node: string;
  readonly puller: Puller;
  readonly stage: Stage;
  /** Why it is unplaceable or evicted. */
  readonly why: string;
  readonly images: ReadonlyMap<Image, Sighting>;
  readonly helper: Sighting;
}

/** The architectures on which an image and another digest are the same, if the registry said. */
export type Sameness = readonly string[] | 'unknown';

export type Change =
  | { readonly kind: 'node'; readonly node: Node }
  | { readonly kind: 'node-deleted' | 'pod-deleted' | 'puller-deleted'; readonly name: string }
  | { readonly kind: 'nodes-unreadable' | 'events-unreadable' }
  | { readonly kind: 'pod'; readonly pod: Pod }
  | { readonly kind: 'pull-error'; readonly pod: string; readonly image: Image | 'helper'; readonly error: PullError }
  | { readonly kind: 'pod-trouble'; readonly pod: string; readonly message: string }
  | {
      readonly kind: 'puller';
      readonly name: string;
      readonly generation: number;
      readonly observed: number;
      readonly desired: number;
    }
  | { readonly kind: 'pods-refused'; readonly name: string; readonly message: string }
  | { readonly kind: 'ordered'; readonly name: string; readonly order: Order; readonly generation: number }
  | { readonly kind: 'released' | 'replaced'; readonly pod: string }
  | {
      readonly kind: 'identified';
      readonly image: Image;
      readonly digest: string;
      readonly architectures: Sameness;
    };

export interface NodeState {
  readonly name: string;
  /** Undefined where nodes cannot be read. */
  facts: Node | undefined;
  isDeleted: boolean;
  readonly groups: Set<Group>;
  /** The references that its kubelet has shown. */
  readonly shown: Set<string>;
  /** Digests that it reported in place of the resolved ones. */
  readonly doubts: Map<Image, string>;
  readonly errors: Map<Image | 'helper', PullError>;
  readonly pods: Map<string, Pod>;
  /** From when it has been trying to take each puller's pod. */
  readonly since: Map<Puller, number>;
  readonly readyAt: Map<Group, number>;
  readonly seenAt: number;
  /** Whether it joined after the first puller was ordered. */
  readonly isLate: boolean;
  notReadySince: number | undefined;
  /** When its first pod was let go, and when it last got any further. */
  startedAt: number | undefined;
  movedAt: number;
  diskFull: string | undefined;
  /** What last held its pods up, and from when until when that has been told. */
  trouble: { readonly message: string; readonly first: number; readonly last: number } | undefined;
}

export interface PullerState {
  readonly puller: Puller;
  /** Undefined while its DaemonSet does not exist. */
  order: Order | undefined;
  generation: number;
  observed: number;
  desired: number;
  /** How many of its pods exist and are not ending. */
  pods: number;
  refusal: { readonly message: string; readonly since: number } | undefined;
  deletions: number;
}

/** Everything known so far. Only `fold` changes it, in place, since it may hold thousands of nodes. */
export interface State {
  readonly groups: readonly Group[];
  readonly pullers: ReadonlyMap<string, PullerState>;
  readonly nodes: Map<string, NodeState>;
  readonly nodeOfPod: Map<string, NodeState>;
  readonly identities: Map<string, Sameness>;
  /** The pods that we have already released or replaced. */
  readonly handled: Record<'released' | 'replaced', Set<string>>;
  canReadNodes: boolean;
  canReadEvents: boolean;
  /** When a puller was last ordered, or a pod last came or went. */
  stirredAt: number;
}

export function initialState(groups: readonly Group[], pullers: readonly Puller[], time: number): State {
  const unmade = {
    order: undefined,
    generation: 1,
    observed: 0,
    desired: 0,
    pods: 0,
    refusal: undefined,
    deletions: 0,
  };
  return {
    groups,
    pullers: new Map(pullers.map((puller) => [puller.name, { puller, ...unmade }])),
    nodes: new Map(),
    nodeOfPod: new Map(),
    identities: new Map(),
    handled: { released: new Set(), replaced: new Set() },
    canReadNodes: true,
    canReadEvents: true,
    stirredAt: time,
  };
}

export function identityKey(image: Image, digest: string): string {
  return `${image.ref} ${digest}`;
}

export function lacking(node: NodeState, images: readonly Image[]): Image[] {
  return images.filter((image) => !node.shown.has(image.ref));
}

/** The puller's pod on the node that is not on its way out. */
export function podOf(node: NodeState, puller: Puller): Pod | undefined {
  let found: Pod | undefined;
  for (const pod of node.pods.values()) if (pod.puller === puller && pod.stage !== 'ending') found = pod;
  return found;
}

export function isCurrent({ order, observed, generation }: PullerState): boolean {
  return order !== undefined && observed >= generation;
}

export function hasAllPods(own: PullerState): boolean {
  return isCurrent(own) && own.pods >= own.desired;
}
