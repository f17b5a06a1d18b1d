// Starts the watches on nodes, and on each namespace's pods, DaemonSets and events.
import type { Changes } from '../clock.ts';
import { CLUSTER_SCOPE, type ClusterReader, type Namespace, type Selectors } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import type { ObjectTypes, Resource } from '../cluster/resources.ts';
import { type ActiveWatch, listAndWatch } from '../cluster/watch.ts';
import type { RunContext } from '../context.ts';
import type { Observer } from './observer.ts';
import { PULL_EVENTS } from './pull-events.ts';
import type { Scope } from './snapshot.ts';

const WITHOUT_EVENTS = 'failures show later, and rejected pods give no reason';
const WITHOUT_NODES =
  'nodes that are lost are noticed late, and images for GPUs go to every node that their selectors allow';

/** Resolves once each resource has been listed. `changes` hears of each object, and of a watch that can go no further. */
export async function startWatches(ctx: RunContext, cluster: ClusterReader, observer: Observer, changes: Changes) {
  const watch = <R extends Resource>(
    resource: R,
    namespace: Namespace,
    selectors: Selectors,
    changed: (object: ObjectTypes[R]) => void,
    deleted = (_name: string) => {},
  ) =>
    listAndWatch(ctx, cluster, resource, namespace, selectors, {
      changed: changes.noting(changed),
      deleted: changes.noting(deleted),
      changesOnly: selectors.fieldSelector === PULL_EVENTS,
    });
  const keep = (started: Promise<ActiveWatch>, cannotList?: (error: unknown) => void, cannotWatch = cannotList) =>
    started.then(({ ended }) => void ended.catch(cannotWatch).catch(changes.fail), cannotList);
  const doWithout = (what: 'nodes' | Scope | undefined, consequence: string) => (error: unknown) => {
    if (!isForbidden(error)) throw error;
    ctx.log.warn(`${error.message}, so ${consequence}`);
    if (what) observer.snapshot.unreadable.add(what);
  };
  const inScope = (scope: Scope) => {
    const { namespace, podSelector, daemonSetSelector } = scope;
    const on = observer.in(scope);
    return [
      keep(watch('pods', namespace, { labelSelector: podSelector }, on.pod, on.podDeleted)),
      keep(watch('daemonsets', namespace, { labelSelector: daemonSetSelector }, on.daemonSet, on.daemonSetDeleted)),
      keep(watch('events', namespace, { fieldSelector: 'type=Warning' }, on.warning), doWithout(scope, WITHOUT_EVENTS)),
      // The pods' status tells all that counts in it, and whatever stops it also stops the watch on warnings, which says so.
      watch('events', namespace, { fieldSelector: PULL_EVENTS }, on.pullEvent).catch(() => {}),
    ];
  };
  const inScopes = observer.pull.scopes.flatMap(inScope);
  const nodes = watch('nodes', CLUSTER_SCOPE, {}, observer.node, observer.nodeDeleted);
  // Nodes that may be listed but not watched are still known as they were.
  const cannotWatchNodes = doWithout(undefined, 'lost nodes are noticed late');
  await Promise.all([...inScopes, keep(nodes, doWithout('nodes', WITHOUT_NODES), cannotWatchNodes)]);
  observer.history.listedAt = ctx.clock.now();
}
