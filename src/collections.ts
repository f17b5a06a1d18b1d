// Small operations on lists: unique, sorted and grouped.

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** By code unit, so that no locale can change a checksum. */
export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** The items in the order of their JSON, each once. */
export function sortedSet<T>(items: readonly T[]): T[] {
  if (items.length < 2) return [...items];
  const byJson = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byJson].sort(([a], [b]) => compareStrings(a, b)).map(([, item]) => item);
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

export function memoised<K, V>(work: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as V;
  };
}

export function getOrAdd<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

const NONE: readonly never[] = [];

/** For a list that is kept for each of thousands of nodes: a copy with no spare room, or the one empty list. */
export function compact<T>(items: readonly T[] | undefined): readonly T[] {
  return items?.length ? items.slice() : NONE;
}
