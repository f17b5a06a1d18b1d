// Reads and waits for the answers of a probe's pods.

import type { ClusterReader } from '../cluster/cluster.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { listAndWatch } from '../cluster/watch.ts';
import type { RunContext } from '../context.ts';
import { withCancellation } from '../io/cancellation.ts';
import { MEASURE_CONTAINER } from '../puller/helper-scripts.ts';
import { HELPER_CONTAINER } from '../puller/names.ts';
import { holdOf, nodeOf } from './pods.ts';

/** The disk that holds a node's images, as a probe found it. */
export interface Measurement {
  readonly size: number;
  readonly free: number;
}

export interface ProbeAnswer {
  /** Whether the pod will tell no more. */
  readonly isFinal: boolean;
  /** Whether its kubelet is at work on it, and nothing that admission added holds it up. */
  readonly isUnderWay: boolean;
  readonly measurement: Measurement | undefined;
  /** The names of the containers whose images the node holds. */
  readonly present: readonly string[];
  /** If so, asking for an image would download it. */
  readonly alwaysPulls: boolean;
}

/**
 * How long to go on after the last news, for pods that are not even made, that are held up, and that are under way.
 * The pull will wait for a node that is held up too, and the two waits together stay under a minute.
 */
const PATIENCE_SECONDS = { missing: 5, heldUp: 10, underWay: 20 };
const TICK_SECONDS = 0.05;

function parseMeasurement(message = ''): Measurement | undefined {
  const [, block, blocks, available] = /^(\d+) ([1-9]\d*) (\d+)$/.exec(message.trim())?.map(Number) ?? [];
  return block && blocks && available !== undefined ? { size: block * blocks, free: block * available } : undefined;
}

export function probeAnswerOf(pod: ObjectTypes['pods']): ProbeAnswer {
  const { spec, status } = pod;
  const initStatuses = status?.initContainerStatuses ?? [];
  const { state, lastState } = initStatuses.find(({ name }) => name === MEASURE_CONTAINER) ?? {};
  const ended = state?.terminated ?? lastState?.terminated;
  const reasons = (status?.containerStatuses ?? [])
    .filter(({ name }) => name.startsWith('image-'))
    .map(({ name, state }) => ({ name, reason: state?.waiting?.reason ?? '' }));
  const isStuck =
    status?.phase === 'Failed' ||
    Boolean(status?.conditions?.some(({ reason }) => reason === 'Unschedulable') && !status.nominatedNodeName) ||
    initStatuses.some(
      ({ state, restartCount }) => restartCount > 0 || /Err|BackOff/.test(state?.waiting?.reason ?? ''),
    );
  return {
    isFinal: isStuck || (ended !== undefined && reasons.every(({ reason }) => reason.includes('Err'))),
    isUnderWay: Boolean(status?.startTime) && !holdOf(pod),
    measurement: parseMeasurement(ended?.message),
    present: reasons.filter(({ reason }) => reason === 'CreateContainerConfigError').map(({ name }) => name),
    alwaysPulls:
      spec?.containers.some((one) => one.name === HELPER_CONTAINER && one.imagePullPolicy === 'Always') ?? false,
  };
}

/** By node. A node that cannot answer is left out: the pull itself will meet the cause, and name it. */
export function waitForProbe(
  ctx: RunContext,
  cluster: ClusterReader,
  { namespace, labelSelector, nodeCount }: { namespace: string; labelSelector: string; nodeCount: number },
): Promise<Map<string, ProbeAnswer>> {
  const { clock } = ctx;
  const answers = new Map<string, ProbeAnswer>();
  let newsAt = clock.now();
  const changed = (pod: ObjectTypes['pods']) => {
    const node = nodeOf(pod);
    if (!node || answers.get(node)?.isFinal) return;
    const answer = probeAnswerOf(pod);
    if (!answers.has(node) || answer.isFinal) newsAt = clock.now();
    answers.set(node, answer);
  };
  const isDone = () => {
    const quiet = clock.now() - newsAt;
    const unfinished = [...answers.values()].filter(({ isFinal }) => !isFinal);
    if (unfinished.some(({ isUnderWay }) => isUnderWay)) return quiet >= PATIENCE_SECONDS.underWay;
    if (unfinished.length > 0) return quiet >= PATIENCE_SECONDS.heldUp;
    return answers.size >= nodeCount || quiet >= PATIENCE_SECONDS.missing;
  };
  return withCancellation(ctx.signal, undefined, async (signal) => {
    const handler = { changed, deleted() {} };
    const { ended } = await listAndWatch({ ...ctx, signal }, cluster, 'pods', namespace, { labelSelector }, handler);
    const untilDone = async () => {
      while (!isDone()) await clock.sleep(TICK_SECONDS, signal);
    };
    await Promise.race([ended, untilDone()]);
    return answers;
  });
}
