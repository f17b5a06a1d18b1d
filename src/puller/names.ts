// The names and labels of our objects. They are a stored format, and keep their spelling.
import { FIELD_MANAGER, MANAGED_BY_LABEL } from '../cluster/resources.ts';
import { fingerprint } from '../plan/checksum.ts';
import type { Image } from '../plan/plan.ts';

export const ID_LABEL = 'kube-prepull/id';
export const RUN_LABEL = 'kube-prepull/run';
export const PULLER_LABEL = 'kube-prepull/puller';
/** On continuous pullers' pods: changes whenever their template does. */
export const REVISION_LABEL = 'kube-prepull/revision';
/** What continuous pullers have in place of a run id. */
export const CONTINUOUS_RUN = 'continuous';

/** containerd picks the snapshotter of a pull by this, as a kubelet does not tell it the pod's handler. */
export const HANDLER_ANNOTATION = 'io.containerd.cri.runtime-handler';

export const HELPER_CONTAINER = 'helper';
/** No pod has this container. Asking for its memory stops one that only checks its image. */
export const NO_CONTAINER = 'KUBE_PREPULL_ONLY_CHECKS_THIS_IMAGE';
export const WAVE_GATE = 'kube-prepull/wave';

/** All that is needed to find and delete one run's objects. */
export interface RunRef {
  readonly namespace: string;
  readonly id: string;
  readonly run: string;
  /** The owner Job's name, and the start of every other. */
  readonly prefix: string;
  /** How many pull secrets were copied. */
  readonly copies: number;
}

/** Short enough that pod names keep it whole. Ids that had to be cut stay apart by a hash. */
export function namePrefix(id: string, ...parts: readonly string[]): string {
  const short =
    id.length <= 20 && !id.includes('.')
      ? id
      : `${id.slice(0, 13).replaceAll('.', '-')}-${fingerprint(id).slice(0, 6)}`;
  return [FIELD_MANAGER, short, ...parts].join('-');
}

const MAX_LABEL_LENGTH = 63;

/** What a run goes by in namespaces other than its own, where its plain id may be someone else's. */
export function guestId(id: string, home: string): string {
  const whole = `${id}.from.${home}`;
  return whole.length <= MAX_LABEL_LENGTH ? whole : `${id.slice(0, 50)}-${fingerprint(id, home)}`;
}

export function runLabels({ id, run }: Pick<RunRef, 'id' | 'run'>): Record<string, string> {
  return { [MANAGED_BY_LABEL]: FIELD_MANAGER, [ID_LABEL]: id, [RUN_LABEL]: run };
}

export function toLabelSelector(labels: Readonly<Record<string, string>>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

export function secretCopyName(prefix: string, index: number): string {
  return `${prefix}-secret-${index}`;
}

export function containerName(image: Image): string {
  return `image-${image.fingerprint}`;
}
