// A placement says on which nodes pods can land. This normalises, narrows and describes one.
import { compareStrings, sortedSet, unique } from '../collections.ts';

export const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'] as const;
export const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
export const OS_LABEL = 'kubernetes.io/os';
export const ARCH_LABEL = 'kubernetes.io/arch';

export interface Requirement {
  readonly key: string;
  readonly operator: (typeof OPERATORS)[number];
  readonly values?: string[];
}

export interface Term {
  readonly matchExpressions?: Requirement[];
  readonly matchFields?: Requirement[];
}

export interface Toleration {
  readonly key?: string;
  readonly operator: 'Equal' | 'Exists' | 'Gt' | 'Lt';
  readonly value?: string;
  readonly effect?: string;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

/** Where pods can land. Every placement is for Linux nodes, without saying so. */
export interface Placement {
  readonly nodeSelector: Readonly<Record<string, string>>;
  /** A node must meet one of them, if there are any. */
  readonly nodeSelectorTerms: readonly Term[];
  readonly tolerations: readonly Toleration[];
  /** Extended resources that a node must offer. */
  readonly resources: readonly string[];
  /** For those of `resources` that DRA provides, the nodes that have such devices now. No checksum holds it. */
  readonly offeredBy?: Readonly<Record<string, readonly string[]>> | undefined;
  /** A RuntimeClass whose `scheduling` is yet to be added. No canonical placement has one. */
  readonly runtimeClass?: string | undefined;
}

export const ANYWHERE: Placement = { nodeSelector: {}, nodeSelectorTerms: [], tolerations: [], resources: [] };

export function isLabelValue(text: string): boolean {
  return /^(?:[a-z0-9](?:[\w.-]{0,61}[a-z0-9])?)?$/i.test(text);
}

export function isLabelKey(text: string): boolean {
  const [, name] = /^(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?\/)?([^/]+)$/.exec(text) ?? [];
  return name !== undefined && isLabelValue(name);
}

export function isObjectName(text: string): boolean {
  return /^[a-z0-9][a-z0-9.-]{0,252}$/.test(text);
}

function canonicalTerm(term: Term): Term {
  const canonical = (requirements: readonly Requirement[] = []) =>
    sortedSet(
      requirements.map(({ key, operator, values }) => ({
        key,
        operator,
        ...(values?.length ? { values: unique(values).sort() } : {}),
      })),
    );
  const matchExpressions = canonical(term.matchExpressions);
  const matchFields = canonical(term.matchFields);
  return { ...(matchExpressions.length ? { matchExpressions } : {}), ...(matchFields.length ? { matchFields } : {}) };
}

/** One spelling for each placement. The checksum hashes its JSON, so its keys and their order are a stored format. */
export function canonicalPlacement(placement: Placement): Placement {
  const labels = Object.entries(placement.nodeSelector).filter(([key, value]) => key !== OS_LABEL || value !== 'linux');
  return {
    nodeSelector: Object.fromEntries(labels.sort(([a], [b]) => compareStrings(a, b))),
    nodeSelectorTerms: sortedSet(placement.nodeSelectorTerms.map(canonicalTerm)),
    tolerations: sortedSet(
      placement.tolerations.map(({ key, operator, value, effect }) => ({
        ...(key ? { key } : {}),
        operator,
        ...(value && operator !== 'Exists' ? { value } : {}),
        ...(effect ? { effect } : {}),
      })),
    ),
    resources: unique(placement.resources).sort(),
    ...(Object.keys(placement.offeredBy ?? {}).length > 0 ? { offeredBy: placement.offeredBy } : {}),
  };
}

/** Terms that a node meets when it meets one of `a` and one of `b`. */
export function intersectTerms(a: readonly Term[], b: readonly Term[]): readonly Term[] {
  if (a.length === 0 || b.length === 0) return [...a, ...b];
  return a.flatMap((left) =>
    b.map((right) => ({
      matchExpressions: [...(left.matchExpressions ?? []), ...(right.matchExpressions ?? [])],
      matchFields: [...(left.matchFields ?? []), ...(right.matchFields ?? [])],
    })),
  );
}

export function labelEquals(key: string, value: string): Requirement {
  return { key, operator: 'In', values: [value] };
}

function narrow(placement: Placement, requirements: readonly Requirement[]): Placement {
  const nodeSelector = { ...placement.nodeSelector };
  const matchExpressions = requirements.filter(({ key, operator, values: [value, ...others] = [] }) => {
    if (operator !== 'In' || value === undefined || others.length > 0 || key === OS_LABEL) return true;
    if (!Object.hasOwn(nodeSelector, key)) nodeSelector[key] = value;
    return nodeSelector[key] !== value;
  });
  const terms = matchExpressions.length > 0 ? [{ matchExpressions }] : [];
  return { ...placement, nodeSelector, nodeSelectorTerms: intersectTerms(placement.nodeSelectorTerms, terms) };
}

/** What the options do to every placement: they narrow its nodes, and add to its tolerations. */
export interface PlacementConstraints {
  readonly requirements: readonly Requirement[];
  readonly terms: readonly Term[];
  readonly tolerations: readonly Toleration[];
}

export function constrainPlacement(
  placement: Placement,
  { requirements, terms, tolerations }: PlacementConstraints,
): Placement {
  const narrowed = narrow(placement, requirements);
  const nodeSelectorTerms = intersectTerms(narrowed.nodeSelectorTerms, terms);
  return canonicalPlacement({
    ...narrowed,
    nodeSelectorTerms,
    tolerations: [...placement.tolerations, ...tolerations],
  });
}

function describeRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
  if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}

export function formatSelector(requirements: readonly Requirement[]): string {
  return requirements.map(describeRequirement).join(',');
}

export function describeNodes({ nodeSelector, nodeSelectorTerms, resources }: Placement): string {
  const terms = nodeSelectorTerms.map((term) =>
    formatSelector([...(term.matchExpressions ?? []), ...(term.matchFields ?? [])]),
  );
  const parts = [
    ...Object.entries(nodeSelector).map(([key, value]) => `${key}=${value}`),
    ...(terms.length > 1 ? [`(${terms.join(' or ')})`] : terms),
    ...resources,
  ];
  return parts.length > 0 ? `nodes with ${parts.join(', ')}` : 'all Linux nodes';
}

/** A taint or a toleration, as kubectl writes it. */
export function formatTaint(written: Taint | Toleration): string {
  const { key = '*', value, effect } = written;
  const sign = { Equal: '=', Exists: '=', Gt: '>', Lt: '<' }['operator' in written ? written.operator : 'Equal'];
  return `${key}${value ? `${sign}${value}` : ''}${effect ? `:${effect}` : ''}`;
}

export function describePlacement(placement: Placement): string {
  const tolerated = placement.tolerations.map(formatTaint);
  return `${describeNodes(placement)}${tolerated.length > 0 ? `, tolerating ${tolerated.join(', ')}` : ''}`;
}
