// The pull step: the checks before it, its attempts, and the checks after it.

import type { Cluster } from '../cluster/cluster.ts';
import { type DiskCheckOptions, surveyDisks, withDiskCheck } from '../disk/check.ts';
import { isTiny, needOf, type Survey } from '../disk/need.ts';
import type { Problem } from '../errors.ts';
import type { GateResult } from '../gate/evaluate.ts';
import { chooseHold, type HoldChoice } from '../hold/choose.ts';
import { holdImages, releaseHold } from '../hold/hold.ts';
import type { Group, Image } from '../plan/plan.ts';
import type { RunObjectOptions } from '../puller/run-objects.ts';
import type { Run } from '../run/run.ts';
import { LAYERS_DISCARDED } from '../status/pull-errors.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { type AttemptOptions, attemptPull } from './attempt.ts';
import { choosePodCounts } from './choose-pods.ts';
import { checkPlatforms, checkUntried } from './platforms.ts';
import { type Priority, readPriority, withHarmlessClass } from './preemption.ts';

export interface PullOptions extends Partial<Pick<GateResult, 'listing'>>, DiskCheckOptions {
  /** The fingerprints of the images that the nodes are likely to hold already. */
  readonly knownImages: readonly string[];
  /** A trial is mode continuous's, which may neither create Jobs nor patch pods. */
  readonly isTrial?: boolean;
  /** If it has been read already. */
  readonly priority?: Priority;
}

/** Admission may mind how many pods there are or how small each is, as a LimitRange does. Pod Security does not. */
function mayPassWithOnePod({ cause, nodes, reason }: Problem): boolean {
  return cause === 'pods-rejected' && !nodes?.length && reason !== 'PodSecurity' && reason !== 'Unexplained';
}

/** A webhook's patch may take it for granted that a pod has volumes, as most have one for their token. */
function wantsVolume({ cause, detail = '' }: Problem): boolean {
  return cause === 'pods-rejected' && /missing path: \S*\/volume/.test(detail);
}

/** `counts` are the pods a node of `pods-per-node: auto`, where that is more than one. */
async function attemptWithRemedies(
  run: Run,
  attempt: (changes: Partial<AttemptOptions>) => Promise<PullOutcome>,
  counts: ReadonlyMap<Group, number> | undefined,
): Promise<PullOutcome> {
  let lasting: Partial<AttemptOptions> = {};
  const retry = (why: string, changes: Partial<AttemptOptions>) => {
    run.log.phase('Pull');
    run.log.info(why);
    return attempt({ ...lasting, ...changes });
  };
  const spread = counts ? { podsPerNode: (group: Group) => counts.get(group) ?? 1 } : {};
  let outcome = await attempt(spread);
  if (outcome.problems.some(wantsVolume)) {
    lasting = { unstarted: new Set() };
    outcome = await retry('A webhook needs each container to have a volume, so starting them all', spread);
  }
  if (counts && outcome.problems.some(mayPassWithOnePod)) {
    outcome = await retry('The cluster rejects several pods a node, so trying with one', {});
  }
  for (const unpacksAnew of ['with-helper', 'without-helper'] as const) {
    if (!outcome.problems.some(({ reason }) => reason === LAYERS_DISCARDED)) break;
    outcome = await retry('A node holds an image that it cannot unpack, so pulling anew', { unpacksAnew });
  }
  return outcome;
}

/**
 * A container unpacks an image that is there already, and keeps one from the garbage collector. A tiny change that no
 * node has and no hold keeps needs neither, and starting the helper and its containers would be half of its time.
 */
async function unstartedImages(survey: Survey, hold: HoldChoice | undefined): Promise<ReadonlySet<Image>> {
  const { plan, recorded, nodes } = survey;
  const isTinyChange = recorded.size > 0 && nodes?.every((node) => isTiny(needOf(survey, node), node));
  if (!isTinyChange || !hold || (await hold.isCertain())) return recorded;
  const listed = new Set(nodes?.flatMap(({ info }) => info.listedImages));
  return new Set(plan.images.filter((image) => recorded.has(image) || !listed.has(image.ref)));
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
  // With a listing, the pullers have only what a node seems to lack, and a hold that was asked for is to keep all of that.
  const holdsAll = options.listing && run.settings.hold !== 'auto' && run.settings.hold > 0;
  const known = holdsAll ? [] : options.knownImages;
  const recorded = new Set(plan.images.filter((image) => known.includes(image.fingerprint)));
  const { isTrial = false, listing: { matchListedImages } = {} } = options;
  const [survey, priority] = await Promise.all([
    surveyDisks(run, cluster, target, { recorded, matchListedImages }),
    options.priority ?? readPriority(run, cluster, target),
  ]);
  const nodes = survey.nodes?.map(({ info }) => info);
  await checkPlatforms(run, target, nodes ?? []);

  const holdFor = isTrial ? undefined : chooseHold(run, cluster, survey);
  const held: RunObjectOptions[] = [];
  const hold: AttemptOptions['hold'] = async (objects, outcome) => {
    if (holdFor && (await holdImages(run, cluster, objects, plan.images, await holdFor.after(outcome))))
      held.push(objects);
  };
  const unstarted = await unstartedImages(survey, holdFor);
  const wanted = run.settings['pods-per-node'];
  const podsPerNode = () => (wanted === 'auto' ? 1 : wanted);
  const isNew = (image: Image) => !recorded.has(image);
  const counts =
    wanted === 'auto' && !isTrial ? await choosePodCounts(run, cluster, plan, isNew, nodes, priority.risk) : undefined;
  const pulled = await withHarmlessClass(run, cluster, target, priority, (harmlessClass) =>
    withDiskCheck(run, cluster, target, survey, options, (guardFor) => {
      const usual = { recorded, unstarted, podsPerNode, matchListedImages, isTrial, hold, guardFor, harmlessClass };
      return attemptWithRemedies(run, (changes) => attemptPull(run, cluster, target, { ...usual, ...changes }), counts);
    }),
  );
  const outcome = await checkUntried(run, target, pulled);
  // A kubelet under pressure must be free to delete the images.
  if (outcome.problems.length > 0) await Promise.all(held.map((objects) => releaseHold(run, cluster, objects)));
  return outcome;
}
