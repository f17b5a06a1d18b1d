// Tells whether labels meet a label selector, as Kubernetes objects write one.
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { meetsRequirement } from '../plan/match.ts';
import { labelEquals, OPERATORS } from '../plan/placement.ts';
import { asList, asMap, asStringMap } from '../yaml/fields.ts';

export function meetsSelector(selector: unknown, labels: Readonly<Record<string, string>>): boolean {
  const { matchLabels, matchExpressions } = asMap(selector);
  const expressions = asList(matchExpressions).map((written) => {
    const { key, operator: name, values } = asMap(written);
    const operator = OPERATORS.find((one) => one === name);
    if (operator) return { key: String(key), operator, values: asList(values).map(String) };
    throw badInput(`a selector has the operator ${quote(String(name))}`, 'use In, NotIn, Exists or DoesNotExist');
  });
  const equalities = Object.entries(asStringMap(matchLabels)).map(([key, value]) => labelEquals(key, value));
  return [...equalities, ...expressions].every((one) =>
    meetsRequirement(one, Object.hasOwn(labels, one.key) ? labels[one.key] : undefined),
  );
}
