// The only memory of a pull: what was proven, what was tried in vain, and since when. The rest is in the snapshot.
import { compact, getOrAdd } from '../collections.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import type { DiskReport } from '../puller/disk-guard.ts';
import type { Puller } from '../puller/pullers.ts';
import type { Pod, Pullable } from './pods.ts';
import { DISK_FULL, type PullError } from './pull-errors.ts';
import type { Node } from './snapshot.ts';

/** The architectures on which an image and another digest are the same, or that the registry lacks that digest. */
export type MatchingArchitectures = readonly string[] | 'absent' | 'unknown';

export interface Failures {
  readonly error: PullError;
  readonly firstAt: number;
  readonly lastAt: number;
  /** The attempts that may be final, by pod. Its events and its status tell of the same ones, and either may miss some. */
  readonly byPod: Map<string, { readonly inEvents: Map<string, number>; inStatus: number }>;
}

/** Of one puller's work on one node. Pullers share no proof, as each may pull with other credentials. */
export interface TaskHistory {
  unproven: readonly Image[];
  /** Digests that were reported in place of the resolved ones. `differs` if the node holds other content under those. */
  digests?: Map<Image, { readonly digest: string; readonly at: number; readonly differs: boolean }>;
  failures?: Map<Pullable, Failures>;
  /** The rule that held last, and since when. */
  reason: string;
  since: number;
}

export class NodeHistory {
  readonly tasks = new Map<Puller, TaskHistory>();
  /** Its last object, once it is deleted. */
  deleted?: Node;
  /** The pods of an earlier machine of the same name. */
  stalePods?: ReadonlySet<string>;
  /** When its first pod was let go. `hasRun` once its kubelet has taken one. */
  startedAt?: number;
  hasRun = false;
  queuedAt = Number.NEGATIVE_INFINITY;
  provenAt = Number.NEGATIVE_INFINITY;
  /** When one of its pods was last gone. */
  freedAt = Number.NEGATIVE_INFINITY;
  /** A sign of a full disk, and whether it came before any pod of ours ran. */
  disk?: { readonly message: string; readonly isOwn: boolean } | undefined;
  measured?: DiskReport;
  /** What last held its pods up, and from when until when that has been told. */
  warning?: { readonly message: string; readonly first: number; readonly last: number };

  constructor(readonly seenAt: number) {}

  task(puller: Puller): TaskHistory {
    return getOrAdd(this.tasks, puller, () => ({ unproven: puller.images, reason: '', since: 0 }));
  }

  prove(task: TaskHistory, images: readonly Image[], now: number): void {
    const left = task.unproven.filter((image) => !images.includes(image));
    if (left.length === task.unproven.length) return;
    task.unproven = compact(left);
    for (const image of images) task.digests?.delete(image);
    for (const image of images) task.failures?.delete(image);
    this.provenAt = now;
  }

  /** Notes a pod's error. For one that may be final, returns the pod's tally, for the caller to add to. */
  fail(pod: Pod, image: Pullable, error: PullError, now: number) {
    const task = this.task(pod.puller);
    if (image !== 'helper' && !task.unproven.includes(image)) return undefined;
    task.failures ??= new Map();
    const before = task.failures.get(image);
    const goesOn = before?.byPod.size && (error.finality !== 'transient' || error.cause === 'throttled');
    const failures: Failures = { firstAt: now, byPod: new Map(), ...(goesOn ? before : {}), error, lastAt: now };
    task.failures.set(image, failures);
    if (error.finality === 'transient') return undefined;
    return getOrAdd(failures.byPod, pod.name, () => ({ inEvents: new Map<string, number>(), inStatus: 0 }));
  }

  noteWarning(message: string, now: number): void {
    if (DISK_FULL.test(message)) this.disk ??= { message, isOwn: !this.hasRun };
    const goesOn = this.warning && this.warning.last > this.provenAt;
    this.warning = { message, first: (goesOn ? this.warning?.first : undefined) ?? now, last: now };
  }

  noteNode(node: Node, before: Node | undefined, pullers: readonly Puller[], now: number): void {
    const { hasDiskPressure, listedImages } = node.info;
    if (hasDiskPressure) this.disk ??= { message: 'the node reports DiskPressure', isOwn: !before || !this.hasRun };
    else if (this.disk?.isOwn) this.disk = undefined;
    if (this.disk?.isOwn) for (const [puller, task] of this.tasks) task.unproven = puller.images;
    if (listedImages.length === 0) return;
    const listed = new Set(listedImages);
    for (const puller of pullers.filter(({ group }) => node.groups.includes(group))) {
      this.prove(
        this.task(puller),
        puller.images.filter(({ ref }) => listed.has(ref)),
        now,
      );
    }
  }

  notePod(pod: Pod, before: Pod | undefined, now: number): void {
    const task = this.task(pod.puller);
    if (DISK_FULL.test(pod.message)) this.disk ??= { message: pod.message, isOwn: !this.hasRun };
    if (pod.state !== 'gated' && pod.state !== 'terminating') this.startedAt ??= now;
    if (pod.state === 'started') this.hasRun = true;
    const rank = (disk?: DiskReport) => (disk?.isHeld ? Number.MAX_VALUE : (disk?.free ?? -1));
    // A guard that held its pod measures again, and may then let it go.
    if (pod.disk && (before?.disk?.isHeld || rank(pod.disk) > rank(this.measured))) this.measured = pod.disk;
    if (pod.images === before?.images) return;
    const proven: Image[] = [];
    for (const [image, status] of pod.images) {
      if (status.kind === 'failing' && status.error && pod.state !== 'terminating') {
        const tally = this.fail(pod, image, status.error, now);
        const earlier = before?.images.get(image);
        // A status shows an attempt's error, then the back-off, then the next attempt's error.
        const isNext = earlier?.kind === 'failing' && earlier.isBackingOff && !status.isBackingOff;
        if (tally && (isNext || tally.inStatus === 0)) tally.inStatus += 1;
      }
      if (status.kind !== 'pulled') continue;
      task.failures?.delete(image);
      if (image === 'helper') continue;
      if (!status.digest) proven.push(image);
      else if (task.unproven.includes(image)) {
        task.digests ??= new Map();
        const { at = now, differs = false } = task.digests.get(image) ?? {};
        task.digests.set(image, { digest: status.digest, at, differs: differs || status.comparison === 'differs' });
      }
    }
    this.prove(task, proven, now);
  }
}

export class History {
  readonly nodes = new Map<string, NodeHistory>();
  /** Why each puller's pods were last refused, and since when. */
  readonly rejections = new Map<Puller, { readonly message: string; readonly since: number }>();
  readonly deletions = new Map<Puller, number>();
  /** By namespace: those in which a quota was met, and when a pod was last gone. */
  readonly metQuota = new Set<string>();
  readonly freedAt = new Map<string, number>();
  /** What registries answered: by `digestKey`, and whether an image that a node was refused is absent. */
  readonly digestMatches = new Map<string, MatchingArchitectures>();
  readonly isAbsent = new Map<Image, boolean>();
  /** When the first lists were in. */
  listedAt = Number.POSITIVE_INFINITY;
  /** When a pod last came or went. */
  activeAt = Number.NEGATIVE_INFINITY;

  node(name: string, now: number): NodeHistory {
    return getOrAdd(this.nodes, name, () => new NodeHistory(now));
  }

  /** Takes each reported digest as proof that has turned out to be the same image. */
  acceptDigests(past: NodeHistory, node: Node | undefined, now: number): void {
    const architecture = node?.info.labels[ARCH_LABEL];
    for (const task of past.tasks.values()) {
      for (const [image, { digest }] of task.digests ?? []) {
        const same = this.digestMatches.get(digestKey(image, digest)) ?? [];
        const isSame =
          node?.digestAliases.some((all) => all.includes(digest) && all.includes(image.digest ?? '')) ||
          (typeof same === 'string' ? same === 'unknown' : same.some((one) => one === (architecture ?? one)));
        if (isSame) past.prove(task, [image], now);
      }
    }
  }
}

export function digestKey(image: Image, digest: string): string {
  return `${image.ref} ${digest}`;
}
