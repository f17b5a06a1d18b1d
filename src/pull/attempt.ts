// One attempt at a pull: creates the pullers of every namespace, waits for them all, and deletes them.

import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import type { Cluster } from '../cluster/cluster.ts';
import type { ListedImageMatcher } from '../cluster/nodes.ts';
import { TRAITS } from '../errors.ts';
import type { Group, Image } from '../plan/plan.ts';
import { TRIAL_RUN } from '../puller/continuous.ts';
import { type Safeguards, withSafeguards } from '../puller/dependencies.ts';
import { namePrefix, type RunRef, runLabels, toLabelSelector } from '../puller/names.ts';
import { splitIntoPullers } from '../puller/pullers.ts';
import type { RunObjectOptions } from '../puller/run-objects.ts';
import type { PodTemplateOptions } from '../puller/template.ts';
import { resolveDependencies } from '../reconciler/dependencies.ts';
import { reconcile } from '../reconciler/reconcile.ts';
import { rolloutPolicies } from '../reconciler/rollout.ts';
import { PullerWriter } from '../reconciler/writer.ts';
import { cleanUpWithGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { dependencyOptionsOf, rolloutOptionsOf, waitOptionsOf } from '../run/stage-options.ts';
import type { PullOutcome } from '../status/wait.ts';
import { type PlannedTarget, splitByNamespace } from '../target/plan-target.ts';
import { checkNamespaceLasts, explainByDeletion } from './deleted-namespace.ts';

export interface AttemptOptions extends Safeguards {
  /** The images that the nodes are likely to hold already. */
  readonly recorded: ReadonlySet<Image>;
  readonly unstarted: ReadonlySet<Image>;
  readonly podsPerNode: (group: Group) => number;
  readonly matchListedImages: ListedImageMatcher | undefined;
  /** A trial is mode continuous's, which may neither create Jobs nor patch pods. */
  readonly isTrial: boolean;
  /** After containerd could not unpack an image that it holds. */
  readonly unpacksAnew?: PodTemplateOptions['unpacksAnew'];
  /** Called for each namespace's pullers once all have succeeded, before they are deleted. */
  readonly hold: (objects: RunObjectOptions, outcome: PullOutcome) => Promise<void>;
}

const NAMESPACES = { concurrency: 8 };

async function cleanUpAfter(
  run: Run,
  cluster: Cluster,
  created: ReadonlySet<RunRef>,
  outcome: PullOutcome | undefined,
  { isTrial }: AttemptOptions,
): Promise<void> {
  if (created.size === 0) return;
  run.log.phase('Clean up');
  run.log.info('Cleaning up');
  // A trial's pods are waited for, as the continuous ones are about to need their slots.
  const allFinished =
    !isTrial && outcome?.problems.length === 0 && outcome.nodes.every(({ state }) => state === 'ready');
  const seconds = outcome?.problems.some(({ cause }) => TRAITS[cause].isOutage) ? 0 : run.settings['api-wait'];
  const cleanUp = async (runRef: RunRef) => {
    if (await cleanUpWithGrace(run, cluster, runRef, { allFinished, seconds })) run.leftovers?.delete(runRef);
  };
  await Promise.all([...created].map(cleanUp));
}

export async function attemptPull(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  options: AttemptOptions,
): Promise<PullOutcome> {
  const { settings } = run;
  const { plan, resolver } = target;
  const { recorded, unstarted, isTrial, unpacksAnew } = options;
  const random = randomBytes(4).toString('hex');
  const runId = isTrial ? `${TRIAL_RUN}-${random}` : random;
  const policies = isTrial ? [] : rolloutPolicies(rolloutOptionsOf(settings));
  const isGated = policies.length > 0;
  const spread = { isNew: (image: Image) => !recorded.has(image), sizes: resolver.layers.knownSizes() };
  const created = new Set<RunRef>();

  const prepare = async (part: PlannedTarget) => {
    const { namespace, id } = part;
    const prefix = namePrefix(id, isTrial ? TRIAL_RUN : plan.checksum.slice(0, 6), random);
    const nameOf = (group: Group, _: number, pod: number) => `${prefix}-${plan.groups.indexOf(group)}-${pod}`;
    const pullers = splitIntoPullers(part.plan, options.podsPerNode, nameOf, spread);
    const found = await resolveDependencies(run, cluster, part, pullers, dependencyOptionsOf(settings, part, prefix));
    const dependencies = withSafeguards({ ...found, template: { ...found.template, unpacksAnew } }, options);
    const runRef = { namespace, id, run: runId, prefix, copies: dependencies.secretCopies.length };
    const objects = { runRef, dependencies, recorded, unstarted, isGated };
    const beforeCreating = () => {
      created.add(runRef);
      run.leftovers?.add(runRef);
    };
    const writer = new PullerWriter(cluster, { ...objects, isTrial, beforeCreating });
    const selector = toLabelSelector(runLabels(runRef));
    return { namespace, pullers, daemonSetSelector: selector, podSelector: selector, writer, objects };
  };
  const scopes = await pMap(splitByNamespace(target), prepare, NAMESPACES);

  let outcome: PullOutcome | undefined;
  try {
    outcome = await reconcile(
      run,
      cluster,
      {
        groups: plan.groups,
        scopes,
        options: waitOptionsOf(settings, target, isGated),
        matchListedImages: options.matchListedImages,
        verifyDigest: (image, digest) => resolver.matchingArchitectures(run, image, digest),
        isAbsent: (ctx, image) => resolver.isAbsent(ctx, image),
        checkNamespace: (ctx, namespace) => checkNamespaceLasts(ctx, cluster, namespace),
      },
      policies,
    );
    const pulled = outcome;
    if (pulled.problems.length === 0) await pMap(scopes, ({ objects }) => options.hold(objects, pulled), NAMESPACES);
  } finally {
    await cleanUpAfter(run, cluster, created, outcome, options);
  }
  return explainByDeletion(run, cluster, scopes, outcome);
}
