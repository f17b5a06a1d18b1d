import { asList, asMap, asText, dig, isMap } from '../base/data.ts';
import { badInput } from '../base/problem.ts';
import { placeholderIn } from '../base/text.ts';
import { type Document, documents } from '../base/yaml.ts';
import type { Manifest, PullSecret } from './found.ts';

function* unwrap(value: unknown, document: Document, listed?: string): Generator<Manifest> {
  if (Array.isArray(value)) for (const item of value) yield* unwrap(item, document);
  const kind = asText(dig(value, 'kind')) ?? listed;
  if (!kind || !isMap(value)) return;
  if (kind.endsWith('List') && Array.isArray(value.items)) {
    // The API server leaves `kind` out of the items of a typed list.
    for (const item of asList(value.items)) yield* unwrap(item, document, kind.slice(0, -4));
    return;
  }
  const { name, generateName, namespace } = asMap(value.metadata);
  yield {
    group: /^(.*)\//.exec(asText(value.apiVersion) ?? '')?.[1] ?? '',
    kind,
    name: String(name ?? generateName ?? 'unnamed'),
    namespace: asText(namespace),
    body: value,
    source: document.source,
    locate: document.locate,
  };
}

/** Kinds that bear on no image. In a rendering, which Helm has checked, they need not even be parsed. */
export const IDLE_KINDS =
  /^kind: (?:Service|Ingress|NetworkPolicy|(?:Cluster)?Role(?:Binding)?|PersistentVolumeClaim|PodDisruptionBudget|CustomResourceDefinition)$/m;

export function* objectsIn(text: string, name: string, passOver?: RegExp): Generator<Manifest> {
  for (const document of documents(text, name, passOver)) yield* unwrap(document.value, document);
}

export function titleOf({ kind, name }: Manifest): string {
  return `${kind}/${name}`;
}

/** The text under one key of a Secret. It is refused while it is still encrypted. */
export function secretText(secret: Manifest, key: string): string | undefined {
  const encoded = asText(dig(secret.body, 'data', key));
  const text = asText(dig(secret.body, 'stringData', key)) ?? (encoded && Buffer.from(encoded, 'base64').toString());
  // Only ciphertext is looked for: a password may well hold `$` or `{{`.
  const placeholder = `${encoded} ${text}`.includes('ENC[AES') ? placeholderIn('ENC[') : undefined;
  if (placeholder) throw badInput(`${titleOf(secret)} (${secret.locate()}) holds ${placeholder.name}`, placeholder.fix);
  return text;
}

export function asPullSecret(secret: Manifest): PullSecret | undefined {
  for (const key of ['.dockerconfigjson', '.dockercfg']) {
    const text = secretText(secret, key);
    if (text === undefined) continue;
    const { name, namespace } = secret;
    return {
      name,
      namespace,
      type: `kubernetes.io/${key.slice(1)}`,
      data: { [key]: Buffer.from(text).toString('base64') },
    };
  }
  return undefined;
}
