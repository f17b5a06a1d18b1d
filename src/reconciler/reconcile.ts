// Drives a run's pullers, in all of their namespaces, until the status is final.
import type { ClusterReader } from '../cluster/cluster.ts';
import type { RunContext } from '../context.ts';
import type { Pod } from '../status/pods.ts';
import type { Scope } from '../status/snapshot.ts';
import type { Expectations, Observed } from '../status/views.ts';
import { type Controller, type PullOutcome, type WatchedPull, waitForPull } from '../status/wait.ts';
import { nextActions, type ReconcileActions } from './actions.ts';
import type { RolloutPolicy } from './rollout.ts';
import type { PullerWriter } from './writer.ts';

/** Each namespace has a writer, and so an owner Job, of its own. */
export interface WrittenScope extends Scope {
  readonly writer: PullerWriter;
}

/** Each write is expected before it is sent, so that a deletion that overtakes the reply is not undone by it. */
async function perform(ctx: RunContext, scope: WrittenScope, actions: ReconcileActions, observed: Observed) {
  const { snapshot, history, expectations, now } = observed;
  const { writer } = scope;
  const namesIn = (pods: readonly Pod[]) =>
    pods.filter(({ puller }) => scope.pullers.includes(puller)).map(({ name }) => name);
  const [replace, release] = [namesIn(actions.replace), namesIn(actions.release)];
  for (const name of replace) expectations.replaced.add(name);
  for (const name of release) expectations.released.add(name);
  const writes = actions.apply
    .filter(({ view }) => view.scope === scope)
    .map(async ({ view: { puller, spec: before }, spec }) => {
      const asked = { spec, generation: 1, at: now, deletions: history.deletions.get(puller) ?? 0 };
      expectations.pullers.set(puller, asked);
      const nodes = snapshot.unreadable.has('nodes') ? undefined : snapshot.clusterNodes();
      const written = await (before
        ? writer.update(ctx, puller, spec, nodes)
        : writer.create(ctx, puller, spec, nodes));
      Object.assign(asked, { generation: written?.metadata?.generation ?? 1, at: ctx.clock.now() });
    });
  await Promise.all(writes);
  await Promise.all([writer.replacePods(ctx, replace), writer.releasePods(ctx, release)]);
}

export function reconciler(scopes: readonly WrittenScope[], policies: readonly RolloutPolicy[]): Required<Controller> {
  const expectations: Expectations = {
    pullers: new Map(),
    released: new Set(),
    replaced: new Set(),
    arePermanent: false,
  };
  return {
    expectations,
    async act(ctx, status, observed) {
      const actions = nextActions(status, policies, observed);
      await Promise.all(scopes.map((scope) => perform(ctx, scope, actions, observed)));
    },
  };
}

export function reconcile(
  ctx: RunContext,
  cluster: ClusterReader,
  pull: WatchedPull & { readonly scopes: readonly WrittenScope[] },
  policies: readonly RolloutPolicy[],
): Promise<PullOutcome> {
  return waitForPull(ctx, cluster, pull, reconciler(pull.scopes, policies));
}
