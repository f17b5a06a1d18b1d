// The admission step: from the needs of the sources to those of the pods that the cluster would really make.
import type { ClusterReader } from '../cluster/cluster.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { formatCount, formatList, truncate } from '../format.ts';
import type { Need } from '../plan/need.ts';
import { type Filters, type SelectedNeed, selectNeeds } from '../plan/select.ts';
import { type AdmissionChange, applyAnswer } from './changes.ts';
import { placeByDevices } from './devices.ts';
import { dryRunPods } from './dry-run.ts';

export interface AdmissionOptions extends Pick<Filters, 'include' | 'exclude'> {
  /** That of the pods that name none. */
  readonly namespace: string;
}

export interface AdmissionReport {
  readonly changes: readonly AdmissionChange[];
  /** The workloads whose templates are taken as they are. */
  readonly unasked: readonly { readonly from: string; readonly reason: string }[];
}

export interface Admission {
  readonly needs: readonly SelectedNeed[];
  /** Those whose image is still for a webhook to fill in. */
  readonly unnamed: readonly Need[];
  readonly report: AdmissionReport;
}

function unaskedLine(unasked: AdmissionReport['unasked']): string {
  const reasons = [...groupBy(unasked, ({ reason }) => reason)].map(
    ([reason, same]) => `${formatList(unique(same.map(({ from }) => from)), 2)} (${truncate(reason, 200)})`,
  );
  const what = formatCount(unasked.length, 'pod template');
  return `Taking ${what} as written, without a dry run to show what admission adds: ${formatList(reasons, 2)}`;
}

export async function admitNeeds(
  ctx: RunContext,
  cluster: ClusterReader,
  needs: readonly Need[],
  { namespace, include, exclude }: AdmissionOptions,
): Promise<Admission> {
  const byPod = groupBy(needs, ({ pod }) => pod);
  const withPod = new Map([...byPod].flatMap(([pod, own]) => (pod ? [[pod, own] as const] : [])));
  const answers = await dryRunPods(ctx, cluster, withPod, namespace);
  const unasked: { from: string; reason: string }[] = [];
  const pods = [...byPod].map(([pod, own]) => {
    const answer = pod && answers.get(pod);
    if (typeof answer === 'object') return applyAnswer(own, answer.sent, answer.admitted);
    if (answer !== undefined) unasked.push({ from: own[0].from, reason: answer });
    return { own, added: [], change: undefined };
  });
  if (unasked.length > 0) ctx.log.info(unaskedLine(unasked));

  // An image that was included under the name in its source stays so under the name that admission gives it.
  const filters = { include: [], exclude, requirements: [], terms: [], tolerations: [] };
  const added = selectNeeds(
    pods.flatMap((pod) => pod.added),
    { ...filters, include },
  );
  const admitted = [...pods.flatMap((pod) => pod.own), ...added.needs];
  const placed = await placeByDevices(ctx, cluster, admitted, namespace);
  const selection = selectNeeds(placed, filters);
  const byDevices = groupBy(
    placed.filter((need, index) => need !== admitted[index]),
    ({ pod }) => pod,
  );
  const changes = [
    ...pods.flatMap(({ change }) => change ?? []),
    ...[...byDevices.values()].map(([{ from, placement }]) => {
      return { from, added: [], rewritten: [], placement, pullSecrets: [], runtimeClass: null };
    }),
  ];
  return { needs: selection.needs, unnamed: selection.unnamed, report: { changes, unasked } };
}
