// Looks after the nodes' disks through a pull: a guard in each pod, a closer look where one holds, and pressure afterwards.
import type { ClusterReader } from '../cluster/cluster.ts';
import type { ListedImageMatcher } from '../cluster/nodes.ts';
import { memoised, unique } from '../collections.ts';
import type { Problem } from '../errors.ts';
import { formatBytes, formatList } from '../format.ts';
import type { Placement } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import { type GuardFor, requiredBytes, type SpaceNeed } from '../puller/disk-guard.ts';
import type { PullRecord } from '../record/record.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import { lookCloser } from './closer-look.ts';
import { guardFor, lackingOn, needOf, type Survey } from './need.ts';
import { listDiskNodes, USUAL_ARCHITECTURE } from './nodes.ts';
import { checkPressure, growthByNode, nodesInDoubt } from './pressure.ts';

export interface SurveyOptions {
  readonly recorded: ReadonlySet<Image>;
  readonly matchListedImages?: ListedImageMatcher | undefined;
  /** Whether the pullers stay, for nodes that come later. */
  readonly stays?: boolean;
}

export interface DiskCheckOptions {
  readonly record?: PullRecord | undefined;
  /** Whether the pullers stay, for nodes that come later. */
  readonly stays?: boolean;
  /** Called if the pull ends badly, and a kubelet may have deleted images because of it. */
  readonly onHarm?: (() => Promise<void>) | undefined;
}

/** Reads the nodes, and the sizes of the images that a node may have to download. */
export async function surveyDisks(
  run: Run,
  cluster: ClusterReader,
  { plan, resolver: { layers } }: PlannedTarget,
  { recorded, matchListedImages, stays = false }: SurveyOptions,
): Promise<Survey> {
  const nodes = await listDiskNodes(run, cluster, plan, { matchListedImages });
  const survey = { plan, layers, recorded, nodes, corrected: new Map() };
  if (!run.settings['disk-check']) return survey;

  const reached = nodes?.filter(({ unlisted, info }) => unlisted.length + info.listedImages.length > 0) ?? [];
  const architectures = reached.length > 0 ? unique(reached.map((one) => one.architecture)) : [USUAL_ARCHITECTURE];
  const planned = new Set(
    reached.flatMap(({ unlisted, info }) => [...unlisted.map(({ ref }) => ref), ...info.listedImages]),
  );
  // A continuous puller is for nodes that hold nothing, and so is one for a pool at zero.
  const isCold = (image: Image) => stays || (nodes ? !planned.has(image.ref) : !recorded.has(image));
  const cold = plan.images.filter(isCold);
  await layers.load(run, unique([...cold, ...reached.flatMap(({ unlisted }) => unlisted)]), architectures);
  const wanted = unique([...cold, ...reached.flatMap((node) => lackingOn(survey, node))]);
  await layers.inspect(run, wanted, architectures);

  const unsized = wanted.filter(({ ref }) => !architectures.some((name) => layers.of(ref, name)));
  if (unsized[0]) {
    const refs = formatList(unsized.map(({ ref }) => ref));
    run.log.info(
      `Checking only that disks are not nearly full for ${refs}, as the size is unknown: ${layers.whyUnknown(unsized[0])}`,
    );
  }
  return survey;
}

/** A guard knows the room, and only the closer look what a node really needs. */
function withNeeds(outcome: PullOutcome, needs: ReadonlyMap<string, SpaceNeed>): PullOutcome {
  const describe = ([name, need]: [string, SpaceNeed]) => {
    const { size = 0, free = 0, threshold = 0 } = outcome.disks?.get(name) ?? {};
    const why = need.hasUnknown ? 'with a margin for images of unknown size' : 'downloaded and unpacked';
    const room = formatBytes(Math.max(free - threshold, 0));
    return `${name} needs about ${formatBytes(requiredBytes(need, size))}, ${why}, and has ${room} above its eviction threshold`;
  };
  const detail = formatList([...needs].map(describe), 5);
  const problems = outcome.problems.map((one) =>
    one.reason === 'DiskTooSmall'
      ? { ...one, detail, fix: `${one.fix}; or set disk-check to false to pull anyway` }
      : one,
  );
  return { ...outcome, problems };
}

/** A held pod keeps its slot and its part of a quota. Where too few nodes are ready, another's reason may be the one given. */
function mayComeOfHeldPod({ reason = '' }: Problem): boolean {
  return ['DiskTooSmall', 'PriorDiskPressure', 'NodeFull', 'QuotaExceeded'].includes(reason);
}

/** A node that has its images needs no room for them again. It is named only where a guard that asked again would hold it. */
function exemptFinishedNodes(survey: Survey, { nodes, disks }: PullOutcome): void {
  const known = new Map(survey.nodes?.map((node) => [node.info.name, node]));
  for (const { name, state } of nodes) {
    const [node, disk] = [known.get(name), disks?.get(name)];
    if (state !== 'ready' || !disk) continue;
    const need = node && needOf(survey, node);
    const hasRoomTwice = need && !need.hasUnknown && disk.free - 2 * need.bytes >= disk.threshold;
    if (!hasRoomTwice) survey.corrected.set(name, { bytes: 0, hasUnknown: false });
  }
}

/** Makes attempts until no node that was held back turns out to have room. */
async function attemptWithGuards(
  run: Run,
  cluster: ClusterReader,
  { resolver: { layers }, plan, namespace }: PlannedTarget,
  survey: Survey,
  { record, stays = false }: DiskCheckOptions,
  attempt: Attempt,
): Promise<PullOutcome> {
  if (!run.settings['disk-check']) return attempt(undefined, false);
  const namespaces = unique(plan.groups.map(({ identity }) => identity?.namespace ?? namespace));
  const { corrected } = survey;
  for (;;) {
    const guards = memoised((placement: Placement) => guardFor(survey, placement, stays));
    const outcome = await attempt(guards, corrected.size > 0);
    const held = outcome.nodes.filter(({ name }) => outcome.disks?.get(name)?.isHeld);
    if (held.length === 0 || !outcome.problems.every(mayComeOfHeldPod)) return outcome;
    const needs = await lookCloser(run, cluster, survey, { layers, namespaces, record }, held);
    const fitting = [...needs].filter(([name, need]) => {
      const { size = 0, free = 0, threshold = 0 } = outcome.disks?.get(name) ?? {};
      const tried = corrected.get(name);
      const required = requiredBytes(need, size);
      return required <= Math.max(free - threshold, 0) && (!tried || required < requiredBytes(tried, size));
    });
    if (fitting.length === 0) return withNeeds(outcome, needs);
    for (const [name, need] of fitting) corrected.set(name, need);
    exemptFinishedNodes(survey, outcome);
    run.log.phase('Pull');
    run.log.info(`Trying again, as what is there already leaves room on ${formatList(fitting.map(([name]) => name))}`);
  }
}

/** `isRetry` once a guard has been corrected. */
type Attempt = (guardFor: GuardFor | undefined, isRetry: boolean) => Promise<PullOutcome>;

export async function withDiskCheck(
  run: Run,
  cluster: ClusterReader,
  target: PlannedTarget,
  survey: Survey,
  options: DiskCheckOptions,
  attempt: Attempt,
): Promise<PullOutcome> {
  const inDoubt = new Set<string>();
  // A later attempt finds the images there, and shows nothing of what they took.
  const noting: Attempt = async (guards, isRetry) => {
    const start = run.clock.now();
    const outcome = await attempt(guards, isRetry);
    for (const name of nodesInDoubt(growthByNode(survey, outcome, run.clock.now() - start), outcome)) inDoubt.add(name);
    return outcome;
  };
  // Until there is an outcome, only a download of unknown size can have got past the guards.
  let mayHaveHarmed = survey.nodes?.some((node) => node.capacity && needOf(survey, node).hasUnknown) ?? false;
  try {
    let outcome = await attemptWithGuards(run, cluster, target, survey, options, noting);
    mayHaveHarmed = inDoubt.size > 0;
    if (mayHaveHarmed && outcome.problems.length === 0)
      outcome = await checkPressure(run, cluster, outcome, [...inDoubt]);
    const hasFilled = outcome.problems.some(
      ({ cause, reason }) => cause === 'disk-full' && reason !== 'DiskTooSmall' && reason !== 'PriorDiskPressure',
    );
    mayHaveHarmed = hasFilled || (mayHaveHarmed && outcome.problems.length > 0);
    return outcome;
  } finally {
    if (mayHaveHarmed) await options.onHarm?.();
  }
}
