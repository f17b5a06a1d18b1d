// Bounds the report's lists that grow with nodes times images.

interface Listing {
  readonly nodes: readonly { readonly missing: readonly string[]; readonly unknown: readonly string[] }[];
  readonly groups: readonly { readonly nodes: readonly string[] | null }[];
}

/** For all lists of one kind together. It comes to a few megabytes. */
const MAX_LISTED = 50_000;

/** How many items each list may keep. Short ones stay whole, and the long ones share what is left. */
function lengthLimit(lists: readonly (readonly string[] | null)[]): number {
  const lengths = lists.map((list) => list?.length ?? 0).sort((a, b) => a - b);
  let left = MAX_LISTED;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return Math.max(share, 1);
    left -= length;
  }
  return Number.POSITIVE_INFINITY;
}

function cutLists<K extends string, T extends Readonly<Record<K, readonly string[] | null>>>(
  entries: readonly T[],
  keys: readonly K[],
): readonly T[] {
  const limit = lengthLimit(entries.flatMap((entry) => keys.map((key) => entry[key])));
  if (limit === Number.POSITIVE_INFINITY) return entries;
  return entries.map((entry) => {
    const long = keys.flatMap((key) => ((entry[key]?.length ?? 0) > limit ? [{ key, list: entry[key] ?? [] }] : []));
    if (long.length === 0) return entry;
    const kept = Object.fromEntries(long.map(({ key, list }) => [key, list.slice(0, limit)]));
    return { ...entry, ...kept, omitted: Object.fromEntries(long.map(({ key, list }) => [key, list.length - limit])) };
  });
}

/** For the file alone. The log, the summary and the outputs are worked out from the whole lists. */
export function withListsCut<T extends Listing>(report: T): T {
  const nodes = cutLists(report.nodes, ['missing', 'unknown']);
  const groups = cutLists(report.groups, ['nodes']);
  return { ...report, nodes, groups, truncated: nodes !== report.nodes || groups !== report.groups };
}
