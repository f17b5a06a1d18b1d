// What pullers need from the cluster, and the pull secrets that are copied for them.

import type { Metadata, ObjectTypes } from '../cluster/resources.ts';
import type { PullSecret } from '../plan/need.ts';
import type { GuardFor } from './disk-guard.ts';
import { secretCopyName } from './names.ts';
import type { Puller } from './pullers.ts';
import type { PodTemplateOptions } from './template.ts';

/** What pullers need around them, looked up before any is made. */
export interface PullerDependencies {
  readonly template: PodTemplateOptions;
  /** The pull secrets to make under the run's own names. */
  readonly secretCopies: readonly PullSecret[];
  readonly secretNamesOf: (puller: Puller) => readonly string[];
  readonly guardFor?: GuardFor | undefined;
}

/** What keeps pullers from evicting or preempting other pods. */
export type Safeguards = Pick<PullerDependencies, 'guardFor'> & Pick<PodTemplateOptions, 'harmlessClass'>;

export function withSafeguards(found: PullerDependencies, { guardFor, harmlessClass }: Safeguards): PullerDependencies {
  return { ...found, guardFor, template: { ...found.template, harmlessClass } };
}

export function secretCopyObjects(
  { secretCopies }: PullerDependencies,
  prefix: string,
  metadata: Metadata,
): ObjectTypes['secrets'][] {
  return secretCopies.map(({ type, data }, index) => ({
    metadata: { ...metadata, name: secretCopyName(prefix, index) },
    type,
    data,
  }));
}
