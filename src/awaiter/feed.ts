import type { Cluster } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { type Holdings, toNode } from '../cluster/nodes.ts';
import { type Following, follow } from '../cluster/watch.ts';
import type { Puller } from '../puller/pullers.ts';
import { observer } from './observe.ts';
import type { Change } from './state.ts';

export interface Subject {
  readonly pullers: readonly Puller[];
  readonly daemonSetSelector: string;
  readonly podSelector: string;
  /** With it, what a node's status lists counts as shown. */
  readonly holdings?: Holdings | undefined;
}

const WITHOUT = {
  nodes: 'nodes that are lost are noticed late, and images for GPUs go to every node that their selectors allow',
  events: 'failures show later, and rejected pods give no reason',
};

/** Follows pods, DaemonSets, nodes and Warning events. Resolves once each has been listed. */
export async function feed(
  cluster: Cluster,
  subject: Subject,
  take: (change: Change) => void,
  fail: (error: unknown) => void,
): Promise<void> {
  const observe = observer(subject.pullers);
  const maybe = (change: Change | undefined) => change && take(change);
  const deleted = (kind: 'node-deleted' | 'pod-deleted' | 'puller-deleted') => (name: string) => take({ kind, name });
  const needed = async (following: Promise<Following>) => {
    (await following).ended.catch(fail);
  };
  const optional = async (resource: keyof typeof WITHOUT, following: Promise<Following>) => {
    const lose = (error: unknown, what: string) => {
      if (!isForbidden(error)) throw error;
      cluster.transport.context.log.warn(`${error.message}, so ${what}`);
    };
    const unread = (error: unknown) => {
      lose(error, WITHOUT[resource]);
      take({ kind: `${resource}-unreadable` });
    };
    // Nodes that may be listed but not watched are still known as they were.
    const unwatched = resource === 'nodes' ? (error: unknown) => lose(error, 'lost nodes are noticed late') : unread;
    await following.then(({ ended }) => void ended.catch(unwatched).catch(fail), unread);
  };
  // Events from before we began tell of an earlier run of a lasting puller.
  let hasBegun = false;
  await Promise.all([
    needed(
      follow(
        cluster,
        'pods',
        { labelSelector: subject.podSelector },
        { changed: (pod) => maybe(observe.pod(pod)), deleted: deleted('pod-deleted') },
      ),
    ),
    needed(
      follow(
        cluster,
        'daemonsets',
        { labelSelector: subject.daemonSetSelector },
        { changed: (one) => take(observe.daemonSet(one)), deleted: deleted('puller-deleted') },
      ),
    ),
    optional(
      'nodes',
      follow(
        cluster,
        'nodes',
        {},
        {
          changed: (node) => take({ kind: 'node', node: toNode(node, subject.holdings) }),
          deleted: deleted('node-deleted'),
        },
      ),
    ),
    optional(
      'events',
      follow(
        cluster,
        'events',
        { fieldSelector: 'type=Warning' },
        { changed: (event) => hasBegun && maybe(observe.event(event)), deleted: () => {} },
      ),
    ),
  ]);
  hasBegun = true;
}
