// Starts the watches on nodes, and on each namespace's pods, DaemonSets and events.
import { CLUSTER_SCOPE, type ClusterReader, type Namespace, type Selectors } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import type { ObjectTypes, Resource } from '../cluster/resources.ts';
import { type ActiveWatch, listAndWatch, type WatchHandler } from '../cluster/watch.ts';
import type { RunContext } from '../context.ts';
import type { PullActivity } from './activity.ts';
import type { Observer } from './observer.ts';
import { PULL_EVENTS } from './pull-events.ts';
import type { Scope } from './snapshot.ts';

export interface Watchers {
  readonly observer: Observer;
  readonly activity: PullActivity;
  /** Whether an event proves an image. Of pods that are meant to stay, it is the status that counts. */
  readonly trustsEvents: boolean;
  readonly onChange: () => void;
  /** Called if a watch can go no further. */
  readonly onError: (error: unknown) => void;
}

/** Resolves once each resource has been listed. */
export async function startWatches(
  ctx: RunContext,
  cluster: ClusterReader,
  scopes: readonly Scope[],
  { observer, activity, trustsEvents, onChange, onError }: Watchers,
): Promise<void> {
  const { snapshot, history } = observer;
  const watch = <R extends Resource>(
    resource: R,
    namespace: Namespace,
    selectors: Selectors,
    handler: Partial<WatchHandler<ObjectTypes[R]>>,
  ) =>
    listAndWatch(ctx, cluster, resource, namespace, selectors, {
      ...handler,
      changed(object) {
        handler.changed?.(object);
        onChange();
      },
      deleted(name) {
        handler.deleted?.(name);
        onChange();
      },
    });
  const keep = (started: Promise<ActiveWatch>, cannotList?: (error: unknown) => void, cannotWatch = cannotList) =>
    started.then(({ ended }) => void ended.catch(cannotWatch).catch(onError), cannotList);
  const doWithout = (what: 'nodes' | Scope | undefined, consequence: string) => (error: unknown) => {
    if (!isForbidden(error)) throw error;
    ctx.log.warn(`${error.message}, so ${consequence}`);
    if (what) snapshot.unreadable.add(what);
  };

  const inScope = (scope: Scope) => {
    const { namespace } = scope;
    const observe = observer.in(scope);
    // Events from before we began tell of an earlier run of a continuous puller. Each event comes again whenever the
    // watch is lost, and when it expires.
    const seen = new Map<string | undefined, string>();
    const onWarning = (event: ObjectTypes['events']) => {
      const [before, occurrence] = [seen.get(event.metadata.name), `${event.count} ${event.lastTimestamp}`];
      seen.set(event.metadata.name, occurrence);
      if (history.listedAt <= ctx.clock.now() && occurrence !== before) observe.warning(event);
    };
    const onPullEvent = (event: ObjectTypes['events']) => {
      activity.onEvent(event, ctx.clock.now());
      if (trustsEvents) observe.proof(event);
    };
    const pods = {
      changed(pod: ObjectTypes['pods']) {
        activity.onPod(pod);
        observe.pod(pod);
      },
      deleted(name: string) {
        activity.onPodDeleted(name);
        observe.podDeleted(name);
      },
    };
    const daemonSets = { changed: observe.daemonSet, deleted: observe.daemonSetDeleted };
    return [
      keep(watch('pods', namespace, { labelSelector: scope.podSelector }, pods)),
      keep(watch('daemonsets', namespace, { labelSelector: scope.daemonSetSelector }, daemonSets)),
      keep(
        watch('events', namespace, { fieldSelector: 'type=Warning' }, { changed: onWarning }),
        doWithout(scope, 'failures show later, and rejected pods give no reason'),
      ),
      // The pods' status tells all that counts in it, and whatever stops it also stops the watch on warnings, which says so.
      watch('events', namespace, { fieldSelector: PULL_EVENTS }, { changed: onPullEvent, changesOnly: true }).catch(
        () => {},
      ),
    ];
  };
  await Promise.all([
    ...scopes.flatMap(inScope),
    keep(
      watch(
        'nodes',
        CLUSTER_SCOPE,
        {},
        { changed: (node) => observer.node(node), deleted: (name) => observer.nodeDeleted(name) },
      ),
      doWithout(
        'nodes',
        'nodes that are lost are noticed late, and images for GPUs go to every node that their selectors allow',
      ),
      // Nodes that may be listed but not watched are still known as they were.
      doWithout(undefined, 'lost nodes are noticed late'),
    ),
  ]);
  history.listedAt = ctx.clock.now();
}
