// Reads all that tells which images the nodes hold. What it may not read is a warning.
import { waitUntil } from '../../clock.ts';
import { CLUSTER_SCOPE, type ClusterReader } from '../../cluster/cluster.ts';
import { ignoreForbidden, isForbidden } from '../../cluster/errors.ts';
import { FIELD_MANAGER } from '../../cluster/resources.ts';
import type { RunContext } from '../../context.ts';
import { formatCount } from '../../format.ts';
import type { Plan } from '../../plan/plan.ts';
import { guestId } from '../../puller/names.ts';
import type { RecordLocation } from '../../record/location.ts';
import { type RecordLookup, readConfigMap, readRecord } from '../../record/read.ts';
import { isNew } from '../../record/record.ts';
import type { NodeResult } from '../results.ts';
import { type ListedNode, listedNodeReader } from './image-list.ts';
import { judgeNodes, LIST_LAG_SECONDS } from './judge.ts';
import { ALL_PULLERS, type PullerSummary, podTraceReader, timeOf, toPulledEvent, toPullerSummary } from './traces.ts';

/** Each is undefined if it may not be read. */
export interface Warmth {
  readonly lookup: RecordLookup | undefined;
  readonly pullers: readonly PullerSummary[] | undefined;
  readonly listed: readonly ListedNode[] | undefined;
  readonly nodes: readonly NodeResult[];
  /** When the record was written, in milliseconds since 1970. */
  readonly recordedAt: number;
}

const POLL_SECONDS = 4;

function orWarn<T>({ log }: RunContext, reading: Promise<T>, consequence: string): Promise<T | undefined> {
  return reading.catch((error) => {
    if (!isForbidden(error)) throw error;
    log.warn(`${error.message}, so ${consequence}`);
    return undefined;
  });
}

/** The record holds no time, but the API server notes when we last wrote to its ConfigMap. */
async function readDatedRecord(ctx: RunContext, cluster: ClusterReader, location: RecordLocation) {
  const [lookup, configMap] = await Promise.all([
    readRecord(ctx, cluster, location),
    readConfigMap(ctx, cluster, location),
  ]);
  const writes = configMap?.metadata?.managedFields?.filter(({ manager }) => manager === FIELD_MANAGER) ?? [];
  return { lookup, at: Math.max(0, ...writes.map(({ time }) => timeOf(time))) };
}

async function readOnce(
  ctx: RunContext,
  cluster: ClusterReader,
  plan: Plan,
  location: RecordLocation,
  guests: readonly string[],
) {
  // An account that is confined to the run's namespace has no puller in the others.
  const everywhere = async <T>(list: (namespace: string) => Promise<T[]>) => {
    const others = guests.map(async (namespace) => (await list(namespace).catch(ignoreForbidden)) ?? []);
    return (await Promise.all([list(location.namespace), ...others])).flat();
  };
  const ours = { labelSelector: ALL_PULLERS };
  const now = Date.now();
  const listing = cluster.list(ctx, 'nodes', CLUSTER_SCOPE, {}, listedNodeReader(plan));
  const listed = (await orWarn(ctx, listing, 'no node can be called warm'))?.filter(({ isLeaving }) => !isLeaving);
  // After the nodes, so that a pull which their lists have missed has left its trace.
  const [record, pullers, pods, events] = await Promise.all([
    orWarn(ctx, readDatedRecord(ctx, cluster, location), 'the record is not shown'),
    orWarn(
      ctx,
      everywhere((namespace) => cluster.list(ctx, 'daemonsets', namespace, ours, toPullerSummary)),
      'pullers are not shown',
    ),
    orWarn(
      ctx,
      everywhere((namespace) => cluster.list(ctx, 'pods', namespace, ours, podTraceReader(plan))),
      "pullers' pods prove no image",
    ),
    orWarn(
      ctx,
      everywhere((namespace) =>
        cluster.list(ctx, 'events', namespace, { fieldSelector: 'reason=Pulled' }, toPulledEvent),
      ),
      'a recent pull may go unseen',
    ),
  ]);
  const judgement = judgeNodes(plan, {
    nodes: listed ?? [],
    pods: pods?.filter((pod) => pod !== undefined) ?? [],
    events: events?.filter((event) => event !== undefined),
    recorded: new Set(plan.images.filter((image) => !isNew(image, record?.lookup.record))),
    recordedAt: record?.at ?? 0,
    now,
  });
  return { ...judgement, lookup: record?.lookup, recordedAt: record?.at ?? 0, pullers, listed };
}

/**
 * Just after a pull, it waits for the nodes' lists to catch up. While one runs, they never would. `guests` are
 * the other namespaces that may hold pullers.
 */
export async function readWarmth(
  ctx: RunContext,
  cluster: ClusterReader,
  plan: Plan,
  location: RecordLocation,
  guests: readonly string[] = [],
): Promise<Warmth> {
  const look = () => readOnce(ctx, cluster, plan, location, guests);
  const ids = [location.id, guestId(location.id, location.namespace)];
  const { lagging: _, ...warmth } = await waitUntil(ctx, look, {
    isDone({ lagging, pullers }) {
      if (lagging === 0 || pullers?.some(({ kind, id }) => kind === 'pull' && ids.includes(id))) return true;
      const line = `Waiting up to ${LIST_LAG_SECONDS}s for ${formatCount(lagging, 'node')} to list what was just pulled`;
      ctx.log.progress({ groups: [], line });
      return false;
    },
    pause: POLL_SECONDS,
    // Half of the time is kept back, so that the last look ends before the timeout.
    seconds: Math.min(LIST_LAG_SECONDS + POLL_SECONDS, (ctx.deadline - ctx.clock.now()) / 2 - POLL_SECONDS),
  });
  return warmth;
}
