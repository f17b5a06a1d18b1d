// Follows what each kubelet is pulling, and how long each image took. It informs people, and is never proof of a pull.
import type { ObjectTypes } from '../cluster/resources.ts';
import { getOrAdd } from '../collections.ts';
import type { Image } from '../plan/plan.ts';
import { containerName } from '../puller/names.ts';
import { EVENT_BURST, readPullEvent } from './pull-events.ts';

export interface ImageTiming {
  /** On the slowest node. */
  seconds: number;
  bytes?: number | undefined;
  /** The longest that a kubelet kept it waiting for other pulls. */
  queued: number;
  /** The nodes that were downloading it when the first was done, and when that was. */
  together: number;
  firstDoneAt?: number;
}

export interface CurrentPull {
  readonly image: Image;
  readonly node: string;
  readonly since: number;
}

interface PodActivity {
  readonly node: string;
  /** A kubelet pulls a pod's images one after another. */
  current: CurrentPull | undefined;
  /** How much of the kubelet's allowance of events for this pod is spent. */
  eventsSpent: number;
  /** The images that need no more timing. */
  finished: readonly Image[];
}

/** `Created` and `Started` follow it, and are not counted by themselves. */
const EVENTS_PER_PULLED = 3;

export class PullActivity {
  readonly timings = new Map<Image, ImageTiming>();
  private readonly pods = new Map<string, PodActivity>();
  private readonly byContainer: ReadonlyMap<string, Image>;
  private readonly byRef: ReadonlyMap<string, Image>;

  constructor(images: readonly Image[]) {
    this.byContainer = new Map(images.map((image) => [containerName(image), image]));
    this.byRef = new Map(images.map((image) => [image.ref, image]));
  }

  /**
   * Times the images that events did not. A kubelet starts each container right after its pull, so the time since the
   * container before it started is that of the pull, to the second.
   */
  onPod({ metadata, spec, status }: ObjectTypes['pods']): void {
    const name = metadata?.name ?? '';
    if (metadata?.deletionTimestamp) this.onPodDeleted(name);
    if (metadata?.deletionTimestamp || !spec?.nodeName) return;

    const known = this.pods.get(name);
    const pod: PodActivity = known ?? { node: spec.nodeName, current: undefined, eventsSpent: 0, finished: [] };
    this.pods.set(name, pod);
    const starts = (status?.containerStatuses ?? [])
      .filter(({ state, restartCount }) => state?.running?.startedAt && !restartCount)
      .map(({ name, state }) => ({
        image: this.byContainer.get(name),
        at: new Date(state?.running?.startedAt ?? 0).getTime() / 1000,
        order: spec.containers.findIndex((container) => container.name === name),
      }))
      .sort((a, b) => a.at - b.at || a.order - b.order);
    for (const [index, { image, at }] of starts.entries()) {
      if (!image || pod.finished.includes(image)) continue;
      const before = starts[index - 1];
      // What had started when the pod was first seen was pulled by an earlier run.
      if (known && before) this.noteTiming(image, at - before.at);
      this.finish(pod, image);
    }
  }

  onPodDeleted(name: string): void {
    this.pods.delete(name);
  }

  onEvent(event: ObjectTypes['events'], now: number): void {
    const pod = this.pods.get(event.involvedObject.name ?? '');
    const told = pod && readPullEvent(event);
    if (!pod || !told) return;

    // Admission may have rewritten the reference, and an event that stands for several names the first one's container.
    const image = this.byRef.get(told.ref) ?? (told.isCombined ? undefined : this.byContainer.get(told.container));
    pod.eventsSpent += told.kind === 'pulled' ? EVENTS_PER_PULLED : 1;
    pod.current = undefined;
    if (!image) return;
    if (told.kind === 'pulled') {
      const timing = this.noteTiming(image, told.seconds);
      timing.bytes ??= told.bytes;
      timing.queued = Math.max(timing.queued, told.queued);
      if (told.seconds > 0) timing.firstDoneAt ??= now;
      if (now - told.seconds < (timing.firstDoneAt ?? 0) - 1) timing.together += 1;
      this.finish(pod, image);
    } else if (told.kind === 'pulling' && pod.eventsSpent < EVENT_BURST && !pod.finished.includes(image)) {
      // Past the allowance the event of its end would be dropped, and the image be named long after it had finished.
      pod.current = { image, node: pod.node, since: now };
    }
  }

  currentPulls(): CurrentPull[] {
    return [...this.pods.values()].flatMap(({ current }) => current ?? []);
  }

  /** The nodes whose kubelets no longer tell what they pull. */
  silencedNodes(): Set<string> {
    return new Set([...this.pods.values()].filter((pod) => pod.eventsSpent >= EVENT_BURST).map(({ node }) => node));
  }

  private finish(pod: PodActivity, image: Image): void {
    // `concat` leaves no spare room, which counts with thousands of pods.
    if (!pod.finished.includes(image)) pod.finished = pod.finished.concat(image);
    if (pod.current?.image === image) pod.current = undefined;
  }

  private noteTiming(image: Image, seconds: number): ImageTiming {
    const timing = getOrAdd(this.timings, image, () => ({ seconds, queued: 0, together: 0 }));
    timing.seconds = Math.max(timing.seconds, seconds);
    return timing;
  }
}
