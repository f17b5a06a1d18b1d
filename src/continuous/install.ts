// The install step of mode continuous: a trial, the update, the wait, and the way back.

import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import { metadataName, type ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { surveyDisks, withDiskCheck } from '../disk/check.ts';
import { messageOf, TRAITS } from '../errors.ts';
import { describeNodes } from '../plan/placement.ts';
import { checkNamespaceLasts, explainByDeletion } from '../pull/deleted-namespace.ts';
import { checkGroupsHaveNodes } from '../pull/outcome.ts';
import { checkPlatforms, checkUntried } from '../pull/platforms.ts';
import { readPriority, withHarmlessClass } from '../pull/preemption.ts';
import { forgetPulls } from '../pull/record-pull.ts';
import {
  continuousDaemonSet,
  continuousLabels,
  continuousPullers,
  isContinuous,
  isLeftOver,
  type PinnedPuller,
  pinTermsOf,
  revisionOf,
} from '../puller/continuous.ts';
import { type PullerDependencies, type Safeguards, withSafeguards } from '../puller/dependencies.ts';
import { guardOf } from '../puller/disk-guard.ts';
import { CONTINUOUS_RUN, namePrefix, REVISION_LABEL, toLabelSelector } from '../puller/names.ts';
import { pinToResources } from '../puller/pin.ts';
import type { Puller } from '../puller/pullers.ts';
import { resolveDependencies } from '../reconciler/dependencies.ts';
import { deleteWithSecrets, listPullers, type PullerOwner } from '../reconciler/owned-pullers.ts';
import { withGrace } from '../run/clean-up.ts';
import type { Run } from '../run/run.ts';
import { dependencyOptionsOf, waitOptionsOf } from '../run/stage-options.ts';
import { type PullOutcome, waitForPull } from '../status/wait.ts';
import { type PlannedTarget, splitByNamespace } from '../target/plan-target.ts';
import { triedImageMatcher, tryUpdate, withTrialResults } from './trial.ts';
import { applyUpdate, type ContinuousUpdate, finishUpdate, revertUpdate } from './update.ts';

type DaemonSet = ObjectTypes['daemonsets'];

/** Leaves out each puller for resources that no node is known to offer. */
function pinPullers(
  { log }: RunContext,
  pullers: readonly Puller[],
  nodes: readonly NodeInfo[] | undefined,
  existing: readonly DaemonSet[],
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

/** One namespace's share of an update. */
interface Part {
  readonly target: PlannedTarget;
  readonly owner: PullerOwner;
  readonly before: readonly DaemonSet[];
  readonly pinned: readonly PinnedPuller[];
}

async function readPart(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  nodes: readonly NodeInfo[] | undefined,
): Promise<Part> {
  const { plan, namespace, needs } = target;
  const owner = { namespace, id: target.id };
  const found = await listPullers(run, cluster, owner);
  const before = found.filter(isContinuous);
  // These pods stay for ever, so more than one is only by choice.
  const podsPerNode = run.settings['pods-per-node'] === 'auto' ? 1 : run.settings['pods-per-node'];
  const pinned = pinPullers(run, continuousPullers(plan, owner.id, podsPerNode, needs), nodes, before);
  const unserved = plan.groups.filter((group) => !pinned.some(({ puller }) => puller.group === group));
  checkGroupsHaveNodes(run, new Map(unserved.map((group) => [group, []])), nodes);
  // What a run that was killed has left.
  await deleteWithSecrets(run, cluster, owner, found.filter(isLeftOver));
  return { target, owner, before, pinned };
}

/** A guard's figures follow what the nodes hold. If nothing else has changed, the old ones stay, and so do the pods. */
function unlessOnlyGuardDiffers(
  build: (dependencies: PullerDependencies) => DaemonSet,
  dependencies: PullerDependencies,
  existing: readonly DaemonSet[],
): DaemonSet {
  const fresh = build(dependencies);
  const old = existing.find((one) => metadataName(one) === metadataName(fresh));
  const [was, now] = [old && guardOf(old), guardOf(fresh)];
  if (!old || !was || !now || (was.need.hasUnknown && !now.need.hasUnknown)) return fresh;
  const kept = build({ ...dependencies, guardFor: () => was });
  return revisionOf(kept) === revisionOf(old) ? kept : fresh;
}

function waitForUpdates(
  run: Run,
  cluster: Cluster,
  target: PlannedTarget,
  updates: readonly (Part & ContinuousUpdate)[],
): Promise<PullOutcome> {
  const scopes = updates.map(({ owner, pinned, after }) => {
    const daemonSetSelector = toLabelSelector(continuousLabels(owner.id));
    const podSelector = `${daemonSetSelector},${REVISION_LABEL} in (${after.map(revisionOf).join(',')})`;
    return { namespace: owner.namespace, pullers: pinned.map(({ puller }) => puller), daemonSetSelector, podSelector };
  });
  return waitForPull(run, cluster, {
    groups: unique(scopes.flatMap(({ pullers }) => pullers.map(({ group }) => group))),
    scopes,
    options: waitOptionsOf(run.settings, target, false),
    verifyDigest: (image, digest) => target.resolver.matchingArchitectures(run, image, digest),
    isAbsent: (ctx, image) => target.resolver.isAbsent(ctx, image),
    checkNamespace: (ctx, namespace) => checkNamespaceLasts(ctx, cluster, namespace),
  });
}

/** Ends all namespaces' updates in the same way. `outcome` is undefined if one could not be applied. */
async function endUpdates(
  run: Run,
  cluster: Cluster,
  updates: readonly ContinuousUpdate[],
  outcome: PullOutcome | undefined,
) {
  const hadPullers = updates.some(({ before }) => before.length > 0);
  const undo = outcome?.problems.map(({ cause }) => TRAITS[cause].undo) ?? ['always'];
  // A first puller that fails stays, and keeps trying.
  const isReverted = !undo.includes('never') && undo.some((when) => hadPullers || when === 'always');
  try {
    await withGrace(run, run.settings['api-wait'], async (ctx) => {
      const end = isReverted ? revertUpdate : finishUpdate;
      await pMap(updates, (update) => end(ctx, cluster, update), { concurrency: 8, stopOnError: false });
    });
    if (isReverted && hadPullers) run.log.info('The continuous pullers are as they were before this run');
  } catch (error) {
    // Where the first write was refused, so is this one, and nothing has changed.
    if (outcome || updates.length > 1)
      run.log.warn(`could not ${isReverted ? 'undo' : 'finish'} the update (${messageOf(error)}); run again`);
  }
}

/** Makes the continuous pullers those of the plan, in all of its namespaces or in none. */
export async function installPullers(
  run: Run,
  cluster: Cluster,
  whole: PlannedTarget,
  nodes: readonly NodeInfo[] | undefined,
): Promise<{ outcome: PullOutcome; counts: Map<string, number> }> {
  const { settings, log } = run;
  const parts = await pMap(splitByNamespace(whole), (part) => readPart(run, cluster, part, nodes), { concurrency: 8 });
  const counts = new Map(parts.map(({ owner, pinned }) => [owner.namespace, pinned.length]));
  const existing = parts.flatMap(({ before }) => before);
  const priority = await readPriority(run, cluster, whole);
  const onHarm = () => forgetPulls(run, cluster, whole);
  const trial = existing.length > 0 ? await tryUpdate(run, cluster, whole, existing, { priority, onHarm }) : undefined;
  if (trial?.kind === 'failed') {
    log.info('The continuous pullers stay as they were');
    return { outcome: trial.outcome, counts };
  }

  log.phase('Install');
  const matchListedImages = trial?.kind === 'passed' ? triedImageMatcher(whole.plan, trial.outcome) : undefined;
  const survey = await surveyDisks(run, cluster, whole, { recorded: new Set(), matchListedImages, stays: true });
  await checkPlatforms(run, whole, nodes ?? []);
  // A tag whose digest we do not know may have moved, and an old pod would go on holding the old image.
  const needsNewPods = ({ images }: Puller) =>
    trial?.kind === 'no-room' || images.some(({ mayBeStale, digest }) => mayBeStale && !digest);

  const updates = new Map<Part, Part & ContinuousUpdate>();
  const apply = async (part: Part, safeguards: Safeguards, isRetry: boolean) => {
    const { target, owner, pinned, before } = part;
    const options = dependencyOptionsOf(settings, target, namePrefix(owner.id, CONTINUOUS_RUN));
    const found = await resolveDependencies(
      run,
      cluster,
      target,
      pinned.map(({ puller }) => puller),
      options,
    );
    const dependencies = withSafeguards(found, safeguards);
    const after = pinned.map((one) => {
      const token = needsNewPods(one.puller) ? randomUUID() : undefined;
      const build = (own: PullerDependencies) => continuousDaemonSet(owner.id, one, own, token);
      return unlessOnlyGuardDiffers(build, dependencies, isRetry ? [] : before);
    });
    updates.set(part, { ...part, after });
    await applyUpdate(run, cluster, { ...part, after }, dependencies);
  };
  let outcome: PullOutcome | undefined;
  try {
    const result = await withHarmlessClass(run, cluster, whole, priority, (harmlessClass) =>
      withDiskCheck(run, cluster, whole, survey, { stays: true, onHarm }, async (guardFor, isRetry) => {
        for (const part of parts) await apply(part, { guardFor, harmlessClass }, isRetry);
        return waitForUpdates(run, cluster, whole, [...updates.values()]);
      }),
    );
    const owners = parts.map(({ owner }) => owner);
    outcome = await checkUntried(run, whole, await explainByDeletion(run, cluster, owners, result));
  } finally {
    await endUpdates(run, cluster, [...updates.values()], outcome);
  }
  return { outcome: trial?.kind === 'passed' ? withTrialResults(outcome, trial.outcome) : outcome, counts };
}
