// The install step of mode continuous: a trial, the update, the wait, and the way back.

import { randomUUID } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { checkPressure } from '../disk/check-pressure.ts';
import { checkRoom } from '../disk/check-space.ts';
import { messageOf, TRAITS } from '../errors.ts';
import { describeNodes } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { checkNamespaceLasts } from '../pull/deleted-namespace.ts';
import { checkGroupsHaveNodes } from '../pull/outcome.ts';
import {
  continuousDaemonSet,
  continuousLabels,
  continuousPullers,
  isContinuous,
  isLeftOver,
  type PinnedPuller,
  pinTermsOf,
} from '../puller/continuous.ts';
import { CONTINUOUS_RUN, namePrefix, REVISION_LABEL, toLabelSelector } from '../puller/names.ts';
import { pinToResources } from '../puller/pin.ts';
import type { Puller } from '../puller/pullers.ts';
import { resolveDependencies } from '../reconciler/dependencies.ts';
import { deleteWithSecrets, listPullers } from '../reconciler/owned-pullers.ts';
import { withGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { dependencyOptionsOf, waitOptionsOf } from '../run/stage-options.ts';
import { type PullOutcome, waitForPull } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { tryUpdate, withTrialResults } from './trial.ts';
import { applyUpdate, type ContinuousUpdate, finishUpdate, revertUpdate } from './update.ts';

/** Leaves out each puller for resources that no node is known to offer. */
function pinPullers(
  { log }: RunContext,
  pullers: readonly Puller[],
  nodes: readonly NodeInfo[] | undefined,
  existing: readonly ObjectTypes['daemonsets'][],
): PinnedPuller[] {
  if (!nodes) return pullers.map((puller) => ({ puller, pinTerms: [] }));
  const lastTerms = new Map(existing.map((daemonSet) => [metadataName(daemonSet), pinTermsOf(daemonSet)]));
  return pullers.flatMap((puller) => {
    const { placement } = puller.group;
    const { pinTerms, fitsNewNodes } = pinToResources(placement, nodes, lastTerms.get(puller.name));
    if (!fitsNewNodes) {
      log.warn(
        `no label is known to set apart the ${describeNodes(placement)}, so those that join later may not be warmed; give their pods a node selector`,
      );
    }
    return pinTerms ? [{ puller, pinTerms }] : [];
  });
}

function waitForUpdate(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  pullers: readonly Puller[],
  { owner, after }: ContinuousUpdate,
): Promise<PullOutcome> {
  const selector = toLabelSelector(continuousLabels(owner.id));
  const revisions = after.map(({ spec }) => spec?.template.metadata?.labels?.[REVISION_LABEL]);
  const podSelector = `${selector},${REVISION_LABEL} in (${revisions.join(',')})`;
  return waitForPull(run, cluster, {
    groups: target.plan.groups.filter((group) => pullers.some((puller) => puller.group === group)),
    scopes: [{ namespace: owner.namespace, pullers, daemonSetSelector: selector, podSelector }],
    options: waitOptionsOf(run.settings, target, false),
    verifyDigest: (image, digest) => target.resolver.matchingArchitectures(run, image, digest),
    isAbsent: (ctx, image) => target.resolver.isAbsent(ctx, image),
    checkNamespace: (ctx, namespace) => checkNamespaceLasts(ctx, cluster, namespace),
  });
}

/** `outcome` is undefined if the update could not be applied. A first puller that fails stays, and keeps trying. */
function shouldRevert({ before }: ContinuousUpdate, outcome: PullOutcome | undefined): boolean {
  if (!outcome) return true;
  const undo = outcome.problems.map(({ cause }) => TRAITS[cause].undo);
  return !undo.includes('never') && undo.some((when) => before.length > 0 || when === 'always');
}

async function endUpdate(run: Run, cluster: Cluster, update: ContinuousUpdate, outcome: PullOutcome | undefined) {
  const isReverted = shouldRevert(update, outcome);
  try {
    await withGrace(run, run.settings['api-wait'], (ctx) =>
      (isReverted ? revertUpdate : finishUpdate)(ctx, cluster, update),
    );
    if (isReverted && update.before.length > 0) run.log.info('The continuous pullers are as they were before this run');
  } catch (error) {
    // Where the first write was refused, so is this one, and nothing has changed.
    if (outcome)
      run.log.warn(`could not ${isReverted ? 'undo' : 'finish'} the update (${messageOf(error)}); run again`);
  }
}

/** Makes one namespace's continuous pullers those of its plan. `nodes` is undefined if they cannot be read. */
export async function installPullers(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  nodes: readonly NodeInfo[] | undefined,
): Promise<{ outcome: PullOutcome; count: number }> {
  const { settings, log } = run;
  const { plan, namespace } = target;
  const owner = { namespace, id: target.location.id };
  const found = await listPullers(run, cluster, owner);
  const before = found.filter(isContinuous);
  // These pods stay for ever, so more than one is only by choice.
  const podsPerNode = settings['pods-per-node'] === 'auto' ? 1 : settings['pods-per-node'];
  const pinned = pinPullers(run, continuousPullers(plan, owner.id, podsPerNode), nodes, before);
  const pullers = pinned.map(({ puller }) => puller);
  const hasPuller = (group: Group) => pullers.some((puller) => puller.group === group);
  checkGroupsHaveNodes(
    run,
    new Map(plan.groups.filter((group) => !hasPuller(group)).map((group) => [group, []])),
    nodes,
  );

  // What a run that was killed has left.
  await deleteWithSecrets(run, cluster, owner, found.filter(isLeftOver));
  const trial = before.length > 0 ? await tryUpdate(run, cluster, target, before) : undefined;
  if (trial?.kind === 'failed') {
    log.info('The continuous pullers stay as they were');
    return { outcome: trial.outcome, count: before.length };
  }

  log.phase('Install');
  const dependencyOptions = dependencyOptionsOf(settings, target, namePrefix(owner.id, CONTINUOUS_RUN));
  const dependencies = await resolveDependencies(run, cluster, pullers, dependencyOptions);
  // A tag whose digest we do not know may have moved, and an old pod would go on holding the old image.
  const needsNewPods = ({ images }: Puller) =>
    trial?.kind === 'no-room' || images.some(({ mayBeStale, digest }) => mayBeStale && !digest);
  const after = pinned.map((one) =>
    continuousDaemonSet(owner.id, one, dependencies, needsNewPods(one.puller) ? randomUUID() : undefined),
  );
  // After a trial that passed there is nothing left to download.
  const room = trial?.kind === 'passed' ? undefined : await checkRoom(run, cluster, target);
  const update = { owner, before, after };
  let outcome: PullOutcome | undefined;
  try {
    await applyUpdate(run, cluster, update, dependencies);
    outcome = await waitForUpdate(run, cluster, target, pullers, update);
    if (room) outcome = await checkPressure(run, room, outcome);
  } finally {
    await endUpdate(run, cluster, update, outcome);
  }
  return {
    outcome: trial?.kind === 'passed' ? withTrialResults(outcome, trial.outcome) : outcome,
    count: after.length,
  };
}
