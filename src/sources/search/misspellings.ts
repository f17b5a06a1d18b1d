// Notices workloads that would be passed over because a kind or a field is misspelt or missing.

import leven from 'leven';
import { memoised } from '../../collections.ts';
import type { UnknownImage } from '../../plan/need.ts';
import { asList, type Fields, isMap } from '../../yaml/fields.ts';
import type { Manifest } from '../extraction.ts';
import { describeObject, NO_KIND } from '../objects.ts';

const WORKLOAD_KINDS = [
  'Pod',
  'PodTemplate',
  'Deployment',
  'DaemonSet',
  'StatefulSet',
  'ReplicaSet',
  'ReplicationController',
  'Job',
  'CronJob',
];

function looksLike(word: string, intended: string): boolean {
  return word !== intended && leven(word.toLowerCase(), intended.toLowerCase(), { maxDistance: 3 }) <= 2;
}

function holdsContainers(value: unknown): boolean {
  return isMap(value) && (Array.isArray(value.containers) || Object.values(value).some(holdsContainers));
}

/** For an object of Kubernetes' own groups that no reader takes. */
export function misspeltKind(object: Manifest): UnknownImage[] {
  const { kind, body } = object;
  if (!object.source.includes('containers') || !holdsContainers(body)) return [];
  const from = `${describeObject(object)} (${object.locate()})`;
  if (kind === NO_KIND) return [{ from, reason: 'has containers but no kind, so it is not read', fix: 'add its kind' }];
  const intended = WORKLOAD_KINDS.find((known) => looksLike(kind, known));
  const fix = intended ? `did you mean ${intended}?` : 'check its kind and its apiVersion';
  return [{ from, reason: `has containers, but Kubernetes has no kind ${kind} in its group, so it is not read`, fix }];
}

function misspeltImage(container: unknown): string | undefined {
  if (!isMap(container) || container.image !== undefined) return undefined;
  return Object.keys(container).find((key) => looksLike(key, 'image'));
}

/** The same few fields are in every pod spec. */
const LISTS = ['containers', 'initContainers'].map((list) => ({
  list,
  isSlip: memoised((key: string) => looksLike(key, list)),
}));

function mistakeIn(spec: Fields): Omit<UnknownImage, 'from'> | undefined {
  for (const { list, isSlip } of LISTS) {
    const typed = Object.keys(spec).find(isSlip);
    if (typed) return { reason: `has the field ${typed}, which is not read`, fix: `did you mean ${list}?` };
    if (isMap(spec[list])) return { reason: `has ${list} that are no list`, fix: 'start each container with a dash' };
    const field = asList(spec[list]).map(misspeltImage).find(Boolean);
    if (field)
      return { reason: `has a container with the field ${field}, which is not read`, fix: 'did you mean image?' };
  }
  return undefined;
}

/** `path` is where the object's kind keeps its pod spec. */
export function misspeltPodSpec(object: Manifest, spec: Fields, path: string): UnknownImage[] {
  const isMisplaced = spec.containers === undefined && holdsContainers(object.body);
  const mistake =
    mistakeIn(spec) ??
    (isMisplaced
      ? {
          reason: `has its containers elsewhere than in ${path}, so they are not read`,
          fix: 'check the field names and the indentation',
        }
      : undefined);
  return mistake ? [{ from: `${describeObject(object)} (${object.locate()})`, ...mistake }] : [];
}
