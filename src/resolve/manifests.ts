import { sha256 } from 'js-sha256';
import { asList, asText, dig, tryJson } from '../base/data.ts';
import type { Reference } from '../plan/reference.ts';
import type { Registries } from './registry.ts';

/** One Linux platform's part of an image. */
export interface Variant {
  readonly architecture: string;
  readonly digest: string;
}

const DIGEST = /^sha\d+:[0-9a-f]{64,128}$/;

function digestIn(descriptor: unknown): string | undefined {
  return DIGEST.exec(asText(dig(descriptor, 'digest')) ?? '')?.[0];
}

async function fetchJson(registries: Registries, reference: Reference, path: string): Promise<unknown> {
  return tryJson((await registries.request('GET', reference, path)).body.toString());
}

/** By HEAD where the registry serves it, since Docker Hub counts only GET against its rate limit. */
export async function currentDigest(registries: Registries, reference: Reference): Promise<string> {
  const path = `manifests/${reference.tag}`;
  const { status, headers } = await registries.request('HEAD', reference, path);
  const digest = status < 300 ? DIGEST.exec(String(headers['docker-content-digest']))?.[0] : undefined;
  return digest ?? `sha256:${sha256((await registries.request('GET', reference, path)).body)}`;
}

/** Undefined for a manifest that names no platform, such as an artifact for an image volume. */
export async function variantsOf(
  registries: Registries,
  reference: Reference,
  digest: string,
): Promise<Variant[] | undefined> {
  const manifest = await fetchJson(registries, reference, `manifests/${digest}`);
  const config = digestIn(dig(manifest, 'config'));
  const entries = config
    ? [{ digest, platform: await fetchJson(registries, reference, `blobs/${config}`) }]
    : asList(dig(manifest, 'manifests'));
  if (entries.length === 0 || entries.some((entry) => !asText(dig(entry, 'platform', 'architecture'))))
    return undefined;
  return entries.flatMap((entry) => {
    const [own, architecture] = [digestIn(entry), String(dig(entry, 'platform', 'architecture'))];
    return own && dig(entry, 'platform', 'os') === 'linux' ? [{ architecture, digest: own }] : [];
  });
}

/** What a node that holds none of its layers downloads. */
export async function downloadBytes(
  registries: Registries,
  reference: Reference,
  { digest }: Variant,
): Promise<number> {
  const layers = asList(dig(await fetchJson(registries, reference, `manifests/${digest}`), 'layers'));
  return layers.reduce<number>((sum, layer) => sum + (Number(dig(layer, 'size')) || 0), 0);
}
