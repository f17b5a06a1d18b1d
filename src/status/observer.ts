// Takes in watched objects: keeps the snapshot current, and notes in the history what they prove.
import type { ListedImageMatcher } from '../cluster/nodes.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { truncate } from '../format.ts';
import type { Group } from '../plan/plan.ts';
import { MEASURE_CONTAINER } from '../puller/helper-scripts.ts';
import { containerName, HELPER_CONTAINER } from '../puller/names.ts';
import { PullActivity } from './activity.ts';
import { classifyRejection } from './capacity.ts';
import { History } from './history.ts';
import { type Pod, podReader } from './pods.ts';
import { classifyPullError, NEVER_PULL } from './pull-errors.ts';
import { containerOf, isPastPull } from './pull-events.ts';
import { nodeReader, type Scope, Snapshot } from './snapshot.ts';
import type { Expectations, Observed, WaitOptions } from './views.ts';

export interface ObserverOptions {
  readonly groups: readonly Group[];
  readonly scopes: readonly Scope[];
  /** With it, an image that a node's status lists counts as pulled. */
  readonly matchListedImages?: ListedImageMatcher | undefined;
  readonly options: WaitOptions;
}

const PULL_ERROR = /^Failed to (?:pull image|inspect image|apply default image tag)/;
const HOLDS_POD_UP = ['FailedCreatePodSandBox', 'FailedMount', 'NetworkNotReady', 'Evicted'];

export class Observer {
  readonly snapshot = new Snapshot();
  readonly history = new History();
  readonly activity;
  private readonly readNode;
  private readonly pullers;

  constructor(
    readonly pull: ObserverOptions,
    private readonly expectations: Expectations,
    private readonly now: () => number,
  ) {
    this.activity = new PullActivity(pull.groups.flatMap(({ images }) => images));
    this.readNode = nodeReader(pull.groups, pull.matchListedImages);
    this.pullers = pull.scopes.flatMap(({ pullers }) => pullers);
  }

  observed(): Observed {
    const { pull, snapshot, history, expectations } = this;
    return { ...pull, snapshot, history, expectations, now: this.now() };
  }

  /** `date` is the time of day, in milliseconds since 1970. */
  readonly node = (object: ObjectTypes['nodes'], date = Date.now()): void => {
    const { snapshot, history } = this;
    const node = this.readNode(object, date);
    const { name, uid } = node.info;
    let before = snapshot.nodes.get(name) ?? history.nodes.get(name)?.deleted;
    // A new machine under an old name has none of the old one's images, and the old one's pods prove nothing.
    if (before && before.info.uid !== uid) {
      before = undefined;
      history.nodes.delete(name);
      history.node(name, this.now()).stalePods = new Set(snapshot.pods.get(name)?.map((pod) => pod.name));
    }
    snapshot.nodes.set(name, node);
    history.node(name, this.now()).noteNode(node, before, this.pullers, this.now());
  };

  readonly nodeDeleted = (name: string): void => {
    const node = this.snapshot.nodes.get(name);
    if (node) this.history.node(name, this.now()).deleted = node;
    this.snapshot.nodes.delete(name);
  };

  /** The handlers for one namespace's objects. */
  in(scope: Scope) {
    const { snapshot, history, activity, expectations, now } = this;
    const pods = new Map<string, Pod>();
    const readPod = podReader(scope.pullers);
    const pullerOf = (name: string | undefined) => scope.pullers.find((puller) => puller.name === name);
    const pastOf = (pod: Pod) => {
      const past = history.node(pod.node, now());
      return past.stalePods?.has(pod.name) ? undefined : past;
    };
    const byContainer = new Map(
      scope.pullers.map((puller) => [puller, new Map(puller.images.map((image) => [containerName(image), image]))]),
    );
    const subjectOf = (event: ObjectTypes['events']) => {
      const pod = pods.get(event.involvedObject.name ?? '');
      const past = pod && pod.state !== 'terminating' ? pastOf(pod) : undefined;
      if (!pod || !past) return undefined;
      const container = containerOf(event);
      const isHelper = container === HELPER_CONTAINER || container === MEASURE_CONTAINER;
      return { pod, past, image: isHelper ? ('helper' as const) : byContainer.get(pod.puller)?.get(container) };
    };
    const occurrences = new Map<string | undefined, string>();
    const withTroubledHelper = new Set<string>();
    return {
      pod(object: ObjectTypes['pods']): void {
        activity.onPod(object);
        const pod = readPod(object);
        if (!pod) return;
        const before = pods.get(pod.name);
        pods.set(pod.name, pod);
        snapshot.replacePod(pod.node, before, pod);
        if (!before || (pod.state === 'terminating' && before.state !== pod.state)) history.activeAt = now();
        // A new pod proves that admission no longer rejects them.
        if (!before && pod.state !== 'terminating') history.rejections.delete(pod.puller);
        const past = pastOf(pod);
        // Where nodes cannot be read, only a pod that is taken shows that the pressure has passed.
        if (past?.disk?.isOwn && pod.state === 'started' && !snapshot.nodes.has(pod.node)) past.disk = undefined;
        past?.notePod(pod, before, now());
      },

      podDeleted(name: string): void {
        activity.onPodDeleted(name);
        const pod = pods.get(name);
        if (!pod) return;
        pods.delete(name);
        snapshot.replacePod(pod.node, pod, undefined);
        history.activeAt = now();
        history.freedAt.set(scope.namespace, now());
        const past = pastOf(pod);
        if (past?.hasRun) past.freedAt = now();
      },

      daemonSet(object: ObjectTypes['daemonsets']): void {
        const puller = pullerOf(object.metadata?.name);
        if (puller) snapshot.daemonSets.set(puller, { ...object, spec: undefined });
      },

      daemonSetDeleted(name: string): void {
        const puller = pullerOf(name);
        if (!puller) return;
        snapshot.daemonSets.delete(puller);
        history.deletions.set(puller, (history.deletions.get(puller) ?? 0) + 1);
      },

      /** Events tell of a failed pull while the kubelet is still busy with the pod's other images. */
      warning(event: ObjectTypes['events']): void {
        const { involvedObject, metadata, count = 1, reason = '', message = '' } = event;
        // Those from before we began tell of an earlier run. Each comes again when the watch is lost, and when it expires.
        const [before, occurrence] = [occurrences.get(metadata.name), `${count} ${event.lastTimestamp}`];
        occurrences.set(metadata.name, occurrence);
        if (occurrence === before || now() < history.listedAt) return;
        const puller = reason === 'FailedCreate' ? pullerOf(involvedObject.name) : undefined;
        if (puller) {
          const since = history.rejections.get(puller)?.since ?? now();
          history.rejections.set(puller, { message: truncate(message.replace(/^Error creating: /, ''), 1000), since });
          if (classifyRejection(message).reason === 'QuotaExceeded') history.metQuota.add(scope.namespace);
        }
        const { pod, past, image } = subjectOf(event) ?? {};
        if (!pod || !past) return;
        // Each try has a new sandbox, whose id would make one reason look like many.
        if (HOLDS_POD_UP.includes(reason))
          past.noteWarning(truncate(message.replace(/ "[0-9a-f]{64}"/g, ''), 300), now());
        // An event may come after the status that outdates it.
        if (!image || pod.images.get(image)?.kind === 'pulled') return;
        if (!PULL_ERROR.test(message) && !NEVER_PULL.test(message)) return;
        past.fail(pod, image, classifyPullError(message), now())?.inEvents.set(metadata.name ?? '', count);
      },

      /**
       * An event tells what a pod's status will, up to a second sooner. Only the status gives a digest, and says whether
       * a helper's trouble is final, so for pods that are meant to stay it alone counts.
       */
      pullEvent(event: ObjectTypes['events']): void {
        activity.onEvent(event, now());
        const { pod, past, image } = subjectOf(event) ?? {};
        if (!pod || !past || !image || expectations.arePermanent) return;
        if (image === 'helper' && event.type === 'Warning') withTroubledHelper.add(pod.name);
        if (image === 'helper' || image.digest || !isPastPull(event) || withTroubledHelper.has(pod.name)) return;
        past.prove(past.task(pod.puller), [image], now());
      },
    };
  }
}
