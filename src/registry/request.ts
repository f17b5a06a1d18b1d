// Sends one HTTP request to a registry.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { createSecureContext, type SecureContext } from 'node:tls';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { systemAuthorities } from '../cluster/certificates.ts';
import { proxyFor, readBody, retryAfterSeconds, sendRequest } from '../io/http.ts';
import { VERSION } from '../version.ts';

export interface ByteRange {
  readonly start: number;
  readonly length: number;
}

export interface RegistryRequest {
  readonly method: 'GET' | 'HEAD' | 'POST';
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly authorization?: string | undefined;
  readonly body?: string;
  readonly range?: ByteRange | undefined;
}

export interface RegistryResponse {
  /** Who answered, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  readonly retryAfter: number | undefined;
}

const MAX_BYTES = 8 * 2 ** 20;
const MAX_REDIRECTS = 5;
const IDLE_SECONDS = 10;

function agentFor(url: URL) {
  const proxy = proxyFor(url, process.env);
  const options = { proxy: proxy ?? '', timeout: IDLE_SECONDS * 1000 };
  return proxy ? new (url.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent)(options) : undefined;
}

let trusted: Promise<SecureContext> | undefined;

/** Registries are trusted as an API server is whose kubeconfig names no authority. */
function trustedAuthorities(signal: AbortSignal): Promise<SecureContext> {
  trusted ??= systemAuthorities(process.env, signal).then((ca) => createSecureContext({ ca }));
  return trusted;
}

/** Hangs up after `length` bytes, as a server that ignores `Range` sends the whole blob. */
async function readStart(response: IncomingMessage, length: number): Promise<Buffer> {
  let content = Buffer.alloc(0);
  for await (const chunk of response) {
    content = Buffer.concat([content, chunk]);
    if (content.length > length) break;
  }
  return content.subarray(0, length);
}

/** One request to a registry. Credentials do not follow a redirect to another origin. */
export async function sendRegistryRequest(first: RegistryRequest, signal: AbortSignal): Promise<RegistryResponse> {
  let { url } = first;
  for (let redirects = 0; ; redirects++) {
    const { method, body, authorization, range } = first;
    const headers = {
      'User-Agent': `kube-prepull/${VERSION}`,
      ...first.headers,
      // Azure's blob store does not know the form that counts from the end.
      ...(range ? { Range: `bytes=${range.start}-${range.start + range.length - 1}` } : {}),
      ...(authorization && url.origin === first.url.origin ? { Authorization: authorization } : {}),
    };
    const response = await sendRequest(url, {
      method,
      headers,
      body,
      signal,
      agent: agentFor(url),
      ...(url.protocol === 'https:' ? { secureContext: await trustedAuthorities(signal) } : {}),
      idleSeconds: IDLE_SECONDS,
    });
    const status = response.statusCode ?? 0;
    const content = await (range ? readStart(response, range.length) : readBody(response, MAX_BYTES));
    const { location } = response.headers;
    if (status < 300 || status > 399 || !location || body || redirects === MAX_REDIRECTS) {
      return { url, status, headers: response.headers, body: content, retryAfter: retryAfterSeconds(response) };
    }
    url = new URL(location, url);
  }
}
