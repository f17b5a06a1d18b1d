// Decides when the errors of a node's attempts to pull are to be believed.
import type { Image } from '../plan/plan.ts';
import { digestKey, type Failures, type TaskHistory } from './history.ts';
import type { Pullable } from './pods.ts';
import type { PullError } from './pull-errors.ts';
import { isDenied, type Observed, someOtherPuller, type Task } from './views.ts';

export interface NodeError extends PullError {
  readonly image: Pullable;
}

/** How long an unconfirmed error gets before a new pod tries again. The kubelet's own retry takes up to 15 s. */
const RETRY_SECONDS = 4;
const PERSISTENT = { attempts: 3, seconds: 30 };
/** How long a node's status may take to list an image under a new name. */
const LISTING_SECONDS = 45;

const OTHER_DIGEST = [
  'is not what its registry says that it is',
  'run again if the tag moved meanwhile; else the likely cause is a stale mirror, such as Spegel, that answers for the tag: refresh it, stop it resolving tags, or deploy by digest',
] as const;

const sum = (counts: Iterable<number>) => [...counts].reduce((total, count) => total + count, 0);

function isConfirmed(task: Task, image: Pullable, { error, firstAt, byPod }: Failures, { history, now }: Observed) {
  if (error.finality === 'transient' || error.finality === 'certain') return error.finality === 'certain';
  const someOtherNode = (test: (other: TaskHistory) => boolean) => {
    for (const { tasks } of history.nodes.values()) {
      const other = tasks.get(task.puller.puller);
      if (other && other !== task.past && test(other)) return true;
    }
    return false;
  };
  const attempts = sum([...byPod.values()].map((pod) => Math.max(sum(pod.inEvents.values()), pod.inStatus, 1)));
  if (error.finality === 'if-persistent') {
    const hasIt = ({ unproven }: TaskHistory) =>
      image === 'helper' ? unproven !== task.puller.puller.images : !unproven.includes(image);
    return attempts >= PERSISTENT.attempts && now - firstAt >= PERSISTENT.seconds && !someOtherNode(hasIt);
  }
  if (image !== 'helper') {
    const mayBringIt = (other: TaskHistory, same: Image) => !isDenied(other, same);
    if (error.cause === 'image-denied' && someOtherPuller(task.node.past, task.past, image, mayBringIt)) return false;
    if (error.cause === 'image-not-found' && history.isAbsent.get(image)) return true;
  }
  const agrees = ({ failures }: TaskHistory) => {
    const other = failures?.get(image)?.error;
    return other?.cause === error.cause && other.finality === error.finality;
  };
  return attempts > 1 || someOtherNode(agrees);
}

/** The latest errors of the helper and of the images that the node lacks, final or not. */
export function failuresOf({ past, missing }: Task): [Pullable, Failures][] {
  return past.failures ? [...past.failures].filter(([image]) => image === 'helper' || missing.includes(image)) : [];
}

/** The errors that an attempt repeated or another party agrees with, and the digests that are of another image. */
export function finalErrorsOf(task: Task, observed: Observed): NodeError[] {
  const { history, expectations, now } = observed;
  const errors: NodeError[] = failuresOf(task)
    .filter(([image, failures]) => isConfirmed(task, image, failures, observed))
    .map(([image, { error }]) => ({ ...error, image }));
  for (const [image, { digest, at, differs }] of task.past.digests ?? []) {
    const answer = history.digestMatches.get(digestKey(image, digest));
    // A digest that the registry no longer has may be an older index around the same content. Only the node can tell.
    const hasNodeTold = expectations.arePermanent ? now - at >= LISTING_SECONDS : differs;
    if (answer === undefined || (answer === 'absent' && !hasNodeTold)) continue;
    const detail = `the registry has ${image.digest}, and the node got ${digest}`;
    errors.push({ cause: 'digest-mismatch', finality: 'certain', image, detail, words: OTHER_DIGEST });
  }
  return errors;
}

/** Whether it is an error that only another attempt or party can confirm, and it is time to ask them. */
export function isInDoubt({ error, firstAt }: Failures, now: number): boolean {
  return error.finality === 'if-confirmed' && now - firstAt >= RETRY_SECONDS;
}
