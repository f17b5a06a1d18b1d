// Learns the layers, sizes and platforms of images, as far as registries tell them quickly. It never fails a run.
import pMap from 'p-map';
import { groupBy } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { withCancellation } from '../io/cancellation.ts';
import type { Image } from '../plan/plan.ts';
import type { Reference } from '../plan/reference.ts';
import { type RegistryClient, RegistryError } from './client.ts';
import { configArchitectures, type ImageContents, imageContents, type Layer } from './manifests.ts';
import { USUAL_RATIO, unpackedBytes } from './unpacked.ts';

export type SizedImage = Pick<Image, 'ref' | 'reference' | 'digest'>;

/** A registry that only the nodes can reach must not hold up a pull, and a slow one not for long. */
const FIRST_ANSWER_SECONDS = 1.5;
const ALL_ANSWERS_SECONDS = 10;
/** Blobs often come from another host, which the runner may not reach. */
const BLOB_SECONDS = 3;
const CONCURRENCY = 8;
/** The largest layers are measured. One below the least size unpacks to 4 MB at the very most. */
const MAX_MEASURED_LAYERS = 100;
const MIN_MEASURED_BYTES = 4096;

export function distinctLayers(layers: readonly Layer[]): Layer[] {
  return [...new Map(layers.map((layer) => [layer.digest, layer])).values()];
}

/** Short enough for a record to hold many. */
export function layerKey({ digest }: Layer): string {
  return digest.replace(/^\w+:/, '').slice(0, 12);
}

export function totalBytes(layers: readonly Layer[]): number {
  return distinctLayers(layers).reduce((sum, { bytes }) => sum + bytes, 0);
}

function ignoreRegistryError(error: unknown): undefined {
  if (!(error instanceof RegistryError)) throw error;
  return undefined;
}

/** Credentials that may not be read are worth no warning here: a pull does not need us to have them. */
function quietly(ctx: RunContext): RunContext {
  return { ...ctx, log: { ...ctx.log, warn() {} } };
}

/** Call `load` or `inspect`, and then read. Nothing is asked twice, and without a client nothing is asked. */
export class LayerIndex {
  private readonly contents = new Map<string, ImageContents>();
  private readonly errors = new Map<string, RegistryError>();
  private readonly unavailable = new Map<string, string>();
  /** These two go by a blob's digest. */
  private readonly unpacked = new Map<string, number>();
  private readonly configs = new Map<string, readonly string[] | undefined>();
  private readonly askedBlobs = new Set<string>();

  constructor(private readonly client: RegistryClient | undefined) {}

  /** Reads the manifests. */
  async load(ctx: RunContext, images: readonly SizedImage[], architectures: readonly string[]): Promise<void> {
    const isLoaded = ({ ref }: SizedImage) =>
      this.errors.has(ref) || architectures.every((name) => this.contents.get(ref)?.layers.has(name));
    const wanted = images.filter((image) => !isLoaded(image));
    const byRegistry = groupBy(wanted, ({ reference }) => reference.registry);
    await Promise.all([...byRegistry].map(([name, own]) => this.loadFrom(quietly(ctx), name, own, architectures)));
  }

  /** Reads the manifests, and then what only blobs tell: unpacked sizes, and the platform of an image without an index. */
  async inspect(ctx: RunContext, images: readonly SizedImage[], architectures: readonly string[]): Promise<void> {
    await this.load(ctx, images, architectures);
    const { client } = this;
    if (!client) return;
    const isNew = (digest: string) => !this.askedBlobs.has(digest) && Boolean(this.askedBlobs.add(digest));
    const configs = images.flatMap(({ ref, reference }) => {
      const digest = this.contents.get(ref)?.config;
      return digest && isNew(digest) ? [{ reference, digest }] : [];
    });
    const layers = images
      .flatMap(({ ref, reference }) =>
        architectures.flatMap((name) => this.of(ref, name) ?? []).map((layer) => ({ reference, layer })),
      )
      .filter(({ layer }) => layer.bytes >= MIN_MEASURED_BYTES && isNew(layer.digest))
      .sort((a, b) => b.layer.bytes - a.layer.bytes)
      .slice(0, MAX_MEASURED_LAYERS);
    const reason = new RegistryError('registry-unavailable', 'no answer in time');
    await withCancellation(ctx.signal, { seconds: BLOB_SECONDS, reason }, (signal) => {
      const own = { ...quietly(ctx), signal };
      const readConfig = async ({ reference, digest }: { reference: Reference; digest: string }) =>
        this.configs.set(digest, await configArchitectures(own, client, reference, digest).catch(ignoreRegistryError));
      const measure = async ({ reference, layer }: { reference: Reference; layer: Layer }) => {
        const read = (start: number, length: number) =>
          client.readPart(own, reference, layer.digest, { start, length }).catch(ignoreRegistryError);
        this.unpacked.set(layer.digest, await unpackedBytes(layer, read));
      };
      const how = { concurrency: CONCURRENCY * 2, signal };
      return Promise.all([pMap(configs, readConfig, how), pMap(layers, measure, how)]);
    }).catch(ignoreRegistryError);
  }

  of(ref: string, architecture: string): readonly Layer[] | undefined {
    return this.contents.get(ref)?.layers.get(architecture);
  }

  /** The layers of an image on every architecture that has been loaded. */
  all(ref: string): Layer[] {
    return distinctLayers([...(this.contents.get(ref)?.layers.values() ?? [])].flatMap((own) => own ?? []));
  }

  /** What a node that holds none of an image's layers downloads. */
  bytes(ref: string, architecture: string): number | undefined {
    const layers = this.of(ref, architecture);
    return layers && totalBytes(layers);
  }

  /** A guess, for a layer that was not measured. */
  unpackedBytes({ digest, bytes }: Layer): number {
    return this.unpacked.get(digest) ?? bytes * USUAL_RATIO;
  }

  /** The Linux architectures that an image is built for. Undefined if that is not known, or it names no platform. */
  architectures(ref: string): readonly string[] | undefined {
    const { architectures, config = '' } = this.contents.get(ref) ?? {};
    return architectures ?? this.configs.get(config);
  }

  /** The registry's words, if it said that the image does not exist. */
  whyMissing(ref: string): string | undefined {
    const error = this.errors.get(ref);
    return error?.kind === 'image-not-found' ? error.message : undefined;
  }

  /** The download of each image that has been loaded, on the architecture where it is largest. */
  knownSizes(): Map<string, number> {
    const sizes = [...this.contents].flatMap(([ref, { layers }]) => {
      const known = [...layers.values()].flatMap((own) => (own ? [totalBytes(own)] : []));
      return known.length > 0 ? [[ref, Math.max(...known)] as const] : [];
    });
    return new Map(sizes);
  }

  whyUnknown({ ref, reference }: SizedImage): string {
    if (!this.client) return 'resolve-digests is false';
    return this.errors.get(ref)?.message ?? this.unavailable.get(reference.registry) ?? 'its manifest gives none';
  }

  private async loadFrom(
    ctx: RunContext,
    registry: string,
    images: readonly SizedImage[],
    architectures: readonly string[],
  ): Promise<void> {
    const { client } = this;
    if (!client || this.unavailable.has(registry)) return;
    const loadOne = async (signal: AbortSignal, { ref, reference, digest }: SizedImage) => {
      const version = digest ?? reference.digest ?? reference.tag ?? '';
      try {
        const found = await imageContents({ ...ctx, signal }, client, reference, version, architectures);
        const layers = new Map([...(this.contents.get(ref)?.layers ?? []), ...found.layers]);
        this.contents.set(ref, { ...found, layers });
      } catch (error) {
        if (!(error instanceof RegistryError) || error.kind === 'registry-unavailable') throw error;
        this.errors.set(ref, error);
      }
    };
    const reason = new RegistryError('registry-unavailable', `${registry} did not answer in time`);
    try {
      await withCancellation(ctx.signal, { seconds: ALL_ANSWERS_SECONDS, reason }, async (signal) => {
        const all = pMap(images, (image) => loadOne(signal, image), { concurrency: CONCURRENCY, signal });
        await Promise.race([all, ctx.clock.sleep(FIRST_ANSWER_SECONDS, signal)]);
        if (!client.hasHeardFrom(registry)) throw reason;
        await all;
      });
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      this.unavailable.set(registry, error.message);
    }
  }
}
