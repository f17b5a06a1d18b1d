// Reads fields of parsed YAML or JSON, whose shape is not known.

export type Fields = Readonly<Record<string, unknown>>;

export function isMap(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function asMap(value: unknown): Fields {
  return isMap(value) ? value : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function asStringMap(value: unknown): Record<string, string> {
  const map = { ...asMap(value) };
  for (const key in map) map[key] = String(map[key] ?? '');
  return map as Record<string, string>;
}

export function getPath(value: unknown, ...path: readonly string[]): unknown {
  let at = value;
  for (const key of path) at = isMap(at) && Object.hasOwn(at, key) ? at[key] : undefined;
  return at;
}

/** Undefined for what is not JSON. The parser's own error quotes its input, which may be a secret. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Maps merge key by key, null deletes a key, and anything else replaces. */
export function deepMerge(base: Fields, changes: Fields): Fields {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) merged.delete(key);
    else merged.set(key, isMap(value) ? deepMerge(asMap(merged.get(key)), value) : value);
  }
  return Object.fromEntries(merged);
}

/** As `deepMerge`, but a null is kept: it may yet delete a subchart's default, or be seen by a template. */
export function mergeMaps(base: Fields, changes: Fields): Fields {
  const merged = Object.entries(changes).map(([key, value]) => {
    const old = getPath(base, key);
    return [key, isMap(old) && isMap(value) ? mergeMaps(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
