// Lists the downloads in the sources' namespaces, for the report of mode status.

import type { ClusterReader } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/nodes.ts';
import type { RunContext } from '../context.ts';
import { formatList } from '../format.ts';
import type { Plan } from '../plan/plan.ts';
import { isNew, type PullRecord } from '../record/record.ts';
import type { Download } from '../report/report.ts';
import { readActivity } from './read.ts';
import { containerStarts, downloadsAmong } from './starts.ts';

export interface DownloadOptions {
  readonly plan: Plan;
  readonly namespaces: readonly string[];
  readonly nodes: readonly NodeInfo[];
  readonly record: PullRecord | undefined;
  readonly recordedAt: number;
}

/** The longest come first, after those that have not ended. */
export async function listDownloads(
  ctx: RunContext,
  cluster: ClusterReader,
  { plan, namespaces, nodes, record, recordedAt }: DownloadOptions,
): Promise<Download[] | null> {
  const activity = await readActivity(ctx, cluster, namespaces);
  if (activity.unread.length > 0)
    ctx.log.info(`Downloads in ${formatList(activity.unread)} are unknown, as events may not be listed there`);
  if (activity.unread.length === namespaces.length) return null;
  const joinedAt = new Map(nodes.map(({ name, createdAt }) => [name, createdAt]));
  const planned = new Map(plan.images.map((image) => [image.ref, image]));
  const pulled = (_: string, ref: string) => {
    const image = planned.get(ref);
    return image && !isNew(image, record) ? { at: recordedAt, digest: image.digest } : undefined;
  };
  return downloadsAmong(containerStarts(activity, { now: Date.now(), joinedAt, pulled }))
    .map(({ namespace, pod, node, image, outcome, seconds }) => ({
      namespace,
      pod,
      node,
      image,
      seconds: outcome === 'downloaded' ? Number(seconds.toFixed(3)) : null,
      planned: planned.has(image),
    }))
    .sort((a, b) => (b.seconds ?? Number.MAX_VALUE) - (a.seconds ?? Number.MAX_VALUE));
}
