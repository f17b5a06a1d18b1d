// Works out from the status which writes come next.
import { groupBy } from '../collections.ts';
import type { Image } from '../plan/plan.ts';
import type { PullerSpec } from '../puller/pullers.ts';
import { isInDoubt } from '../status/attempts.ts';
import { expectsQuota, hasFreshQuota, isNodeFull, waitsForQuota } from '../status/capacity.ts';
import type { PullStatus } from '../status/compute.ts';
import { counts, type Verdict, worstByNode } from '../status/conditions.ts';
import { digestKey } from '../status/history.ts';
import type { Pod } from '../status/pods.ts';
import type { Observed, PullerView } from '../status/views.ts';
import { pullingNodes, type RolloutPolicy } from './rollout.ts';

export interface ReconcileActions {
  /** The DaemonSets to create or to update. */
  readonly apply: readonly { readonly view: PullerView; readonly spec: PullerSpec }[];
  /** The pods to delete, so that new ones take their place. */
  readonly replace: readonly Pod[];
  /** The pods whose scheduling gate is to be lifted. */
  readonly release: readonly Pod[];
}

/** After a rejection the DaemonSet controller backs off, for longer each time, unless its DaemonSet changes. */
const NUDGE_SECONDS = 2;
/** On one node alone, a hold may be that node's own trouble. */
const HELD_NODES = 2;

/** Whether only the node can tell if the digest that it reported is the resolved image. */
function needsComparing({ past }: Verdict, image: Image, { history }: Observed): boolean {
  const reported = past.digests?.get(image);
  return reported !== undefined && history.digestMatches.get(digestKey(image, reported.digest)) === 'absent';
}

/**
 * Whether a pod can show no more for now, while its node lacks some of its puller's images. The kubelet's back-off
 * after an error or its own rate limit doubles each time, but a new pod starts afresh.
 */
function needsReplacing(verdict: Verdict, pod: Pod, observed: Observed): boolean {
  return verdict.missing.every((image) => {
    const status = pod.images.get(image);
    if (!status) return true;
    if (status.kind === 'pulled') return !status.comparison && needsComparing(verdict, image, observed);
    const failures = verdict.past.failures?.get(image);
    if (failures?.error.cause === 'throttled') return status.kind === 'failing';
    // An error that was repeated and is not final waits for another puller, and a third attempt would tell no more.
    return failures?.byPod.size === 1 && failures.byPod.has(pod.name) && isInDoubt(failures, observed.now);
  });
}

/** Halves a pod that the quota has no room for even with all of our others gone. Its images then take turns. */
function imagesPerPod(view: PullerView, { verdicts }: PullStatus, observed: Observed): number | undefined {
  const { spec, askedAt } = view;
  if (!spec || spec.images.length < 2 || observed.now - askedAt < NUDGE_SECONDS) return spec?.imagesPerPod;
  const isTooLarge = waitsForQuota(view, observed) && !expectsQuota(view, verdicts, observed);
  return isTooLarge ? Math.ceil(spec.images.length / 2) : spec.imagesPerPod;
}

function actionsForPuller(
  view: PullerView,
  members: readonly Verdict[],
  status: PullStatus,
  observed: Observed,
): Omit<ReconcileActions, 'release'> {
  const { puller, spec } = view;
  if (!spec && observed.snapshot.unreadable.has('nodes')) {
    return { apply: [{ view, spec: { images: puller.images, nodes: undefined } }], replace: [] };
  }
  const isQuotaFull = status.pullers.some((other) => other.scope === view.scope && waitsForQuota(other, observed));
  const isUnfit = ({ reason, node }: Verdict) =>
    reason === 'DiskTooSmall'
      ? isQuotaFull || spec?.without?.has(node.name)
      : reason === 'PriorDiskPressure' && node.info !== undefined;
  const cold = members.filter((one) => one.missing.length > 0 && !isUnfit(one));
  const limit = imagesPerPod(view, status, observed);
  // An excused node must not keep the others from their next turn.
  const waited =
    limit && cold.some(({ state }) => state === 'pending') ? cold.filter(({ state }) => state === 'pending') : cold;
  const turn = puller.images.filter((image) => waited.some(({ missing }) => missing.includes(image))).slice(0, limit);

  // A node that is done gives way where another pod of ours needs its slot or its part of a quota.
  const givesWay = ({ node, pod, missing }: Verdict) =>
    limit
      ? !missing.some((image) => turn.includes(image))
      : missing.length === 0 && (spec?.without?.has(node.name) || (pod && (isQuotaFull || isNodeFull(node))));
  const without = new Set(members.filter((one) => isUnfit(one) || givesWay(one)).map(({ node }) => node.name));
  const wanted = cold.filter(({ node }) => !without.has(node.name));
  const replace = wanted.flatMap((one) => {
    const { pod } = one;

    return pod && !observed.expectations.replaced.has(pod.name) && needsReplacing(one, pod, observed) ? [pod] : [];
  });

  const isLeftOut = ({ node }: Verdict) => spec?.nodes?.has(node.name) === false || spec?.without?.has(node.name);
  const isNewTurn =
    limit !== undefined &&
    turn.length > 0 &&
    (limit !== spec?.imagesPerPod || !turn.some((image) => spec.images.includes(image)));
  if (spec ? replace.length > 0 || isNewTurn || wanted.some(isLeftOut) : wanted.length > 0) {
    const compared = turn.filter((image) => cold.some((one) => needsComparing(one, image, observed)));
    const isForAll = spec
      ? !spec.nodes
      : cold.length + without.size === members.length && puller.group.placement.resources.length === 0;
    const nodes = isForAll ? undefined : new Set([...(spec?.nodes ?? []), ...cold.map(({ node }) => node.name)]);
    return {
      apply: [{ view, spec: { ...spec, images: turn, imagesPerPod: limit, nodes, without, compared } }],
      replace,
    };
  }
  const needsNudge =
    waitsForQuota(view, observed) && hasFreshQuota(view, observed) && observed.now - view.askedAt >= NUDGE_SECONDS;
  if (!spec || !(needsNudge || [...without].some((name) => !spec.without?.has(name)))) return { apply: [], replace };
  return { apply: [{ view, spec: { ...spec, without, nudges: (spec.nudges ?? 0) + 1 } }], replace };
}

/** Whether what admission added holds up every pod that was let go. Wave by wave, that would take long to show. */
function isHeldEverywhere({ verdicts }: PullStatus): boolean {
  const tried = worstByNode(verdicts.filter((one) => counts(one) && one.node.past.startedAt !== undefined));
  return tried.length >= HELD_NODES && tried.every(({ state, pod }) => state === 'excused' && pod?.hold);
}

function podsToRelease(status: PullStatus, policies: readonly RolloutPolicy[], observed: Observed): Pod[] {
  const queued = groupBy(
    status.verdicts.filter(({ reason, pod }) => reason === 'Queued' && pod),
    ({ node }) => node,
  );
  // A node that has begun is finished first.
  let admitted = [...queued.keys()].sort((a, b) => Number(b.past.hasRun) - Number(a.past.hasRun));
  if (admitted.length > 0 && !isHeldEverywhere(status)) {
    const pulling = pullingNodes(status, observed);
    for (const admit of policies) admitted = admit(admitted, pulling, status);
  }
  return admitted.flatMap((node) => queued.get(node)?.flatMap(({ pod }) => pod ?? []) ?? []);
}

export function nextActions(
  status: PullStatus,
  policies: readonly RolloutPolicy[],
  observed: Observed,
): ReconcileActions {
  const members = groupBy(status.verdicts.filter(counts), ({ puller }) => puller);
  const parts = status.pullers.map((view) => actionsForPuller(view, members.get(view) ?? [], status, observed));
  const { snapshot, expectations } = observed;
  const stale = worstByNode(status.verdicts.filter(({ node }) => node.past.stalePods)).flatMap(
    ({ node: { name, pods } }) => snapshot.pods.get(name)?.filter((pod) => !pods.includes(pod)) ?? [],
  );
  const replace = [...parts.flatMap((part) => part.replace), ...stale].filter(
    ({ name }) => !expectations.replaced.has(name),
  );
  return {
    apply: parts.flatMap((part) => part.apply),
    replace,
    release: podsToRelease(status, policies, observed).filter((pod) => !replace.includes(pod)),
  };
}
