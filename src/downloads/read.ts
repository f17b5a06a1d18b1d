// Reads how the containers of some namespaces came by their images, from the kubelets' events and the pods.

import pMap from 'p-map';
import type { ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, type ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { normaliseReference } from '../plan/reference.ts';
import { PULL_EVENTS, readPullEvent } from '../status/pull-events.ts';

/** Times are in milliseconds since 1970. */
export interface ImageEvent {
  readonly kind: 'pulling' | 'failed' | 'pulled';
  readonly namespace: string;
  readonly pod: string;
  readonly podUid: string;
  readonly container: string;
  readonly node: string;
  readonly image: string;
  readonly at: number;
  /** Of a `pulled` event. It is 0 if the image was there already. */
  readonly seconds: number;
  readonly bytes: number | undefined;
}

export interface PodContainer {
  readonly image: string;
  /** Whether its kubelet asks the registry even for an image that the node holds. */
  readonly alwaysPulls: boolean;
  readonly isBeingCreated: boolean;
  readonly digest: string | undefined;
  readonly runningSince: number | undefined;
}

export interface PodSummary {
  readonly uid: string;
  readonly node: string;
  readonly isOurs: boolean;
  readonly containers: readonly PodContainer[];
}

export interface NamespaceActivity {
  readonly events: readonly ImageEvent[];
  /** Those that still exist, if they may be listed. */
  readonly pods: readonly PodSummary[];
  /** The namespaces whose events may not be listed. */
  readonly unread: readonly string[];
}

const millisecondsOf = (stamp: Date | string) => new Date(stamp).getTime();

function toImageEvent(event: ObjectTypes['events']): ImageEvent | undefined {
  const told = readPullEvent(event);
  if (!told?.ref) return undefined;
  const { namespace = '', name = '', uid = name } = event.involvedObject;
  return {
    kind: told.kind,
    namespace,
    pod: name,
    podUid: uid,
    container: told.container,
    node: event.source?.host || event.reportingInstance || '',
    image: normaliseReference(told.ref),
    // A container that restarts repeats its event, which then has a later `lastTimestamp`.
    at: millisecondsOf(event.firstTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? ''),
    seconds: told.kind === 'pulled' ? told.seconds : 0,
    bytes: told.kind === 'pulled' ? told.bytes : undefined,
  };
}

function toPodSummary({ metadata, spec, status }: ObjectTypes['pods']): PodSummary {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].map((container) => {
    const { state, imageID } = statuses.find(({ name }) => name === container.name) ?? {};
    return {
      image: normaliseReference(container.image ?? ''),
      alwaysPulls: container.imagePullPolicy === 'Always',
      isBeingCreated: !state || ['ContainerCreating', 'PodInitializing'].includes(state.waiting?.reason ?? ''),
      digest: imageID?.split('@')[1],
      runningSince: state?.running?.startedAt && millisecondsOf(state.running.startedAt),
    };
  });
  const isOurs = metadata?.labels?.[MANAGED_BY_LABEL] === FIELD_MANAGER;
  return { uid: metadata?.uid ?? '', node: spec?.nodeName ?? '', isOurs, containers };
}

export async function readActivity(
  ctx: RunContext,
  cluster: ClusterReader,
  namespaces: readonly string[],
): Promise<NamespaceActivity> {
  const readOne = async (namespace: string) => {
    const [events, pods] = await Promise.all([
      cluster.list(ctx, 'events', namespace, { fieldSelector: PULL_EVENTS }, toImageEvent).catch(ignoreForbidden),
      cluster.list(ctx, 'pods', namespace, {}, toPodSummary).catch(ignoreForbidden),
    ]);
    return { namespace, events, pods };
  };
  const found = await pMap(namespaces, readOne, { concurrency: 8 });
  return {
    events: found.flatMap(({ events = [] }) => events.filter((event) => event !== undefined)),
    pods: found.flatMap(({ pods = [] }) => pods),
    unread: found.filter(({ events }) => !events).map(({ namespace }) => namespace),
  };
}
