// Asks a registry, with sign-in and retries.
import type { RunContext } from '../context.ts';
import { messageOf } from '../errors.ts';
import { formatDuration } from '../format.ts';
import { withCancellation } from '../io/cancellation.ts';
import { type Reference, repositoryName } from '../plan/reference.ts';
import { authorize } from './authorize.ts';
import type { RegistryCredential } from './credentials.ts';
import { type ByteRange, type RegistryRequest, type RegistryResponse, sendRegistryRequest } from './request.ts';

export class RegistryError extends Error {
  constructor(
    readonly kind: 'image-not-found' | 'image-denied' | 'registry-unavailable',
    message: string,
  ) {
    super(message);
  }
}

export interface RegistryOptions {
  readonly insecure: readonly string[];
  /** How long one question may take, retries included. */
  readonly timeoutSeconds: number;
  /** Whether a connection that fails is tried again. */
  readonly retryConnections: boolean;
  readonly credentials: (ctx: RunContext, reference: Reference) => Promise<readonly RegistryCredential[]>;
}

const ACCEPT = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

/** Any other 4xx is about the one image, as is the 412 with which Harbor blocks a vulnerable one. */
function kindOf(status: number): RegistryError['kind'] {
  if (status === 404) return 'image-not-found';
  return status >= 400 && status < 500 && status !== 408 ? 'image-denied' : 'registry-unavailable';
}

/** The OCI distribution API. A registry that was unavailable once is not asked again. */
export class RegistryClient {
  private readonly unavailable = new Map<string, RegistryError>();
  private readonly authorizations = new Map<string, string>();
  private readonly heardFrom = new Set<string>();

  constructor(private readonly options: RegistryOptions) {}

  /** Whether the registry has given any answer yet, be it only a challenge. */
  hasHeardFrom(registry: string): boolean {
    return this.heardFrom.has(registry);
  }

  /** The answer is 2xx, or says that the method is not served. */
  async request(
    ctx: RunContext,
    method: 'GET' | 'HEAD',
    reference: Reference,
    path: string,
    range?: ByteRange,
  ): Promise<RegistryResponse> {
    const { registry, repository } = reference;
    const known = this.unavailable.get(registry);
    if (known) throw known;
    const scheme = this.options.insecure.includes(registry) ? 'http' : 'https';
    const url = new URL(
      `${scheme}://${registry === 'docker.io' ? 'registry-1.docker.io' : registry}/v2/${repository}/${path}`,
    );
    const { timeoutSeconds: seconds } = this.options;
    const reason = new RegistryError('registry-unavailable', `no answer within ${formatDuration(seconds)}`);
    try {
      const response = await withCancellation(ctx.signal, { seconds, reason }, (signal) =>
        this.authorized({ ...ctx, signal }, { method, url, range, headers: { Accept: ACCEPT } }, reference),
      );
      const { status } = response;
      if (status < 300 || (method === 'HEAD' && [400, 405, 501].includes(status))) return response;
      throw new RegistryError(kindOf(status), `${registry} answered ${status}`);
    } catch (error) {
      // Blobs may come from another host, whose trouble is not the registry's.
      if (error instanceof RegistryError && error.kind === 'registry-unavailable' && !path.startsWith('blobs/'))
        this.unavailable.set(registry, error);
      throw error;
    }
  }

  /** Undefined if the registry gives another part. One that ignores `Range` still gives a blob's start. */
  async readPart(ctx: RunContext, reference: Reference, digest: string, range: ByteRange): Promise<Buffer | undefined> {
    const { status, body } = await this.request(ctx, 'GET', reference, `blobs/${digest}`, range);
    return (status === 206 || range.start === 0) && body.length === range.length ? body : undefined;
  }

  private async authorized(ctx: RunContext, request: RegistryRequest, reference: Reference): Promise<RegistryResponse> {
    const deadline = ctx.clock.now() + this.options.timeoutSeconds;
    const send = (one: RegistryRequest) => this.retrying({ ...ctx, deadline }, one);
    const sendWithRetries = async (one: RegistryRequest) => {
      const response = await send(one);
      this.heardFrom.add(reference.registry);
      if (response.status !== 401 || response.url.origin === one.url.origin) return response;
      // A host that we were redirected to may have a challenge of its own. No login is meant for it.
      const authorization = await authorize(response, reference.repository, undefined, send);
      return authorization ? send({ ...one, url: response.url, authorization }) : response;
    };
    const challenge = await sendWithRetries({
      ...request,
      authorization: this.authorizations.get(repositoryName(reference)),
    });
    if (challenge.status !== 401 || challenge.url.origin !== request.url.origin) return challenge;
    let best = challenge;
    for (const credential of [...(await this.options.credentials(ctx, reference)), undefined]) {
      const authorization = await authorize(challenge, reference.repository, credential, send);
      if (!authorization) continue;
      const response = await sendWithRetries({ ...request, authorization });
      // Some registries hide a private repository from strangers, and the nodes may be none.
      if (response.status === 404 && (credential || this.options.retryConnections)) best = response;
      if ([401, 403, 404].includes(response.status)) continue;
      this.authorizations.set(repositoryName(reference), authorization);
      return response;
    }
    return best;
  }

  private async retrying({ signal, clock, deadline }: RunContext, request: RegistryRequest): Promise<RegistryResponse> {
    for (let backoff = 0.25; ; backoff = Math.min(backoff * 2, 4)) {
      const response = await sendRegistryRequest(request, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        const isPlain = /EPROTO|wrong version number/.test(messageOf(error));
        if (isPlain)
          throw new RegistryError('registry-unavailable', 'it speaks plain HTTP; list it in insecure-registries');
        if (!this.options.retryConnections) throw new RegistryError('registry-unavailable', messageOf(error));
        return messageOf(error);
      });
      const isError = typeof response === 'string';
      if (!isError && response.status !== 429 && (response.status < 500 || response.status === 501)) return response;
      const pause = (!isError && response.retryAfter) || backoff;
      if (clock.now() + pause >= deadline) {
        throw new RegistryError(
          'registry-unavailable',
          isError ? response : `${request.url.host} answered ${response.status}`,
        );
      }
      await clock.sleep(pause, signal);
    }
  }
}
