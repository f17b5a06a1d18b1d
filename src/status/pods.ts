// Trims a puller's pod to its state, that of each of its images, and what holds it up.
import type { ContainerStatus, ObjectTypes } from '../cluster/resources.ts';
import { formatList, truncate } from '../format.ts';
import type { Image } from '../plan/plan.ts';
import { type DiskReport, diskReportOf } from '../puller/disk-guard.ts';
import { MEASURE_CONTAINER } from '../puller/helper-scripts.ts';
import { containerName, HELPER_CONTAINER, PULLER_LABEL, WAVE_GATE } from '../puller/names.ts';
import type { Puller } from '../puller/pullers.ts';
import { twinOf } from '../puller/twin.ts';
import { type ImageStatus, imageStatusOf } from './presence.ts';
import { DISK_FULL, IMAGE_STORE_ERROR } from './pull-errors.ts';

export type Pullable = Image | 'helper';

/** `gated` is behind a scheduling gate of our own. */
type PodState = 'gated' | 'unscheduled' | 'unschedulable' | 'scheduled' | 'started' | 'evicted' | 'terminating';

/** Something that admission added, and that keeps the pod from pulling. */
interface Hold {
  readonly by: 'gate' | 'running-init' | 'failing-init';
  readonly message: string;
}

export interface Pod {
  readonly name: string;
  readonly node: string;
  readonly puller: Puller;
  readonly state: PodState;
  /** Why it is unschedulable or evicted. */
  readonly message: string;
  readonly images: ReadonlyMap<Pullable, ImageStatus>;
  readonly hold: Hold | undefined;
  readonly disk: DiskReport | undefined;
}

/** A busy runtime's errors in making a container. */
const TRANSIENT_CREATE_ERROR = new RegExp(`${IMAGE_STORE_ERROR.source}|deadline exceeded|timed out|is reserved`, 'i');

function helperStatusOf(status: ContainerStatus | undefined): ImageStatus {
  const { waiting, terminated = status?.lastState?.terminated } = status?.state ?? {};
  // 137 and above is a signal, as when the pod is evicted.
  const isOwnFault = terminated && (terminated.exitCode < 137 || terminated.reason === 'OOMKilled');
  // A hook that refuses the sleeper leaves a message, and the kubelet then kills the helper.
  const crashed =
    terminated && terminated.exitCode !== 0 && (isOwnFault || terminated.message?.startsWith('/bin/sleep '));
  const detail = crashed
    ? (terminated.message ?? `${terminated.reason}, exit code ${terminated.exitCode}`)
    : /^(?:CreateContainer(?:Config)?|PostStartHook)Error$/.test(waiting?.reason ?? '') &&
      !TRANSIENT_CREATE_ERROR.test(waiting?.message ?? '') &&
      // Without the hook's script, which the kubelet quotes in full.
      waiting?.message?.replace(/ \(\[\/bin\/sh -c .*?\]\)/s, '');
  if (!detail) return imageStatusOf(status);
  const cause = DISK_FULL.test(detail) ? 'disk-full' : 'helper-failed';
  return { kind: 'failing', error: { cause, finality: 'certain', detail: truncate(detail, 500) } };
}

function podStateOf(pod: ObjectTypes['pods']): [PodState, string] {
  const { metadata, spec, status } = pod;
  const scheduled = status?.conditions?.find((condition) => condition.type === 'PodScheduled');
  const message = status?.phase === 'Failed' ? (status.message ?? status.reason ?? '') : '';
  if (metadata?.deletionTimestamp) return ['terminating', message];
  if (status?.phase === 'Failed') return [status.containerStatuses?.length ? 'evicted' : 'unschedulable', message];
  if (spec?.schedulingGates?.some(({ name }) => name === WAVE_GATE)) return ['gated', ''];
  if (spec?.nodeName) return [status?.startTime ? 'started' : 'scheduled', ''];
  if (scheduled?.reason !== 'Unschedulable' || status?.nominatedNodeName) return ['unscheduled', ''];
  // The scheduler also counts the other nodes, which a DaemonSet's pod never meant to go to.
  const others =
    /^0\/\d+ nodes are available: |(?:, )?\d+ node\(s\) didn't (?:satisfy plugin|match Pod's node)[^,.]*|\. (?:preemption|no new claims).*/g;
  return ['unschedulable', (scheduled.message ?? '').replace(others, '').replace(/^(?:, )?1 /, '')];
}

/** Before it is scheduled, a DaemonSet's pod names its node in its affinity. */
function nodeOf({ spec }: ObjectTypes['pods']): string | undefined {
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return spec?.nodeName || term?.matchFields?.find((field) => field.key === 'metadata.name')?.values?.[0];
}

function initContainerHold({ name, state, lastState }: ContainerStatus): Hold | undefined {
  const hold = (by: Hold['by'], what: string) => ({
    by,
    message: truncate(`the injected init container ${name} ${what}`, 300),
  });
  const exitCode = (state?.terminated ?? lastState?.terminated)?.exitCode;
  if (exitCode) return hold('failing-init', `crashes with exit code ${exitCode}`);
  if (state?.running) return hold('running-init', 'does not finish');
  const { reason = 'PodInitializing', message = '' } = state?.waiting ?? {};
  // Until then, its own image is being pulled.
  if (reason === 'PodInitializing') return undefined;
  return hold(
    'failing-init',
    `cannot start: ${/Pull/.test(reason) ? 'its image cannot be pulled' : message || reason}`,
  );
}

function holdOf({ spec, status }: ObjectTypes['pods']): Hold | undefined {
  const gates = spec?.schedulingGates?.map(({ name }) => name) ?? [];
  if (gates.length > 0 && !gates.includes(WAVE_GATE)) {
    return { by: 'gate', message: `another controller holds the pod with the scheduling gate ${formatList(gates)}` };
  }
  if (!status?.initContainerStatuses) return undefined;
  const helper = status.containerStatuses?.find(({ name }) => name === HELPER_CONTAINER);
  if (helper && helper.state?.waiting?.reason !== 'PodInitializing') return undefined;
  const isSidecar = (name: string) =>
    spec?.initContainers?.find((one) => one.name === name)?.restartPolicy === 'Always';
  const current = status.initContainerStatuses.find(({ name, state, started }) =>
    isSidecar(name) ? !started : state?.terminated?.exitCode !== 0,
  );
  return current && current.name !== MEASURE_CONTAINER ? initContainerHold(current) : undefined;
}

/** The guard runs the helper's image first, and so is the first to fail with it. One that has measured has not failed. */
function guardFailureOf(pod: ObjectTypes['pods']): ImageStatus | undefined {
  const guard = pod.status?.initContainerStatuses?.find(({ name }) => name === MEASURE_CONTAINER);
  const own = diskReportOf(pod) ? imageStatusOf(guard) : helperStatusOf(guard);
  return own.kind === 'failing' ? own : undefined;
}

/** Containers are known by name, as admission may rewrite their images. */
export function podReader(pullers: readonly Puller[]): (pod: ObjectTypes['pods']) => Pod | undefined {
  const byName = new Map(
    pullers.map((puller) => {
      const byContainer = new Map(puller.images.map((image) => [containerName(image), image]));
      return [puller.name, { puller, byContainer, recent: [] as Pod['images'][] }];
    }),
  );
  return (pod) => {
    const known = byName.get(pod.metadata?.labels?.[PULLER_LABEL] ?? '');
    const node = nodeOf(pod);
    if (!known || !node) return undefined;
    const statuses = new Map(pod.status?.containerStatuses?.map((status) => [status.name, status]));
    const own = new Map<Pullable, ImageStatus>();
    own.set('helper', guardFailureOf(pod) ?? helperStatusOf(statuses.get(HELPER_CONTAINER)));
    for (const { name } of pod.spec?.containers ?? []) {
      const image = known.byContainer.get(name);
      const twin = image?.digest ? statuses.get(containerName(twinOf(image))) : undefined;
      if (image) own.set(image, imageStatusOf(statuses.get(name), image, twin));
    }
    // Most pods have all of their images waiting or all of them pulled, so thousands can share a few maps.
    const isSame = (other: Pod['images']) =>
      other.size === own.size && [...own.keys()].every((key) => other.get(key) === own.get(key));
    const images = known.recent.find(isSame) ?? own;
    if (images === own) known.recent = [own, ...known.recent.slice(0, 3)];
    const [state, message] = podStateOf(pod);
    const name = pod.metadata?.name ?? '';
    return { name, node, puller: known.puller, state, message, images, hold: holdOf(pod), disk: diskReportOf(pod) };
  };
}
