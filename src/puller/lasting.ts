import { mapLimited, scoped } from '../base/async.ts';
import { tryJson, unique } from '../base/data.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unlessForbidden } from '../cluster/errors.ts';
import { MANAGED_BY, MANAGER, type Objects } from '../cluster/kinds.ts';
import { fingerprint } from '../plan/checksum.ts';
import type { Term } from '../plan/placement.ts';
import { deleteAll, sweepPods } from './clean-up.ts';
import { ID_LABEL, LASTING, labelsOf, PULLER_LABEL, prefixFor, REVISION_LABEL, selectorOf } from './names.ts';
import type { Puller } from './pullers.ts';
import { copiesOf, type Surroundings } from './surroundings.ts';
import { podTemplate } from './template.ts';

type DaemonSet = Objects['daemonsets'];

/** The terms that stand in for a placement's resources. */
const PIN = 'kube-prepull/pin';

/** How each lasting puller found its nodes last time. That still holds while its pool is scaled to zero. */
export async function earlierPins(cluster: Cluster, id: string): Promise<Map<string, Term[] | undefined>> {
  const pinOf = ({ metadata }: DaemonSet) =>
    [metadata?.name ?? '', tryJson(metadata?.annotations?.[PIN] ?? '') as Term[] | undefined] as const;
  return new Map(
    await cluster.list('daemonsets', { labelSelector: selectorOf(labelsOf({ id, run: LASTING })) }, pinOf),
  );
}

export function lastingDaemonSet(
  id: string,
  puller: Puller,
  only: readonly Term[],
  { style, secretsOf }: Surroundings,
): DaemonSet {
  const labels = labelsOf({ id, run: LASTING });
  const matchLabels = { ...labels, [PULLER_LABEL]: puller.name };
  const pod = { images: puller.images, placement: puller.group.placement, secrets: secretsOf(puller), isGated: false };
  const revision = fingerprint(podTemplate(style, { ...pod, only, labels: matchLabels }));
  return {
    metadata: { name: puller.name, labels, annotations: { [PIN]: JSON.stringify(only) } },
    spec: {
      selector: { matchLabels },
      revisionHistoryLimit: 1,
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '100%' } },
      template: podTemplate(style, { ...pod, only, labels: { ...matchLabels, [REVISION_LABEL]: revision } }),
    },
  };
}

/** The DaemonSets with these labels, and the pull secrets that were copied for them. */
async function existing(cluster: Cluster, id: string, labelSelector: string) {
  const found = await cluster.list('daemonsets', { labelSelector }, (one) => one);
  const secrets = found.flatMap((one) => one.spec?.template.spec?.imagePullSecrets ?? []).map(({ name = '' }) => name);
  const isCopy = (name: string) => name.startsWith(`${prefixFor(id)}-`) && /-secret-\d+$/.test(name);
  return { names: found.map((one) => one.metadata?.name ?? ''), copies: unique(secrets.filter(isCopy)) };
}

/** Makes the id's lasting pullers these and no others. Applying what is there already changes nothing. */
export async function install(
  cluster: Cluster,
  id: string,
  wanted: readonly DaemonSet[],
  surroundings: Surroundings,
): Promise<void> {
  const labels = labelsOf({ id, run: LASTING });
  const labelSelector = selectorOf(labels);
  const before = await existing(cluster, id, labelSelector);
  const isUsed = ({ metadata }: Objects['secrets']) =>
    wanted.some((one) => one.spec?.template.spec?.imagePullSecrets?.some(({ name }) => name === metadata?.name));
  const copies = copiesOf(surroundings, prefixFor(id, LASTING), { labels }).filter(isUsed);
  try {
    await mapLimited(copies, 8, (copy) => cluster.apply('secrets', copy));
    await mapLimited(wanted, 8, (one) => cluster.apply('daemonsets', one));
  } catch (error) {
    // A copy that no DaemonSet tells of could never be found again.
    const undo = async (signal: AbortSignal) => {
      const own = cluster.withSignal(signal);
      const told = (await existing(own, id, labelSelector)).copies;
      const names = copies.map((copy) => copy.metadata?.name ?? '').filter((name) => !told.includes(name));
      await mapLimited(names, 8, (name) => own.delete('secrets', name));
    };
    if (copies.length > 0) await scoped(undefined, { seconds: 4, reason: new Error('too slow') }, undo).catch(() => {});
    throw error;
  }

  const lacks = (objects: readonly { metadata?: { name?: string } }[]) => (name: string) =>
    !objects.some((one) => one.metadata?.name === name);
  await mapLimited(before.names.filter(lacks(wanted)), 8, (name) => cluster.delete('daemonsets', name));
  await mapLimited(before.copies.filter(lacks(copies)), 8, (name) => cluster.delete('secrets', name));

  // A pod that is backing off would show yesterday's error for minutes after its cause was mended.
  const failing = await cluster.list(
    'pods',
    { labelSelector, fieldSelector: 'status.phase=Pending' },
    ({ metadata, status }) =>
      status?.containerStatuses?.some(
        ({ state }) => state?.waiting?.reason === 'ImagePullBackOff' || state?.waiting?.reason === 'ErrImagePull',
      )
        ? [metadata?.name ?? '']
        : [],
  );
  await mapLimited(failing.flat(), 16, (name) => cluster.delete('pods', name));
}

/** Deletes every puller of an id, lasting or left by a run, and returns how many there were. */
export async function uninstall(cluster: Cluster, id: string): Promise<number> {
  const labelSelector = selectorOf({ [MANAGED_BY]: MANAGER, [ID_LABEL]: id });
  const { names, copies } = await existing(cluster, id, labelSelector);
  // The secrets first, as it is the DaemonSets that tell of them.
  await mapLimited(copies, 8, (name) => cluster.delete('secrets', name));
  await mapLimited(names, 8, (name) => cluster.delete('daemonsets', name));
  await deleteAll(cluster, 'jobs', labelSelector).catch(unlessForbidden);
  if (names.length > 0) await sweepPods(cluster, labelSelector).catch(unlessForbidden);
  return names.length;
}
