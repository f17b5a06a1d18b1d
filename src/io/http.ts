// Sends HTTP requests with an idle timeout, and chooses their proxy.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { type RequestOptions as HttpsOptions, request as httpsRequest } from 'node:https';
import { BlockList, isIP } from 'node:net';
import { getStreamAsBuffer, MaxBufferError } from 'get-stream';

export class IdleTimeoutError extends Error {}

export interface RequestOptions extends HttpsOptions {
  readonly body?: string | undefined;
  /** How long the server may send nothing, before its headers or within its body. */
  readonly idleSeconds: number;
}

export function sendRequest(url: URL, { body, idleSeconds, ...options }: RequestOptions): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const timeoutError = () => new IdleTimeoutError(`no answer within ${Math.round(idleSeconds)}s`);
    const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options);
    // A socket's own timeout does not run while it waits for a proxy or a free connection.
    const timer = setTimeout(() => {
      reject(timeoutError());
      request.destroy();
    }, idleSeconds * 1000);
    const aborted = () => request.emit('error', options.signal?.reason);
    options.signal?.addEventListener('abort', aborted, { once: true });
    const settled = () => {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', aborted);
    };
    request.on('error', (error) => {
      settled();
      reject(error);
    });
    request.on('response', (response) => {
      settled();
      request.setTimeout(idleSeconds * 1000, () => response.destroy(timeoutError()));
      resolve(response);
    });
    request.end(body);
  });
}

export async function readBody(response: IncomingMessage, limit = Number.POSITIVE_INFINITY): Promise<Buffer> {
  try {
    return await getStreamAsBuffer(response, { maxBuffer: limit });
  } catch (error) {
    throw error instanceof MaxBufferError ? new Error(`the response is longer than ${limit} bytes`) : error;
  }
}

export function retryAfterSeconds(response: IncomingMessage): number | undefined {
  const header = response.headers['retry-after'] ?? '';
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

function inRange(address: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(address);
  if (!version || version !== isIP(network) || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128)) {
    return false;
  }
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}

/** The proxy that Go programs such as kubectl would take for this address. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const secure = url.protocol === 'https:';
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (!proxy || host === 'localhost' || host === '::1' || inRange(host, '127.0.0.0/8')) return undefined;
  const isExempt = (entry: string): boolean => {
    if (entry === '*' || entry === host) return true;
    if (entry.includes('/')) return inRange(host, entry);
    const [, name = '', port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry.replace(/^\*\./, '.')) ?? [];
    if (!name || (port && port !== (url.port || (secure ? '443' : '80')))) return false;
    return name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
  };
  const entries = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',');
  if (entries.some((entry) => isExempt(entry.trim()))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
