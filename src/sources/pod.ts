import { asList, asMap, asText, type Data, dig, isMap } from '../base/data.ts';
import { badInput, type Failure } from '../base/problem.ts';
import { placeholderIn, quote } from '../base/text.ts';
import { WrittenNumber } from '../base/yaml.ts';
import {
  ANYWHERE,
  bothTerms,
  EFFECTS,
  equals,
  isLabelKey,
  isLabelValue,
  OPERATORS,
  OS_LABEL,
  type Placement,
  type Requirement,
  type Term,
  type Toleration,
} from '../plan/placement.ts';

/** Names the place of a text, for an error. */
export type Where = (text: string) => string;

export interface ImageUse {
  readonly image: string;
  readonly policy: string | undefined;
}

/** What YAML makes of an unquoted `{{ … }}`. */
const TEMPLATE_KEY = '[object Object]';

function scalar(value: unknown): string {
  return isMap(value) && TEMPLATE_KEY in value ? '{{ … }}' : String(value ?? '');
}

export function ambiguousTag(tag: string, where: string): Failure {
  return badInput(`the tag ${tag} at ${where} is read as a number, which can change it`, `quote it: "${tag}"`);
}

/** An image as a text, or as a map of its parts. Undefined where there is none. */
export function imageText(value: unknown, where: Where): string | undefined {
  if (!isMap(value) || TEMPLATE_KEY in value) return scalar(value).trim() || undefined;
  const name = asText(value.repository) ?? asText(value.name);
  if (!name) return undefined;
  if (value.tag instanceof WrittenNumber) throw ambiguousTag(value.tag.text, where(value.tag.text));
  const [registry, tag, digest] = [value.registry, value.tag, value.digest].map((part) => scalar(part).trim());
  return `${registry && `${registry}/`}${name.trim()}${tag && `:${tag}`}${digest && `@${digest}`}`;
}

function allContainers(spec: Data): unknown[] {
  return [...asList(spec.initContainers), ...asList(spec.containers)];
}

/** Every image of a pod spec: containers, init containers and image volumes. */
export function containersOf(spec: Data, where: Where): ImageUse[] {
  const written = [
    ...allContainers(spec).map((container) => [dig(container, 'image'), dig(container, 'imagePullPolicy')]),
    ...asList(spec.volumes).map((volume) => [dig(volume, 'image', 'reference'), dig(volume, 'image', 'pullPolicy')]),
  ];
  return written.flatMap(([value, policy]) => {
    const image = imageText(value, where);
    return image ? [{ image, policy: asText(policy) }] : [];
  });
}

export function secretNames(value: unknown): string[] {
  return [value].flat().flatMap((item) => asText(item) ?? asText(dig(item, 'name')) ?? []);
}

function checked(value: unknown, isValid: (text: string) => boolean, what: string, where: Where): string {
  const text = scalar(value);
  if (isValid(text)) return text;
  const placeholder = placeholderIn(text);
  throw placeholder
    ? badInput(`the ${what} at ${where(text)} holds ${placeholder.name}`, placeholder.fix)
    : badInput(`${quote(text)} at ${where(text)} is not a valid ${what}`, 'correct it; Kubernetes would refuse it too');
}

function readTerms(value: unknown, where: Where): Term[] {
  const requirements = (list: unknown, isValue: (text: string) => boolean): Requirement[] =>
    asList(list).map((item) => {
      const isOperator = (text: string) => OPERATORS.some((operator) => operator === text);
      return {
        key: checked(dig(item, 'key'), isLabelKey, 'label name', where),
        operator: checked(dig(item, 'operator'), isOperator, 'affinity operator', where) as Requirement['operator'],
        values: asList(dig(item, 'values')).map((one) => checked(one, isValue, 'label value', where)),
      };
    });
  return asList(value)
    .map((term) => ({
      matchExpressions: requirements(dig(term, 'matchExpressions'), isLabelValue),
      matchFields: requirements(dig(term, 'matchFields'), isNodeName),
    }))
    .filter((term) => term.matchExpressions.length + term.matchFields.length > 0);
}

function isNodeName(text: string): boolean {
  return /^[a-z0-9.-]{1,253}$/.test(text);
}

export function readTolerations(value: unknown, where: Where): Toleration[] {
  return asList(value).map((item) => {
    const key = checked(dig(item, 'key'), (text) => !text || isLabelKey(text), 'toleration key', where);
    const isEffect = (text: string) => !text || EFFECTS.some((effect) => effect === text);
    return {
      key,
      operator: dig(item, 'operator') === 'Exists' || !key ? 'Exists' : 'Equal',
      value: checked(dig(item, 'value'), isLabelValue, 'toleration value', where),
      effect: checked(dig(item, 'effect'), isEffect, 'toleration effect', where),
    };
  });
}

function isExtendedResource(name: string): boolean {
  return name.includes('/') && !/(?:^|\.)kubernetes\.io\//.test(name);
}

export function placementOf(spec: Data, where: Where): Placement {
  const labels = Object.entries(asMap(spec.nodeSelector)).filter(([, value]) => value !== null);
  if (dig(spec, 'os', 'name') === 'windows') labels.push([OS_LABEL, 'windows']);
  const required = dig(spec, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution');
  const resources = [spec, ...allContainers(spec)]
    .flatMap((holder) => ['limits', 'requests'].flatMap((key) => Object.entries(asMap(dig(holder, 'resources', key)))))
    .filter(([name, amount]) => isExtendedResource(name) && Number.parseFloat(scalar(amount)) > 0)
    .map(([name]) => checked(name, isLabelKey, 'resource name', where));
  if (labels.length + resources.length === 0 && !required && !spec.tolerations && !spec.nodeName) return ANYWHERE;

  const node = spec.nodeName ? [checked(spec.nodeName, isNodeName, 'node name', where)] : [];
  return {
    nodeSelector: Object.fromEntries(
      labels.map(([key, value]) => [
        checked(key, isLabelKey, 'label name', where),
        checked(value, isLabelValue, 'label value', where),
      ]),
    ),
    nodeSelectorTerms: bothTerms(
      readTerms(dig(required, 'nodeSelectorTerms'), where),
      node.map((name) => ({ matchFields: [equals('metadata.name', name)] })),
    ),
    tolerations: [
      ...readTolerations(spec.tolerations, where),
      // Admission adds these for extended resources, and a pod with a node name never meets the scheduler.
      ...[...resources, ...node.map(() => '')].map(
        (key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }) as const,
      ),
    ],
    resources,
  };
}
