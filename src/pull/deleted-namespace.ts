// Notices a namespace that is deleted under a pull, and tells that from the failures that it brings about.

import { CLUSTER_SCOPE, type Cluster } from '../cluster/cluster.ts';
import { isForbidden, namespaceDeletedProblem } from '../cluster/errors.ts';
import type { RunContext } from '../context.ts';
import { Failure, TRAITS } from '../errors.ts';
import { accessTo } from '../identity/access.ts';
import { withCancellation } from '../io/cancellation.ts';
import type { PullOutcome } from '../status/wait.ts';

type NamespaceState = 'terminating' | 'missing' | 'active-or-unknown';

const LIMIT = { seconds: 5, reason: new Error('the API server did not answer') };

/** Whoever may not read the namespace learns of its end by a dry run, which is refused for that before all else. */
async function readState(ctx: RunContext, cluster: Cluster, namespace: string): Promise<NamespaceState> {
  try {
    const found = await cluster.get(ctx, 'namespaces', CLUSTER_SCOPE, namespace);
    if (!found) return 'missing';
    return found.metadata?.deletionTimestamp ? 'terminating' : 'active-or-unknown';
  } catch (error) {
    if (!isForbidden(error)) throw error;
  }
  const access = await accessTo(ctx, cluster, namespace);
  return access === 'missing' || access === 'terminating' ? access : 'active-or-unknown';
}

/** No failure to find out may hide the pull's own. */
function stateOf(ctx: RunContext, cluster: Cluster, namespace: string): Promise<NamespaceState> {
  return withCancellation(ctx.signal, LIMIT, (signal) => readState({ ...ctx, signal }, cluster, namespace)).catch(
    () => 'active-or-unknown',
  );
}

/** For a pull that has begun, so a namespace that is missing has been deleted. */
export async function checkNamespaceLasts(ctx: RunContext, cluster: Cluster, namespace: string): Promise<void> {
  const state = await stateOf(ctx, cluster, namespace);
  if (state !== 'active-or-unknown') throw new Failure(namespaceDeletedProblem(namespace));
}

/** Makes the deletion an outcome's one problem, if its problems follow from that. */
export async function explainByDeletion(
  ctx: RunContext,
  cluster: Cluster,
  scopes: readonly { readonly namespace: string }[],
  outcome: PullOutcome,
): Promise<PullOutcome> {
  if (!outcome.problems.some(({ cause }) => TRAITS[cause].mayFollowDeletion)) return outcome;
  const hasExisted = outcome.problems.some(({ cause }) => cause === 'puller-deleted') || Boolean(outcome.timings?.size);
  const states = await Promise.all(scopes.map(({ namespace }) => stateOf(ctx, cluster, namespace)));
  const deleted = scopes.filter((_, at) => states[at] === 'terminating' || (states[at] === 'missing' && hasExisted));
  const problems = deleted.map(({ namespace }) => namespaceDeletedProblem(namespace));
  return problems.length > 0 ? { ...outcome, problems } : outcome;
}
