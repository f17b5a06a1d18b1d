// Builds the DaemonSets of mode continuous, and reads those that exist.

import type { ObjectTypes } from '../cluster/resources.ts';
import { fingerprint } from '../plan/checksum.ts';
import type { Term } from '../plan/placement.ts';
import type { Image, Plan } from '../plan/plan.ts';
import type { SelectedNeed } from '../plan/select.ts';
import { tryParseJson } from '../yaml/fields.ts';
import type { PullerDependencies } from './dependencies.ts';
import {
  CONTINUOUS_RUN,
  containerName,
  namePrefix,
  PULLER_LABEL,
  REVISION_LABEL,
  RUN_LABEL,
  runLabels,
} from './names.ts';
import { type Puller, splitIntoPullers } from './pullers.ts';
import { podTemplate } from './template.ts';

type DaemonSet = ObjectTypes['daemonsets'];

/** The terms that stand in for a placement's resources. */
export const PIN_ANNOTATION = 'kube-prepull/pin';

/** The start of the run id of a trial: the temporary pullers that show images before continuous ones are changed. */
export const TRIAL_RUN = 'trial';

export interface PinnedPuller {
  readonly puller: Puller;
  readonly pinTerms: readonly Term[];
}

export function continuousLabels(id: string): Record<string, string> {
  return runLabels({ id, run: CONTINUOUS_RUN });
}

export function isContinuous({ metadata }: DaemonSet): boolean {
  return metadata?.labels?.[RUN_LABEL] === CONTINUOUS_RUN;
}

/** A trial that nothing else will delete. */
export function isLeftOver(daemonSet: DaemonSet): boolean {
  return !isContinuous(daemonSet) && !daemonSet.metadata?.ownerReferences?.length;
}

export function pinTermsOf({ metadata }: DaemonSet): Term[] | undefined {
  const terms = tryParseJson(metadata?.annotations?.[PIN_ANNOTATION] ?? '');
  return Array.isArray(terms) ? terms : undefined;
}

export function revisionOf({ spec }: DaemonSet): string | undefined {
  return spec?.template.metadata?.labels?.[REVISION_LABEL];
}

export function holdsImage({ spec }: DaemonSet, image: Image): boolean {
  return spec?.template.spec?.containers.some(({ name }) => name === containerName(image)) ?? false;
}

/**
 * Named by placement, so that a change of images updates a puller in place. Groups that come to the same placement
 * share one numbering. A kubelet pulls a pod's images in turn, so those that most pods start with go first.
 */
export function continuousPullers(
  plan: Plan,
  id: string,
  podsPerNode: number,
  needs: readonly SelectedNeed[],
): Puller[] {
  const pods = new Map<string, number>();
  for (const need of needs) pods.set(need.ref, (pods.get(need.ref) ?? 0) + (need.pods ?? 1));
  const byUse = (a: Image, b: Image) => (pods.get(b.ref) ?? 0) - (pods.get(a.ref) ?? 0);
  const counts = new Map<string, number>();
  return splitIntoPullers(plan, podsPerNode, ({ placement }) => {
    const key = fingerprint({ ...placement, offeredBy: undefined });
    const number = counts.get(key) ?? 0;
    counts.set(key, number + 1);
    return namePrefix(id, key, String(number));
  }).map((puller) => ({ ...puller, images: puller.images.toSorted(byUse) }));
}

/** A new `restartToken` replaces the pods even if nothing else has changed. */
export function continuousDaemonSet(
  id: string,
  { puller, pinTerms }: PinnedPuller,
  { template, secretNamesOf, guardFor }: PullerDependencies,
  restartToken?: string,
): DaemonSet {
  const labels = continuousLabels(id);
  const matchLabels = { ...labels, [PULLER_LABEL]: puller.name };
  const pod = {
    images: puller.images,
    placement: puller.group.placement,
    pinTerms,
    secrets: secretNamesOf(puller),
    identity: puller.group.identity,
    isGated: false,
    guard: guardFor?.(puller.group.placement),
  };
  const revision = fingerprint(podTemplate(template, { ...pod, labels: matchLabels }), restartToken);
  return {
    metadata: { name: puller.name, labels, annotations: { [PIN_ANNOTATION]: JSON.stringify(pinTerms) } },
    spec: {
      selector: { matchLabels },
      revisionHistoryLimit: 1,
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '100%' } },
      template: podTemplate(template, { ...pod, labels: { ...matchLabels, [REVISION_LABEL]: revision } }),
    },
  };
}
