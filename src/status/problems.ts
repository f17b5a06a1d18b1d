// Words the problems of nodes and groups.
import { groupBy, unique } from '../collections.ts';
import { imageProblem, type Problem } from '../errors.ts';
import { formatList } from '../format.ts';
import type { SchedulableNode } from '../plan/match.ts';
import { explainMismatch } from '../plan/mismatch.ts';
import { describePlacement } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { failuresOf, finalErrorsOf, type NodeError } from './attempts.ts';
import { RULES, type Verdict } from './conditions.ts';
import type { Observed, PullerView } from './views.ts';

const NO_NODES = {
  cause: 'no-nodes',
  fix: 'make room on them or mend them, raise pod-scheduling-wait, or give the pods a priorityClassName in pod-overrides',
} as const;
const HELPER_FIX = 'set helper-image to a static busybox that the nodes can pull, such as a mirror of busybox:musl';

function namesOf(verdicts: readonly Verdict[]): string[] {
  return unique(verdicts.map(({ node }) => node.name)).sort();
}

export function inScope(problem: Problem, { scope }: PullerView, { scopes }: Observed): Problem {
  const message = `${problem.message} (the puller in namespace ${scope.namespace})`;
  return scopes.length > 1 ? { ...problem, message } : problem;
}

export function noNodesProblem({ placement, images }: Group, nodes: readonly SchedulableNode[]): Problem {
  return {
    cause: 'no-nodes',
    message: `no node matches the placement of ${formatList(images.map(({ ref }) => ref))}: ${describePlacement(placement)}`,
    detail: explainMismatch(placement, nodes),
    fix: 'check the selector and tolerations; for a pool that scales from zero, use mode continuous',
  };
}

/** For nodes that are not ready, of which the run needs more. */
export function unreadyProblem(verdicts: readonly Verdict[], message: string): Problem {
  const { reason = 'NoPod' } =
    verdicts.find(({ reason }) => RULES[reason].blame) ??
    verdicts.find(({ reason }) => reason === 'NodeFull') ??
    verdicts[0] ??
    {};
  const detail = formatList(unique(verdicts.map((one) => one.message)));
  return { message, ...(RULES[reason].blame ?? NO_NODES), reason, nodes: namesOf(verdicts), detail };
}

function errorProblem(
  { cause, image, detail, words, reason }: NodeError,
  nodes: readonly string[],
  helper: string,
): Problem {
  if (cause === 'helper-failed') {
    const message = `the helper ${helper} could not set up the sleeper`;
    return { cause, image: helper, nodes, message, detail, fix: `${HELPER_FIX}; or adjust pod-overrides` };
  }
  const subject = image === 'helper' ? { ref: helper, from: ['helper-image'] } : image;
  const problem = imageProblem(cause === 'throttled' ? 'registry-unavailable' : cause, subject, nodes, detail);
  if (words) return { ...problem, reason, message: `${subject.ref} ${words[0]}`, fix: words[1] };
  return image === 'helper' && cause !== 'disk-full' ? { ...problem, fix: HELPER_FIX } : problem;
}

/** One problem for each image and cause, with all its nodes. */
function errorProblems(
  verdicts: readonly Verdict[],
  errorsOf: (verdict: Verdict) => NodeError[],
  observed: Observed,
): Problem[] {
  const errors = verdicts.flatMap((verdict) => errorsOf(verdict).map((error) => ({ verdict, error })));
  const same = groupBy(errors, ({ error: { cause, image } }) => `${cause} ${image === 'helper' ? image : image.ref}`);
  return [...same.values()].map((own) => {
    const problem = errorProblem(
      own[0].error,
      namesOf(own.map(({ verdict }) => verdict)),
      observed.options.helperImage,
    );
    return inScope(problem, own[0].verdict.puller, observed);
  });
}

export function failureProblems(verdicts: readonly Verdict[], observed: Observed): Problem[] {
  const failed = groupBy(
    verdicts.filter(({ state }) => state === 'failed'),
    ({ reason }) => reason,
  );
  return [...failed].flatMap(([reason, own]) =>
    reason === 'PullFailed'
      ? errorProblems(own, (verdict) => finalErrorsOf(verdict, observed), observed)
      : unreadyProblem(own, own[0].message),
  );
}

/** When the time has run out: the errors that were being waited on, and all that is unfinished. */
export function timeoutProblems(verdicts: readonly Verdict[], timeout: Problem, observed: Observed): Problem[] {
  const pending = verdicts.filter(({ state }) => state === 'pending');
  const errorsOf = (verdict: Verdict) =>
    failuresOf(verdict).flatMap(([image, { error }]) => (error.cause === 'throttled' ? [] : { ...error, image }));
  const refs = unique(pending.flatMap(({ missing }) => missing.map(({ ref }) => ref)));
  const summary = {
    ...timeout,
    message: `${timeout.message}, still waiting for ${refs.length > 0 ? formatList(refs, 10) : 'the DaemonSet controller'}`,
    image: refs.length === 1 ? refs[0] : undefined,
    nodes: namesOf(pending),
    detail: formatList(unique(pending.map(({ message }) => message))) || undefined,
    fix: 'raise timeout, or let slow nodes go with min-ready and straggler-wait',
  };
  return [...errorProblems(pending, errorsOf, observed), summary];
}
