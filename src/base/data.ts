export type Data = Readonly<Record<string, unknown>>;

export function isMap(value: unknown): value is Data {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function asMap(value: unknown): Data {
  return isMap(value) ? value : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function asTextMap(value: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(asMap(value)).map(([key, item]) => [key, String(item ?? '')]));
}

export function dig(value: unknown, ...path: readonly string[]): unknown {
  let at = value;
  for (const key of path) at = isMap(at) && Object.hasOwn(at, key) ? at[key] : undefined;
  return at;
}

/** Undefined for what is not JSON. The parser's own error quotes its input, which may be a secret. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Maps merge key by key, null deletes a key, and anything else replaces. */
export function merge(base: Data, changes: Data): Data {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) merged.delete(key);
    else merged.set(key, isMap(value) ? merge(asMap(merged.get(key)), value) : value);
  }
  return Object.fromEntries(merged);
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** By code unit, so that no locale can change a checksum. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The items in the order of their JSON, each once. */
export function sortedSet<T>(items: readonly T[]): T[] {
  if (items.length < 2) return [...items];
  const byJson = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byJson].sort(([a], [b]) => compare(a, b)).map(([, item]) => item);
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
