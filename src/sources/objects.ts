// Turns YAML documents into Kubernetes objects, with lists unwrapped.
import { memoised } from '../collections.ts';
import { badInput, Failure } from '../errors.ts';
import { findPlaceholder } from '../placeholders.ts';
import { parseDocuments, type YamlDocument } from '../yaml/documents.ts';
import { asList, asMap, asString, getPath, isMap } from '../yaml/fields.ts';
import type { Manifest } from './extraction.ts';
import type { GroupKind } from './kinds.ts';

/** Stands in for the kind of what looks like an object, but has none. */
export const NO_KIND = 'Object';

const groupOf = memoised((apiVersion: string) => /^(.*)\//.exec(apiVersion)?.[1] ?? '');

function* unwrap(value: unknown, document: YamlDocument, itemKind?: string): Generator<Manifest> {
  if (Array.isArray(value)) for (const item of value) yield* unwrap(item, document);
  if (!isMap(value)) return;
  const looksLikeObject = isMap(value.spec) && (value.apiVersion ?? value.metadata) !== undefined;
  const kind = asString(value.kind) ?? (itemKind || (looksLikeObject ? NO_KIND : undefined));
  if (!kind) return;
  if (kind.endsWith('List') && Array.isArray(value.items)) {
    // The API server leaves `kind` out of the items of a typed list.
    for (const item of asList(value.items)) yield* unwrap(item, document, kind.slice(0, -4));
    return;
  }
  const { name, generateName, namespace } = asMap(value.metadata);
  yield {
    group: groupOf(asString(value.apiVersion) ?? ''),
    kind,
    name: String(name ?? generateName ?? 'unnamed'),
    namespace: asString(namespace),
    body: value,
    source: document.source,
    locate: document.locate,
  };
}

export function* parseObjects(text: string, name: string, skip?: (document: string) => boolean): Generator<Manifest> {
  for (const document of parseDocuments(text, name, skip)) yield* unwrap(document.value, document);
}

/** Undefined for what is not valid YAML. */
export function tryParseObjects(text: string, skip?: (document: string) => boolean): Manifest[] | undefined {
  try {
    return [...parseObjects(text, 'a file', skip)];
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** A template or a broken file cannot be parsed, but its documents still begin lines with `apiVersion` and `kind`. */
export function kindsInTemplate(text: string): GroupKind[] {
  const indent = /^\s*(?:\[\s*)?\{\s*"/.test(text) ? '[ \\t]*' : '';
  return text.split(/^---/m).flatMap((document) => {
    const field = (name: string) =>
      new RegExp(`^${indent}["']?${name}["']?:[ \\t]*["']?([^\\s"',]*)`, 'm').exec(document)?.[1];
    const [apiVersion, kind] = [field('apiVersion'), field('kind')];
    return apiVersion === undefined || kind === undefined ? [] : [{ group: groupOf(apiVersion), kind }];
  });
}

/** What a file holds, if it may be any tool's. Some of those speak of a `kind`, and have no `apiVersion`. */
export function kindsIn(text: string): GroupKind[] {
  if (!text.includes('apiVersion')) return [];
  const objects = tryParseObjects(text)?.filter(({ body }) => body.apiVersion ?? body.metadata);
  return objects?.map(({ group, kind }) => ({ group, kind })) ?? kindsInTemplate(text);
}

export function titleOf({ kind, name }: Manifest): string {
  return `${kind}/${name}`;
}

/** What `from` calls an object. */
export function describeObject(object: Manifest): string {
  return object.namespace ? `${titleOf(object)} in namespace ${object.namespace}` : titleOf(object);
}

/** The text under one key of a Secret. It is refused while it is still encrypted. */
export function secretText(secret: Manifest, key: string): string | undefined {
  const encoded = asString(getPath(secret.body, 'data', key));
  const text =
    asString(getPath(secret.body, 'stringData', key)) ?? (encoded && Buffer.from(encoded, 'base64').toString());
  // Only ciphertext is looked for: a password may well hold `$` or `{{`.
  const placeholder = `${encoded} ${text}`.includes('ENC[AES') ? findPlaceholder('ENC[') : undefined;
  if (placeholder) throw badInput(`${titleOf(secret)} (${secret.locate()}) holds ${placeholder.name}`, placeholder.fix);
  return text;
}

/** The texts of a ConfigMap or Secret. Null for one that is encrypted whole. */
export function dataOf({ kind, body }: Manifest): Map<string, string | null> {
  const isEncrypted = (text: string) => /^ENC\[AES\S*\]\s*$|^\{\s*"data":\s*"ENC\[AES/.test(text);
  const entries = (field: string, isEncoded: boolean) =>
    Object.entries(asMap(body[field])).map(([key, value]): [string, string | null] => {
      const written = String(value ?? '');
      const text = isEncoded && !isEncrypted(written) ? Buffer.from(written, 'base64').toString() : written;
      return [key, isEncrypted(text) ? null : text];
    });
  return new Map([...entries('data', kind === 'Secret'), ...entries('stringData', false)]);
}
