// Watches a pull until it is done or has failed. It never writes.
import { Changes, waitUntil } from '../clock.ts';
import type { ClusterReader } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure, type Problem } from '../errors.ts';
import { withCancellation } from '../io/cancellation.ts';
import type { Group, Image } from '../plan/plan.ts';
import type { DiskReport } from '../puller/disk-guard.ts';
import type { ImageTiming } from './activity.ts';
import { failuresOf, isInDoubt } from './attempts.ts';
import { computeStatus, type PullStatus } from './compute.ts';
import { counts, type Reason } from './conditions.ts';
import { digestKey, type MatchingArchitectures } from './history.ts';
import { Observer, type ObserverOptions } from './observer.ts';
import { timeoutProblems } from './problems.ts';
import { progressOf } from './progress.ts';
import { type NodeResult, nodeResults } from './results.ts';
import type { Expectations, Observed } from './views.ts';
import { startWatches } from './watches.ts';

export interface WatchedPull extends ObserverOptions {
  /** Asks the registry whether a digest that a node reported is the same image. */
  readonly verifyDigest: (image: Image, digest: string) => Promise<MatchingArchitectures>;
  /** Asks the registry whether it agrees that an image does not exist. */
  readonly isAbsent?: (ctx: RunContext, image: Image) => Promise<boolean>;
  /** Throws if the namespace is being deleted. Its pods may go long before its DaemonSets, and no event says why. */
  readonly checkNamespace?: (ctx: RunContext, namespace: string) => Promise<void>;
}

/** What looks after the pullers. It is given each status of a pull that is neither done nor failed. */
export interface Controller {
  readonly expectations: Expectations;
  act?(ctx: RunContext, status: PullStatus, observed: Observed): Promise<void>;
}

export interface PullOutcome {
  /** None if it was pulled. */
  readonly problems: readonly Problem[];
  readonly nodes: readonly NodeResult[];
  /** The names of each group's nodes, less those that do not count. */
  readonly groupNodes: ReadonlyMap<Group, readonly string[]>;
  /** All of the cluster's nodes, to say why a group has none. */
  readonly clusterNodes?: readonly NodeInfo[] | undefined;
  readonly timings?: ReadonlyMap<Image, ImageTiming>;
  /** Every rule that held for some node at the end. */
  readonly reasons?: ReadonlySet<Reason>;
  /** By node, what its guards measured: one that held its pod, or else the one that found the most free. */
  readonly disks?: ReadonlyMap<string, DiskReport>;
  /** The images that a group was denied, and that another group brought. */
  readonly denied?: readonly { readonly group: Group; readonly image: Image }[];
}

const TICK_SECONDS = 0.25;
const PROGRESS_SECONDS = 0.5;
/** A status looks at every node, so with more of them it is computed less often, and its share of the time stays. */
const REST_SECONDS_PER_NODE = 0.00008;
/** After the first failure, lets other nodes and images report theirs. */
const LINGER_SECONDS = 1;
/** For how long pods are missing, with none coming or going, before their namespace is looked at. */
const STALLED_SECONDS = 5;

/** For pullers that are there already, and stay as they are. */
export function permanentPullers({ scopes }: ObserverOptions, at: number): Controller {
  const pullers: Expectations['pullers'] = new Map();
  for (const puller of scopes.flatMap((scope) => scope.pullers)) {
    pullers.set(puller, { spec: { images: puller.images, nodes: undefined }, generation: 1, at, deletions: 0 });
  }
  return { expectations: { pullers, released: new Set(), replaced: new Set(), arePermanent: true } };
}

/** Only an answer about a digest is waited for. One about an error must not put the failure off. */
async function askRegistry(ctx: RunContext, pull: WatchedPull, { verdicts }: PullStatus, { history, now }: Observed) {
  for (const verdict of verdicts.filter(({ past }) => past.digests ?? past.failures)) {
    for (const [image, { digest }] of verdict.past.digests ?? []) {
      const key = digestKey(image, digest);
      if (!history.digestMatches.has(key)) history.digestMatches.set(key, await pull.verifyDigest(image, digest));
    }
    for (const [image, failures] of failuresOf(verdict)) {
      if (image === 'helper' || history.isAbsent.has(image) || !isInDoubt(failures, now)) continue;
      history.isAbsent.set(image, false);
      const answer = pull.isAbsent?.(ctx, image).catch(() => false);
      void answer?.then((isAbsent) => history.isAbsent.set(image, isAbsent));
    }
  }
}

async function untilFinal(
  ctx: RunContext,
  pull: WatchedPull,
  observer: Observer,
  { act }: Controller,
  changes: Changes,
) {
  const { log, signal, clock } = ctx;
  let failedAt: number | undefined;
  let progressAt = clock.now();
  let checkedStall: number | undefined;
  const look = async () => {
    const observed = observer.observed();
    const { now, history } = observed;
    const status = computeStatus(observed);
    failedAt = status.kind === 'failed' ? (failedAt ?? now) : undefined;
    if (status.kind !== 'waiting') return status;
    await act?.(ctx, status, observed);
    await askRegistry(ctx, pull, status, observed);
    const stalled = status.pullers.filter(
      ({ spec, hasAllPods, askedAt }) =>
        spec && !hasAllPods && now - Math.max(history.activeAt, askedAt) >= STALLED_SECONDS,
    );
    if (stalled.length > 0 && checkedStall !== history.activeAt) {
      checkedStall = history.activeAt;
      for (const scope of unique(stalled.map(({ scope }) => scope))) await pull.checkNamespace?.(ctx, scope.namespace);
    }
    if (now - progressAt >= PROGRESS_SECONDS) {
      progressAt = now;
      log.progress(progressOf(status, observer.activity, now));
    }
    return status;
  };
  return waitUntil(ctx, look, {
    isDone: ({ kind, verdicts }) =>
      kind !== 'waiting' &&
      (clock.now() - (failedAt ?? 0) >= LINGER_SECONDS || verdicts.every(({ state }) => state !== 'pending')),
    async pause() {
      await clock.sleep(observer.history.nodes.size * REST_SECONDS_PER_NODE, signal);
      await changes.next(() => clock.sleep(TICK_SECONDS, signal));
    },
  });
}

function outcomeOf({ verdicts, groups, problems }: PullStatus, { snapshot, activity }: Observer): PullOutcome {
  const denied = groups.flatMap(({ group, verdicts }) => {
    const own = verdicts.flatMap(({ past, missing }) =>
      missing === past.unproven ? [] : past.unproven.filter((image) => !missing.includes(image)),
    );
    return unique(own).map((image) => ({ group, image }));
  });
  return {
    problems,
    timings: activity.timings,
    denied,
    nodes: nodeResults(verdicts),
    reasons: new Set(verdicts.map(({ reason }) => reason)),
    disks: new Map(
      verdicts.flatMap(({ node }) => (node.past.measured ? [[node.name, node.past.measured] as const] : [])),
    ),
    clusterNodes: snapshot.clusterNodes(),
    groupNodes: new Map(
      groups.map(({ group, verdicts }) => [group, unique(verdicts.filter(counts).map(({ node }) => node.name)).sort()]),
    ),
  };
}

/** A failure is part of the outcome, so that the report can say how each node stood. */
export async function waitForPull(
  ctx: RunContext,
  cluster: ClusterReader,
  pull: WatchedPull,
  controller = permanentPullers(pull, ctx.clock.now()),
): Promise<PullOutcome> {
  const observer = new Observer(pull, controller.expectations, ctx.clock.now);
  const status = await withCancellation(ctx.signal, undefined, async (signal) => {
    const changes = new Changes();
    await startWatches({ ...ctx, signal }, cluster, observer, changes);
    return untilFinal({ ...ctx, signal }, pull, observer, controller, changes);
  }).catch((error) => {
    if (!(error instanceof Failure)) throw error;
    const observed = observer.observed();
    const [last, [first]] = [computeStatus(observed), error.problems];
    const problems = first?.cause === 'timeout' ? timeoutProblems(last.verdicts, first, observed) : error.problems;
    return { ...last, problems };
  });
  return outcomeOf(status, observer);
}
