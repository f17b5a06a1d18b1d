// Reads the images, pull secrets and placement of a pod spec.
import { memoised } from '../collections.ts';
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { ambiguousTag } from '../helm/values.ts';
import { findPlaceholder } from '../placeholders.ts';
import {
  ANYWHERE,
  EFFECTS,
  intersectTerms,
  isLabelKey,
  isLabelValue,
  isObjectName,
  labelEquals,
  OPERATORS,
  OS_LABEL,
  type Placement,
  type Requirement,
  type Term,
  type Toleration,
} from '../plan/placement.ts';
import { WrittenNumber } from '../yaml/documents.ts';
import { asList, asMap, asString, type Fields, getPath, isMap } from '../yaml/fields.ts';

/** Names the place of a text, for an error. */
export type Locator = (text: string) => string;

export interface ContainerImage {
  readonly image: string;
  readonly policy: string | undefined;
}

/** What YAML makes of an unquoted `{{ … }}`. */
const TEMPLATE_KEY = '[object Object]';

function scalar(value: unknown): string {
  return isMap(value) && TEMPLATE_KEY in value ? '{{ … }}' : String(value ?? '');
}

/** V8 keeps a whole document alive for any text that was cut from it, so pods with one image share its first text. */
const sharedText = memoised((text: string) => text);

/** An image as a text, or as a map of its parts. Undefined where there is none. */
export function imageText(value: unknown, locate: Locator): string | undefined {
  if (!isMap(value) || TEMPLATE_KEY in value) return sharedText(scalar(value).trim()) || undefined;
  const name = asString(value.repository) ?? asString(value.name);
  if (!name) return undefined;
  if (value.tag instanceof WrittenNumber) throw ambiguousTag(value.tag.text, locate(value.tag.text));
  const [registry, tag, digest] = [value.registry, value.tag, value.digest].map((part) => scalar(part).trim());
  return `${registry && `${registry}/`}${name.trim()}${tag && `:${tag}`}${digest && `@${digest}`}`;
}

function allContainers(spec: Fields): unknown[] {
  return [...asList(spec.initContainers), ...asList(spec.containers)];
}

/** Every image of a pod spec: containers, init containers and image volumes. */
export function containerImages(spec: Fields, locate: Locator): ContainerImage[] {
  const images: ContainerImage[] = [];
  const add = (holder: unknown, imageKey: string, policyKey: string) => {
    const image = imageText(getPath(holder, imageKey), locate);
    if (image) images.push({ image, policy: asString(getPath(holder, policyKey)) });
  };
  for (const container of allContainers(spec)) add(container, 'image', 'imagePullPolicy');
  for (const volume of asList(spec.volumes)) add(getPath(volume, 'image'), 'reference', 'pullPolicy');
  return images;
}

export function secretNames(value: unknown): string[] {
  if (value === undefined) return [];
  return [value].flat().flatMap((item) => asString(item) ?? asString(getPath(item, 'name')) ?? []);
}

function validated(value: unknown, isValid: (text: string) => boolean, what: string, locate: Locator): string {
  const text = scalar(value);
  if (isValid(text)) return text;
  const placeholder = findPlaceholder(text);
  throw placeholder
    ? badInput(`the ${what} at ${locate(text)} holds ${placeholder.name}`, placeholder.fix)
    : badInput(
        `${quote(text)} at ${locate(text)} is not a valid ${what}`,
        'correct it; Kubernetes would refuse it too',
      );
}

function readTerms(value: unknown, locate: Locator): Term[] {
  const requirements = (list: unknown, isValue: (text: string) => boolean): Requirement[] =>
    asList(list).map((item) => {
      const isOperator = (text: string) => OPERATORS.some((operator) => operator === text);
      return {
        key: validated(getPath(item, 'key'), isLabelKey, 'label name', locate),
        operator: validated(
          getPath(item, 'operator'),
          isOperator,
          'affinity operator',
          locate,
        ) as Requirement['operator'],
        values: asList(getPath(item, 'values')).map((one) => validated(one, isValue, 'label value', locate)),
      };
    });
  return asList(value)
    .map((term) => ({
      matchExpressions: requirements(getPath(term, 'matchExpressions'), isLabelValue),
      matchFields: requirements(getPath(term, 'matchFields'), isObjectName),
    }))
    .filter((term) => term.matchExpressions.length + term.matchFields.length > 0);
}

const TOLERATION_OPERATORS = ['Exists', 'Gt', 'Lt'] as const;

export function readTolerations(value: unknown, locate: Locator): Toleration[] {
  return asList(value).map((item) => {
    const key = validated(getPath(item, 'key'), (text) => !text || isLabelKey(text), 'toleration key', locate);
    const isEffect = (text: string) => !text || EFFECTS.some((effect) => effect === text);
    return {
      key,
      operator: key ? (TOLERATION_OPERATORS.find((one) => one === getPath(item, 'operator')) ?? 'Equal') : 'Exists',
      value: validated(getPath(item, 'value'), isLabelValue, 'toleration value', locate),
      effect: validated(getPath(item, 'effect'), isEffect, 'toleration effect', locate),
    };
  });
}

function isExtendedResource(name: string): boolean {
  return name.includes('/') && !/(?:^|\.)kubernetes\.io\//.test(name);
}

/** The extended resources, such as GPUs, of which the pod or a container asks for more than none. */
function extendedResources(spec: Fields, locate: Locator): string[] {
  const names: string[] = [];
  for (const holder of [spec, ...allContainers(spec)]) {
    for (const key of ['limits', 'requests']) {
      const amounts = asMap(getPath(holder, 'resources', key));
      for (const name in amounts) {
        const isAsked = isExtendedResource(name) && Number.parseFloat(scalar(amounts[name])) > 0;
        if (isAsked) names.push(validated(name, isLabelKey, 'resource name', locate));
      }
    }
  }
  return names;
}

/** Schedulers that share out a device, such as HAMi's, take its memory, cores and priority as resources too. */
const DEVICE_SETTING = /(?:mem|memory|cores?|percentage|priority)$/i;

/** Those that a node lists. It need not list the settings of a device, and HAMi adds the GPU to its settings alone. */
function listedResources(asked: readonly string[]): string[] {
  const all = asked.map((name) => name.replace(/^(nvidia\.com\/gpu)(?:mem|mem-percentage|cores)$/, '$1'));
  const vendorOf = (name: string) => name.split('/')[0];
  const vendors = all.filter((name) => !DEVICE_SETTING.test(name)).map(vendorOf);
  return all.filter((name) => !DEVICE_SETTING.test(name) || !vendors.includes(vendorOf(name)));
}

/** Thousands of pods share a few placements, and every later step works once for each distinct object. */
const knownPlacements = new Map<string, Placement>();

export function placementOf(spec: Fields, locate: Locator): Placement {
  const required = getPath(spec, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const asked = extendedResources(spec, locate);
  const { nodeSelector, os, tolerations, nodeName, runtimeClassName } = spec;
  const key = JSON.stringify([nodeSelector, os, tolerations, nodeName, runtimeClassName, required, asked]);
  const placement = knownPlacements.get(key) ?? readPlacement(spec, required, listedResources(asked), locate);
  knownPlacements.set(key, placement);
  return placement;
}

function readPlacement(spec: Fields, required: unknown, resources: string[], locate: Locator): Placement {
  const labels = Object.entries(asMap(spec.nodeSelector)).filter(([, value]) => value !== null);
  if (getPath(spec, 'os', 'name') === 'windows') labels.push([OS_LABEL, 'windows']);
  const runtimeClass = spec.runtimeClassName
    ? validated(spec.runtimeClassName, isObjectName, 'RuntimeClass name', locate)
    : undefined;
  const isConstrained =
    labels.length + resources.length > 0 || required || spec.tolerations || spec.nodeName || runtimeClass;
  if (!isConstrained) return ANYWHERE;

  const node = spec.nodeName ? [validated(spec.nodeName, isObjectName, 'node name', locate)] : [];
  // Admission adds these for extended resources, and a pod with a node name never meets the scheduler.
  const implied = resources.map((key): Toleration => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
  if (spec.nodeName) implied.push({ key: '', operator: 'Exists', effect: 'NoSchedule' });
  return {
    nodeSelector: Object.fromEntries(
      labels.map(([key, value]) => [
        validated(key, isLabelKey, 'label name', locate),
        validated(value, isLabelValue, 'label value', locate),
      ]),
    ),
    nodeSelectorTerms: intersectTerms(
      readTerms(getPath(required, 'nodeSelectorTerms'), locate),
      node.map((name) => ({ matchFields: [labelEquals('metadata.name', name)] })),
    ),
    tolerations: [...readTolerations(spec.tolerations, locate), ...implied],
    resources,
    ...(runtimeClass ? { runtimeClass } : {}),
  };
}

/** A copy of an object without those fields of a placement that hold a variable. */
export function withoutUnfilledPlacements(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutUnfilledPlacements);
  if (!isMap(value)) return value;
  const kept = Object.entries(value).filter(
    ([key, item]) =>
      !/^(?:nodeSelector|nodeName|affinity|tolerations)$/.test(key) || !JSON.stringify(item)?.includes('$'),
  );
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutUnfilledPlacements(item)]));
}
