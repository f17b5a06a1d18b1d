// Flattens, selects and merges the rows of parameters that an ApplicationSet's generators give.

import { type Fields, isMap } from '../../../yaml/fields.ts';
import { whileParsing } from '../../cannot-render.ts';
import { meetsSelector } from '../../label-selector.ts';

export type Row = Fields;

/** Argo CD's `normalize`. */
export function dnsName(text: string): string {
  const name = text.toLowerCase().replace(/[^-a-z0-9.]/gu, '-');
  return name.slice(0, 253).replace(/^[-.]+|[-.]+$/g, '');
}

/** As Go prints what it read from JSON, where every number is a float. */
function printed(value: unknown): string {
  if (value === null) return '<nil>';
  if (typeof value !== 'number' || Math.abs(value) < 1e6) return String(value);
  return value.toExponential().replace(/\+(?=\d$)/, '+0');
}

/** `{a: {b: [1]}}` becomes `{'a.b.0': '1'}`. */
export function flatten(row: Row): Record<string, string> {
  const pairs = (name: string, value: unknown): [string, string][] => {
    if (!isMap(value) && !Array.isArray(value)) return [[name, printed(value)]];
    return Object.entries(value).flatMap(([key, item]) => pairs(`${name}.${key}`, item));
  };
  return Object.fromEntries(Object.entries(row).flatMap(([name, value]) => pairs(name, value)));
}

export function rowSelector(selector: unknown): (row: Row) => boolean {
  return (row) => !isMap(selector) || whileParsing(() => meetsSelector(selector, flatten(row)));
}
