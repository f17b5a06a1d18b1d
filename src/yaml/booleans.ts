// Parses YAML as Kustomize, Flux and Argo CD do, for which an unquoted `no` or `on` is a boolean.
import { parseDocuments, unquotedBooleans } from './documents.ts';
import { isMap, tryParseJson } from './fields.ts';

/** The first document, in which a number that would not read back as it was written is a `WrittenNumber`. */
export function parseValues(text: string, name: string): unknown {
  const [document] = parseDocuments(text, name);
  if (!document) return undefined;
  const unquoted = new Set(unquotedBooleans(document.source));
  const convert = (value: unknown, path: string): unknown => {
    if (typeof value === 'string') return unquoted.has(`${path}=${value}`) ? /^(?:y|on)/i.test(value) : value;
    if (Array.isArray(value)) return value.map((item, index) => convert(item, `${path}.${index}`));
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item, `${path}.${key}`)]));
  };
  return convert(document.value, '.0');
}

/** The first document as plain data. */
export function parseAsGo(text: string, name: string): unknown {
  return tryParseJson(JSON.stringify(parseValues(text, name)));
}
