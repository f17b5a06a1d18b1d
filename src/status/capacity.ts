// Tells when a run's own pods take the slot on a node, or the part of a quota, that its other pods need.
import type { Pod } from './pods.ts';
import type { NodeView, Observed, PullerView, Task } from './views.ts';

/** How long a pod gets to start, or a finished one to end, before what it holds is no longer counted on. */
const TURNOVER_SECONDS = 45;
/** How long the scheduler or a quota may take to notice that a pod is gone. */
const NOTICE_SECONDS = 12;
/** Without events, pods that are missing for this long may have met a quota. */
const MISSING_SECONDS = 2;

/** The first that matches says why a DaemonSet's pods were refused, how many seconds that gets to pass, and the fix. */
// biome-ignore format: a table
const REJECTIONS = [
  // An earlier puller's pods may still be ending, or the namespace be seconds old.
  ['QuotaExceeded', /exceeded quota/, 6, "raise the ResourceQuota, lower the container's resources in pod-overrides, or use another namespace"],
  ['Refused', /service ?account/i, 6],
  ['Unavailable', /failed calling webhook|has been modified|status unknown|timeout|timed out|unavailable|too many requests/i, 30],
  ['Refused', /must specify|(?:minimum|maximum) \S+ usage|limit to request ratio|must be less than or equal/, 0, 'set container.resources in pod-overrides to what the LimitRange or ResourceQuota demands'],
  ['PodSecurity', /PodSecurity|security context constraint/, 0, "change container.securityContext in pod-overrides, or the chart's prePuller.containerSecurityContext"],
  ['Refused', /forbidden|denied|invalid|doc is missing path/i, 0],
] as const;

/** Only a refusal is final. A control plane in trouble has wordings without end. */
export function classifyRejection(message: string) {
  const other = 'give the pods what the server asks for with pod-overrides, or use another namespace';
  const [reason = 'Unavailable', , seconds = 30, fix = other] = REJECTIONS.find(([, sign]) => sign.test(message)) ?? [];
  return { reason, seconds, fix };
}

/** Whether the pod has nothing left to show. */
export function isDone({ past }: NodeView, pod: Pod): boolean {
  return !past.task(pod.puller).unproven.some((image) => pod.images.has(image));
}

export function isStarting(pod: Pod | undefined): boolean {
  return pod?.state === 'started' && [...pod.images.values()].every(({ kind }) => kind === 'waiting');
}

/** A pod needs a slot from the scheduler, and then an address, which a finished pod keeps. */
export function isNodeFull(node: NodeView): boolean {
  return node.pods.some(
    (pod) => pod.state === 'unschedulable' || (node.past.warning && isStarting(pod) && !isDone(node, pod)),
  );
}

function isAboutToGo(node: NodeView, pod: Pod, { history, now }: Observed): boolean {
  if (pod.state === 'terminating') return node.past.hasRun && now - history.activeAt < TURNOVER_SECONDS;
  return isDone(node, pod) && now - node.past.provenAt < TURNOVER_SECONDS;
}

/** Whether the pod is pulling, or has just finished, and so will give way. */
function willGiveWay(node: NodeView, pod: Pod, observed: Observed): boolean {
  if (pod.state !== 'started' || isDone(node, pod)) return isAboutToGo(node, pod, observed);
  const { warning, provenAt } = node.past;
  return !pod.hold && !pod.disk?.isHeld && !(isStarting(pod) && warning && warning.last > provenAt);
}

/** Whether a pod that the node cannot take now may fit once our others are gone. */
export function expectsSlot({ node }: Task, observed: Observed): boolean {
  if (observed.expectations.arePermanent) return false;
  return observed.now - node.past.freedAt < NOTICE_SECONDS || node.pods.some((pod) => willGiveWay(node, pod, observed));
}

export function hasFreshQuota({ scope }: PullerView, { history, now }: Observed): boolean {
  return now - (history.freedAt.get(scope.namespace) ?? Number.NEGATIVE_INFINITY) < NOTICE_SECONDS;
}

/** Whether some pod of ours has just given its part of the puller's quota back, or will. */
export function expectsQuota(puller: PullerView, tasks: readonly Task[], observed: Observed): boolean {
  const { expectations, now } = observed;
  if (expectations.arePermanent) return false;
  // A busy controller has yet to try again.
  if (puller.spec?.nudges && !puller.isObserved && now - puller.askedAt < TURNOVER_SECONDS) return true;
  const willGiveBack = ({ node, pod, past, puller: own }: Task) => {
    if (own.scope !== puller.scope || node.past.deleted || node.info?.isReady === false) return false;
    if (node.pods.some((one) => one.puller === own.puller && willGiveWay(node, one, observed))) return true;
    if (!pod || (pod.state === 'started' && !pod.hold && !pod.disk?.isHeld)) return false;
    return pod.state === 'gated' || now - past.since < TURNOVER_SECONDS;
  };
  return hasFreshQuota(puller, observed) || tasks.some(willGiveBack);
}

/** Events about one DaemonSet soon run out, so a quota that was met once is taken to be why pods are missing. */
export function waitsForQuota(puller: PullerView, { snapshot, history, now }: Observed): boolean {
  if (!puller.isObserved || puller.hasAllPods) return false;
  const isUntold = snapshot.unreadable.has(puller.scope) && now - puller.askedAt >= MISSING_SECONDS;
  return isUntold || history.metQuota.has(puller.scope.namespace);
}
