// Asks registries about a plan's images, and decides which of their errors fail the run.
import pMap from 'p-map';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure, imageProblem, type Problem } from '../errors.ts';
import { hasMutableTag, type Image, type Plan } from '../plan/plan.ts';
import type { SelectedNeed } from '../plan/select.ts';
import { RegistryClient, RegistryError, type RegistryOptions } from './client.ts';
import { LayerIndex } from './layers.ts';
import { currentDigest, downloadBytes, type PlatformManifest, platformManifests } from './manifests.ts';

type ImageToResolve = Pick<Image, 'ref' | 'reference' | 'from'>;

export type ResolveDigests = 'auto' | 'true' | 'false';

export interface ResolverOptions {
  readonly resolveDigests: ResolveDigests;
  readonly apiWait: number;
  readonly insecureRegistries: readonly string[];
  readonly credentials: RegistryOptions['credentials'];
}

const AUTO_TIMEOUT_SECONDS = 5;
const CONCURRENCY = 8;
export function shouldResolve(resolveDigests: ResolveDigests, need: SelectedNeed): boolean {
  return resolveDigests === 'auto' ? hasMutableTag(need) : resolveDigests === 'true';
}

/** Asks registries about images, as far as `resolve-digests` says. */
export class Resolver {
  /** The sizes of any image, whether or not its digest is resolved. */
  readonly layers: LayerIndex;
  private readonly client: RegistryClient;
  private readonly resolveDigests: ResolveDigests;
  private readonly platforms = new Map<string, readonly PlatformManifest[]>();
  private readonly warned = new Set<string>();

  constructor({ resolveDigests, apiWait, insecureRegistries, credentials }: ResolverOptions) {
    this.resolveDigests = resolveDigests;
    const isRequired = resolveDigests === 'true';
    this.client = new RegistryClient({
      insecure: insecureRegistries,
      timeoutSeconds: isRequired ? Math.max(apiWait, AUTO_TIMEOUT_SECONDS) : AUTO_TIMEOUT_SECONDS,
      retryConnections: isRequired,
      credentials,
    });
    // A client of its own, so that giving up on sizes early does not count against the registry.
    const impatient = new RegistryClient({
      insecure: insecureRegistries,
      timeoutSeconds: AUTO_TIMEOUT_SECONDS,
      retryConnections: false,
      credentials,
    });
    this.layers = new LayerIndex(resolveDigests === 'false' ? undefined : impatient);
  }

  /** What each tag is now. `unresolved` are those that were asked for in vain. */
  async digests(
    ctx: RunContext,
    needs: readonly SelectedNeed[],
  ): Promise<{ digests: Map<string, string>; unresolved: string[] }> {
    const images = [
      ...groupBy(
        needs.filter((need) => shouldResolve(this.resolveDigests, need) && !need.reference.digest),
        (need) => need.ref,
      ),
    ].map(([ref, own]) => ({
      ref,
      reference: own[0].reference,
      from: unique(own.map((need) => need.from)),
    }));
    const digests = await this.forEachImage(ctx, images, ({ reference }) => currentDigest(ctx, this.client, reference));
    return { digests, unresolved: images.map(({ ref }) => ref).filter((ref) => !digests.has(ref)) };
  }

  /** Whether the registry says that the image does not exist. Any other error is a no. */
  async isAbsent(ctx: RunContext, { reference, digest }: Image): Promise<boolean> {
    if (digest || this.resolveDigests === 'false') return false;
    try {
      await this.client.request(ctx, 'HEAD', reference, `manifests/${reference.digest ?? reference.tag}`);
      return false;
    } catch (error) {
      if (error instanceof RegistryError) return error.kind === 'image-not-found';
      throw error;
    }
  }

  /** The images whose content can be looked at. */
  private inspectable(plan: Plan): Image[] {
    return plan.images.filter((image) => image.digest ?? (this.resolveDigests === 'true' && image.reference.digest));
  }

  /** The platforms of each image whose registry told them. */
  async loadPlatforms(ctx: RunContext, plan: Plan): Promise<ReadonlyMap<string, readonly PlatformManifest[]>> {
    const found = await this.forEachImage(
      ctx,
      this.inspectable(plan),
      ({ reference, digest = reference.digest ?? '' }) => platformManifests(ctx, this.client, reference, digest),
    );
    for (const [ref, platforms] of found) if (platforms) this.platforms.set(ref, platforms);
    return this.platforms;
  }

  /** Download sizes, for an architecture if an image has it. Call `loadPlatforms` first. */
  sizes(ctx: RunContext, plan: Plan, architecture = 'amd64'): Promise<Map<string, number | undefined>> {
    return this.forEachImage(ctx, plan.images, async ({ ref, reference }) => {
      const platforms = this.platforms.get(ref) ?? [];
      const platform = platforms.find((one) => one.architecture === architecture) ?? platforms[0];
      return platform && downloadBytes(ctx, this.client, reference, platform);
    });
  }

  /**
   * The architectures on which another digest is the same image. A node reports its platform's digest, or that of the
   * first index through which it got the same content, which the registry may have pruned since: that is `absent`.
   */
  async matchingArchitectures(
    ctx: RunContext,
    { ref, reference }: Image,
    digest: string,
  ): Promise<readonly string[] | 'absent' | 'unknown'> {
    const own = this.platforms.get(ref);
    try {
      const isOwn = own?.some((platform) => platform.digest === digest);
      const others = isOwn ? [{ digest }] : own && (await platformManifests(ctx, this.client, reference, digest));
      const same = own?.filter((platform) => others?.some((other) => other.digest === platform.digest));
      if (same) return same.map((platform) => platform.architecture);
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      if (error.kind === 'image-not-found') return 'absent';
    }
    ctx.log.warn(
      `a node pulled ${ref} afresh as ${digest}, and the registry did not say whether that is the image that was resolved`,
    );
    return 'unknown';
  }

  /** With `auto`, only an image that does not exist is a failure: the nodes may reach and sign in where we cannot. */
  private async forEachImage<S extends ImageToResolve, T>(
    ctx: RunContext,
    images: readonly S[],
    work: (image: S) => Promise<T>,
  ): Promise<Map<string, T>> {
    const results = new Map<string, T>();
    const problems: Problem[] = [];
    const attempt = async (image: S) => {
      try {
        results.set(image.ref, await work(image));
      } catch (error) {
        if (!(error instanceof RegistryError)) throw error;
        const { registry } = image.reference;
        if (this.resolveDigests === 'true' || error.kind === 'image-not-found') {
          const problem = imageProblem(error.kind, image, [], error.message);
          problems.push({
            ...problem,
            fix: `${problem.fix}; if only the nodes can get it, set resolve-digests to false`,
          });
        } else if (!this.warned.has(registry)) {
          this.warned.add(registry);
          ctx.log.warn(
            `${registry} could not be asked about ${image.ref} (${error.message}), so that is left to the nodes`,
          );
        }
      }
    };
    const byRegistry = groupBy(images, (image) => image.reference.registry);
    await Promise.all([...byRegistry.values()].map((own) => pMap(own, attempt, { concurrency: CONCURRENCY })));
    if (problems.length > 0) throw new Failure(...problems);
    return results;
  }
}
