// Reads digests, platforms and sizes from image manifests.

import { sha256 } from 'js-sha256';
import type { RunContext } from '../context.ts';
import type { Reference } from '../plan/reference.ts';
import { asList, asString, getPath, tryParseJson } from '../yaml/fields.ts';
import type { RegistryClient } from './client.ts';

/** One Linux platform's part of an image. */
export interface PlatformManifest {
  readonly architecture: string;
  readonly digest: string;
}

/** `bytes` is its compressed size. */
export interface Layer {
  readonly digest: string;
  readonly bytes: number;
  readonly mediaType: string;
}

export interface ImageContents {
  /** By architecture. */
  readonly layers: ReadonlyMap<string, readonly Layer[] | undefined>;
  /** The Linux architectures in its index. */
  readonly architectures: readonly string[] | undefined;
  /** Without an index, the digest of the blob that names its platform. */
  readonly config: string | undefined;
}

const DIGEST = /^sha\d+:[0-9a-f]{64,128}$/;

function digestIn(descriptor: unknown): string | undefined {
  return DIGEST.exec(asString(getPath(descriptor, 'digest')) ?? '')?.[0];
}

async function fetchJson(
  ctx: RunContext,
  client: RegistryClient,
  reference: Reference,
  path: string,
): Promise<unknown> {
  return tryParseJson((await client.request(ctx, 'GET', reference, path)).body.toString());
}

/** By HEAD where the registry serves it, since Docker Hub counts only GET against its rate limit. */
export async function currentDigest(ctx: RunContext, client: RegistryClient, reference: Reference): Promise<string> {
  const path = `manifests/${reference.tag}`;
  const { status, headers } = await client.request(ctx, 'HEAD', reference, path);
  const digest = status < 300 ? DIGEST.exec(String(headers['docker-content-digest']))?.[0] : undefined;
  return digest ?? `sha256:${sha256((await client.request(ctx, 'GET', reference, path)).body)}`;
}

/** Undefined for a manifest that names no platform, such as an artifact for an image volume. */
export async function platformManifests(
  ctx: RunContext,
  client: RegistryClient,
  reference: Reference,
  digest: string,
): Promise<PlatformManifest[] | undefined> {
  const manifest = await fetchJson(ctx, client, reference, `manifests/${digest}`);
  const config = digestIn(getPath(manifest, 'config'));
  const entries = config
    ? [{ digest, platform: await fetchJson(ctx, client, reference, `blobs/${config}`) }]
    : asList(getPath(manifest, 'manifests'));
  return linuxPlatforms(entries);
}

function linuxPlatforms(entries: readonly unknown[]): PlatformManifest[] | undefined {
  if (entries.length === 0 || entries.some((entry) => !asString(getPath(entry, 'platform', 'architecture'))))
    return undefined;
  const native = entries.filter((entry) => getPath(entry, 'platform', 'architecture') !== 'wasm');
  const linux = native.flatMap((entry) => {
    const [own, architecture] = [digestIn(entry), String(getPath(entry, 'platform', 'architecture'))];
    return own && getPath(entry, 'platform', 'os') === 'linux' ? [{ architecture, digest: own }] : [];
  });
  // WebAssembly runs on any node that has a runtime for it.
  return linux.length === 0 && native.length < entries.length ? undefined : linux;
}

function layersIn(manifest: unknown): Layer[] | undefined {
  const layers = getPath(manifest, 'layers');
  if (!Array.isArray(layers)) return undefined;
  return layers.flatMap((layer) => {
    const [digest, bytes] = [digestIn(layer), Number(getPath(layer, 'size'))];
    const mediaType = asString(getPath(layer, 'mediaType')) ?? 'gzip';
    return digest && Number.isSafeInteger(bytes) && bytes > 0 ? [{ digest, bytes, mediaType }] : [];
  });
}

/** `version` is a tag or a digest. An image without an index is the same download on every architecture. */
export async function imageContents(
  ctx: RunContext,
  client: RegistryClient,
  reference: Reference,
  version: string,
  architectures: readonly string[],
): Promise<ImageContents> {
  const top = await fetchJson(ctx, client, reference, `manifests/${version}`);
  const platforms = linuxPlatforms(asList(getPath(top, 'manifests')));
  const layersFor = async (architecture: string) => {
    const digest = platforms?.find((platform) => platform.architecture === architecture)?.digest;
    const manifest = digest ? await fetchJson(ctx, client, reference, `manifests/${digest}`) : top;
    return [architecture, layersIn(manifest)] as const;
  };
  return {
    layers: new Map(await Promise.all(architectures.map(layersFor))),
    architectures: platforms?.map(({ architecture }) => architecture),
    config: digestIn(getPath(top, 'config')),
  };
}

/** Undefined for the config of an artifact, which names no platform. */
export async function configArchitectures(
  ctx: RunContext,
  client: RegistryClient,
  reference: Reference,
  digest: string,
): Promise<string[] | undefined> {
  const platform = await fetchJson(ctx, client, reference, `blobs/${digest}`);
  return linuxPlatforms([{ digest, platform }])?.map(({ architecture }) => architecture);
}

/** What a node that holds none of its layers downloads. */
export async function downloadBytes(
  ctx: RunContext,
  client: RegistryClient,
  reference: Reference,
  { digest }: PlatformManifest,
): Promise<number> {
  const layers = layersIn(await fetchJson(ctx, client, reference, `manifests/${digest}`)) ?? [];
  return layers.reduce((sum, { bytes }) => sum + bytes, 0);
}
