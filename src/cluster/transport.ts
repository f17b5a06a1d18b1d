// Sends requests to the API server, with retries.

import type { IncomingMessage } from 'node:http';
import { createSecureContext } from 'node:tls';
import type { RunContext } from '../context.ts';
import { Failure, messageOf } from '../errors.ts';
import { formatDuration } from '../format.ts';
import { IdleTimeoutError, readBody, retryAfterSeconds, sendRequest } from '../io/http.ts';
import { nextProcessStart } from '../io/process.ts';
import { VERSION } from '../version.ts';
import type { Credentials } from './credentials.ts';
import { type RequestAttributes, serverMessage, toApiError } from './errors.ts';

export interface ApiRequest extends RequestAttributes {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
}

const INITIAL_IDLE_SECONDS = 10;
const MIN_IDLE_SECONDS = 3;
const STARTING_SECONDS = 15;
/** A role that every cluster has. */
const ROLES_NOT_LOADED = /system:(?:discovery|basic-user)\\?" not found/;
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_OSSL|ERR_SSL_(?!.*EOF)|ERR_INVALID_CHAR/;

/** Sends requests, and rides out an API server that is away for up to `apiWait` seconds. */
export class Transport {
  private mayBeStartingUntil = 0;
  private quietUntil = 0;

  constructor(
    private readonly credentials: Credentials,
    private readonly apiWait: number,
  ) {}

  /**
   * Does the slow parts of a first request while Helm is busy: signing in, and Node's loading of its certificates.
   * Whatever fails here fails again, and is told, in that request.
   */
  warmUp({ signal }: RunContext): void {
    const warm = async () => {
      await nextProcessStart();
      signal.throwIfAborted();
      await this.credentials.session(signal);
      createSecureContext();
    };
    warm().catch(() => {});
  }

  /** Notes that the server may have restarted. Until it has loaded its roles, it refuses everyone. */
  notePossibleRestart({ clock }: RunContext): void {
    this.mayBeStartingUntil = clock.now() + STARTING_SECONDS;
  }

  /** `read` is inside the retry, so that a body that is cut off is asked for again. */
  async request<T>(ctx: RunContext, request: ApiRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { signal, log, clock } = ctx;
    const { server } = this.credentials;
    let retryUntil: number | undefined;
    let idleSeconds = INITIAL_IDLE_SECONDS;
    let mayRefresh = true;
    for (let attempt = 0; ; attempt++) {
      const session = await this.credentials.session(signal);
      retryUntil ??= clock.now() + this.apiWait;
      let lastError: string;
      let pause = Math.min(0.1 * 2 ** attempt, 2);
      try {
        const response = await sendRequest(urlOf(server, request), {
          ...session.options,
          method: request.method,
          headers: { ...headersOf(request), ...session.options.headers },
          body: request.body === undefined ? undefined : JSON.stringify(request.body),
          idleSeconds: Math.max(Math.min(idleSeconds, retryUntil - clock.now()), MIN_IDLE_SECONDS),
          signal,
        });
        const status = response.statusCode ?? 0;
        if (status < 300) return await read(response);
        const body = (await readBody(response)).toString();
        if (status === 401 && mayRefresh && this.credentials.discard(session)) {
          mayRefresh = false;
          continue;
        }
        if (ROLES_NOT_LOADED.test(body)) this.notePossibleRestart(ctx);
        const apiError = toApiError(status, body, request);
        const mayBeStarting =
          (apiError.isForbidden || status === 401) && clock.now() < Math.min(this.mayBeStartingUntil, retryUntil);
        // A dry run only asks, and is not worth the wait for a webhook that is down or broken.
        if (request.query?.dryRun && status === 500 && body.includes('webhook')) throw apiError;
        if (status !== 429 && status !== 408 && status < 500 && !mayBeStarting) throw apiError;
        if (status >= 500) this.notePossibleRestart(ctx);
        lastError = `${status} ${serverMessage(body)}`;
        pause = retryAfterSeconds(response) ?? pause;
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof Failure) throw error;
        lastError = messageOf(error);
        if (UNTRUSTED.test(String((error as NodeJS.ErrnoException).code))) {
          throw unreachable(server, 'cannot be trusted', lastError, "check the kubeconfig's certificates and token");
        }
        this.notePossibleRestart(ctx);
        // An admission webhook may be slow, and a request that we drop is cancelled.
        if (error instanceof IdleTimeoutError) idleSeconds *= 2;
      }
      if (clock.now() >= retryUntil) {
        const what = `did not ${request.verb} ${request.resource} within ${formatDuration(this.apiWait)}`;
        throw unreachable(server, what, lastError, 'check the address and the network, or raise api-wait');
      }
      if (attempt > 0 && clock.now() > this.quietUntil) {
        this.quietUntil = clock.now() + 10;
        log.info(`Waiting for the API server: ${lastError}`);
      }
      await clock.sleep(Math.min(pause, retryUntil - clock.now()), signal);
    }
  }
}

function unreachable(server: URL, what: string, detail: string, fix: string): Failure {
  return new Failure({
    cause: 'cluster-unreachable',
    message: `the API server at ${server.host} ${what}`,
    detail,
    fix,
  });
}

function urlOf(server: URL, { path, query = {} }: ApiRequest): URL {
  const url = new URL(server);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, value);
  return url;
}

function headersOf({ body, headers }: ApiRequest): Record<string, string> {
  return {
    Accept: 'application/json',
    'User-Agent': `kube-prepull/${VERSION}`,
    // Without a length, Node sends a DELETE's body with no framing at all.
    ...(body === undefined
      ? {}
      : { 'Content-Type': 'application/json', 'Content-Length': String(Buffer.byteLength(JSON.stringify(body))) }),
    ...headers,
  };
}
