// The pull step: preflight checks, then the reconciler, then clean-up.

import { randomBytes } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { type DiskCheckOptions, surveyDisks, withDiskCheck } from '../disk/check.ts';
import { type Problem, TRAITS } from '../errors.ts';
import type { GateResult } from '../gate/evaluate.ts';
import { chooseHold } from '../hold/choose.ts';
import { holdImages, releaseHold } from '../hold/hold.ts';
import type { Group, Image } from '../plan/plan.ts';
import { TRIAL_RUN } from '../puller/continuous.ts';
import { type Safeguards, withSafeguards } from '../puller/dependencies.ts';
import { namePrefix, runLabels, toLabelSelector } from '../puller/names.ts';
import { splitIntoPullers } from '../puller/pullers.ts';
import type { RunObjectOptions } from '../puller/run-objects.ts';
import { resolveDependencies } from '../reconciler/dependencies.ts';
import { rolloutPolicies } from '../reconciler/policies/index.ts';
import { reconcile } from '../reconciler/reconcile.ts';
import { PullerWriter } from '../reconciler/writer.ts';
import { cleanUpWithGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { dependencyOptionsOf, rolloutOptionsOf, waitOptionsOf } from '../run/stage-options.ts';
import type { PullOutcome, WatchedPull } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { choosePodCounts } from './choose-pods.ts';
import { checkNamespaceLasts } from './deleted-namespace.ts';
import { inEachNamespace } from './each-namespace.ts';
import { checkPlatforms, checkUntried } from './platforms.ts';
import { type Priority, readPriority } from './preemption.ts';

export interface PullOptions extends Partial<Pick<GateResult, 'listing'>>, DiskCheckOptions {
  /** The fingerprints of the images that the nodes are likely to hold already. */
  readonly knownImages: readonly string[];
  /** A trial is mode continuous's, which may neither create Jobs nor patch pods. */
  readonly isTrial?: boolean;
}

interface Prepared extends PullOptions, Safeguards, Priority {
  readonly recorded: ReadonlySet<Image>;
  readonly nodes: readonly NodeInfo[] | undefined;
  /** Called for pullers that have succeeded, before they are deleted. */
  readonly hold: (objects: RunObjectOptions, outcome: PullOutcome) => Promise<void>;
}

interface Attempt extends Prepared {
  readonly podsPerNode: number | ((group: Group) => number);
}

/** Creates pullers, waits for them, and deletes them. */
async function attemptPull(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  { recorded, podsPerNode, listing, isTrial = false, hold, guardFor, harmlessClass }: Attempt,
): Promise<PullOutcome> {
  const { settings, log } = run;
  const { namespace, plan, location, resolver } = target;
  const random = randomBytes(4).toString('hex');
  const runId = isTrial ? `${TRIAL_RUN}-${random}` : random;
  const prefix = namePrefix(location.id, isTrial ? TRIAL_RUN : plan.checksum.slice(0, 6), random);
  const pullers = splitIntoPullers(plan, podsPerNode, (_, group, part) => `${prefix}-${group}-${part}`, {
    isNew: (image) => !recorded.has(image),
    sizes: resolver.layers.knownSizes(),
  });
  const found = await resolveDependencies(run, cluster, pullers, dependencyOptionsOf(settings, target, prefix));
  const dependencies = withSafeguards(found, { guardFor, harmlessClass });
  const runRef = { namespace, id: location.id, run: runId, prefix, copies: dependencies.secretCopies.length };
  const policies = isTrial ? [] : rolloutPolicies(rolloutOptionsOf(settings));
  const isGated = policies.length > 0;
  const selector = toLabelSelector(runLabels(runRef));
  const pull: Omit<WatchedPull, 'scopes'> = {
    groups: plan.groups,
    options: waitOptionsOf(settings, target, isGated),
    matchListedImages: listing?.matchListedImages,
    verifyDigest: (image, digest) => resolver.matchingArchitectures(run, image, digest),
    isAbsent: (ctx, image) => resolver.isAbsent(ctx, image),
    checkNamespace: (ctx, namespace) => checkNamespaceLasts(ctx, cluster, namespace),
  };

  let hasCreated = false;
  const beforeCreating = () => {
    hasCreated = true;
    run.saveRunRef?.(runRef);
  };
  const objects = { runRef, dependencies, recorded, isGated };
  const writer = new PullerWriter(cluster, { ...objects, isTrial, beforeCreating });
  let outcome: PullOutcome | undefined;
  try {
    const scopes = [{ namespace, pullers, daemonSetSelector: selector, podSelector: selector, writer }];
    outcome = await reconcile(run, cluster, { ...pull, scopes }, policies);
    if (outcome.problems.length === 0) await hold(objects, outcome);
  } finally {
    if (hasCreated) {
      log.phase('Clean up');
      log.info('Cleaning up');
      // A trial's pods are waited for, as the continuous ones are about to need their room.
      const allFinished =
        !isTrial && outcome?.problems.length === 0 && outcome.nodes.every(({ state }) => state === 'ready');
      const seconds = outcome?.problems.some(({ cause }) => TRAITS[cause].isOutage) ? 0 : settings['api-wait'];
      if (await cleanUpWithGrace(run, cluster, runRef, { allFinished, seconds })) run.saveRunRef?.(undefined);
    }
  }
  return outcome;
}

/** Admission may mind how many pods there are or how small each is, as a LimitRange does. Pod Security does not. */
function mayPassWithOnePod({ cause, nodes, reason }: Problem): boolean {
  return cause === 'pods-rejected' && !nodes?.length && reason !== 'PodSecurity' && reason !== 'Unexplained';
}

/** With `pods-per-node: auto`, new images are spread over several pods, unless those could be refused or do harm. */
async function pullWithEnoughPods(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  options: Prepared,
): Promise<PullOutcome> {
  const { settings, log } = run;
  const { recorded, nodes, risk } = options;
  const attempt = (podsPerNode: Attempt['podsPerNode']) =>
    attemptPull(run, cluster, target, { ...options, podsPerNode });
  if (settings['pods-per-node'] !== 'auto') return attempt(settings['pods-per-node']);

  const isNew = (image: Image) => !recorded.has(image);
  const counts = options.isTrial ? undefined : await choosePodCounts(run, cluster, target, isNew, nodes, risk);
  if (!counts) return attempt(1);

  const outcome = await attempt((group) => counts.get(group) ?? 1);
  if (!outcome.problems.some(mayPassWithOnePod)) return outcome;
  log.phase('Pull');
  log.info('The cluster rejects several pods a node, so trying with one');
  return attempt(1);
}

/** `target` is the whole run's, with an identity for each group. */
export async function pullImages(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  options: PullOptions,
): Promise<PullOutcome> {
  const { plan } = target;
  run.log.phase('Pull');
  const recorded = new Set(plan.images.filter((image) => options.knownImages.includes(image.fingerprint)));
  const [survey, priority] = await Promise.all([
    surveyDisks(run, cluster, target, { recorded, matchListedImages: options.listing?.matchListedImages }),
    readPriority(run, cluster, target),
  ]);
  const nodes = survey.nodes?.map(({ info }) => info);
  await checkPlatforms(run, target, nodes ?? []);

  const holdFor = options.isTrial ? undefined : chooseHold(run, cluster, survey);
  const held: RunObjectOptions[] = [];
  const hold: Prepared['hold'] = async (objects, outcome) => {
    if (holdFor && (await holdImages(run, cluster, objects, plan.images, await holdFor(outcome)))) held.push(objects);
  };
  const outcome = await withDiskCheck(run, cluster, target, survey, options, (guardFor) =>
    inEachNamespace(run, cluster, target, (part) =>
      pullWithEnoughPods(run, cluster, part, { ...options, ...priority, recorded, nodes, guardFor, hold }),
    ),
  );
  // A kubelet under pressure must be free to delete the images.
  if (outcome.problems.length > 0) await Promise.all(held.map((objects) => releaseHold(run, cluster, objects)));
  return checkUntried(run, target, outcome);
}
