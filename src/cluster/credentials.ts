// Turns a kubeconfig's user into the certificates and headers of a request.
import type { Agent, RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { newClusters, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import { badInput, Failure, messageOf } from '../errors.ts';
import { abortable } from '../io/cancellation.ts';
import { readInput } from '../io/files.ts';
import { proxyFor } from '../io/http.ts';
import { asList, asMap, asString, type Fields } from '../yaml/fields.ts';
import { systemAuthorities, withFilesInlined } from './certificates.ts';
import { type ExecCredential, runExecPlugin } from './exec-plugin.ts';
import { type KubeContext, userSecrets } from './kubeconfig.ts';

export interface Session {
  /** The agent, certificates and headers of every request. */
  readonly options: RequestOptions & { readonly headers: Record<string, string | string[]> };
  readonly expires: number;
}

const REREAD_MILLISECONDS = 60_000;

/** The client library passes on `as` alone. */
function impersonation(user: Fields): Record<string, string | string[]> {
  const extras = Object.entries(asMap(user['as-user-extra']));
  const headers: [string, unknown][] = [
    ['Impersonate-Uid', user['as-uid']],
    ['Impersonate-Group', user['as-groups']],
    ...extras.map(([key, values]): [string, unknown] => [`Impersonate-Extra-${encodeURIComponent(key)}`, values]),
  ];
  const lists = headers.map(([name, value]) => [name, asList([value ?? []].flat()).map(String)] as const);
  return Object.fromEntries(lists.filter(([, values]) => values.length > 0));
}

async function withAuthority(given: Fields, server: URL, signal: AbortSignal): Promise<Fields> {
  const cluster = await withFilesInlined(given, ['certificate-authority'], signal);
  const isSettled = cluster['certificate-authority-data'] || cluster['insecure-skip-tls-verify'];
  if (isSettled || server.protocol === 'http:') return cluster;
  const authorities = await systemAuthorities(process.env, signal);
  return { ...cluster, 'certificate-authority-data': Buffer.from(authorities).toString('base64') };
}

async function openSession(
  target: KubeContext,
  issued: ExecCredential,
  server: URL,
  signal: AbortSignal,
): Promise<Session> {
  const cluster = {
    ...(await withAuthority(target.cluster, server, signal)),
    'proxy-url': asString(target.cluster['proxy-url']) ?? proxyFor(server, process.env),
    // The library refuses a plain HTTP server, such as `kubectl proxy`, without this.
    ...(server.protocol === 'http:' ? { 'insecure-skip-tls-verify': true } : {}),
  };
  const own = await withFilesInlined(target.user, ['client-certificate', 'client-key'], signal);
  const user = { ...own, exec: undefined, ...issued.user };
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: newClusters([{ name: 'target', cluster }]),
    users: newUsers([{ name: 'target', user }]),
    contexts: [{ name: 'target', cluster: 'target', user: 'target' }],
    currentContext: 'target',
  });
  // The timeout ends a proxy's CONNECT that gets no answer, which nothing else can abort.
  const options: RequestOptions = { timeout: 30_000 };
  await config.applyToHTTPSOptions(options);
  // The library's agent would open a new TLS connection for each request.
  Object.assign(options.agent as Agent, { keepAlive: true });
  const headers = { ...(options.headers as Record<string, string>), ...impersonation(target.user) };
  // As for kubectl, an intermediate authority is enough to trust what it signed.
  const trust = { allowPartialTrustChain: true };
  return { options: { ...options, ...trust, headers }, expires: issued.expires };
}

/** Signs in once for all requests, and again when the credential expires or is refused. */
export class Credentials {
  readonly server: URL;
  private current: Promise<Session> | undefined;
  private settled: Session | undefined;

  constructor(
    private readonly target: KubeContext,
    private readonly apiWait: number,
    private readonly mask: (secret: string) => void,
  ) {
    const address = String(target.cluster.server).replace(/^(?!\w+:\/\/)/, 'https://');
    if (!asString(target.cluster.server) || !URL.canParse(address)) {
      throw badInput("the kubeconfig's cluster has no valid server address", 'set its server to https://HOST:PORT');
    }
    this.server = new URL(address);
    for (const secret of userSecrets(target.user)) mask(secret);
  }

  session(signal: AbortSignal): Promise<Session> {
    if (this.settled && Date.now() >= this.settled.expires) this.discard(this.settled);
    this.current ??= this.signIn(signal).then(
      (session) => {
        this.settled = session;
        return session;
      },
      (error) => {
        this.current = undefined;
        throw error;
      },
    );
    return abortable(this.current, signal);
  }

  /** Forgets a refused session, unless another request already has. Says whether signing in again can help. */
  discard(session: Session): boolean {
    if (this.settled === session) {
      this.current = undefined;
      this.settled = undefined;
    }
    const { exec, tokenFile, 'auth-provider': provider } = this.target.user;
    return Boolean(exec || tokenFile || provider);
  }

  private async signIn(signal: AbortSignal): Promise<Session> {
    const { exec, token, tokenFile } = this.target.user;
    const plugin = Boolean(exec) && !token && !tokenFile;
    const fromPlugin = plugin && (await runExecPlugin(this.target, this.apiWait, signal));
    try {
      const issued: ExecCredential =
        fromPlugin ||
        (tokenFile
          ? {
              user: { token: String(await readInput(String(tokenFile), "the kubeconfig's tokenFile", signal)).trim() },
              expires: Date.now() + REREAD_MILLISECONDS,
            }
          : { user: {}, expires: Number.POSITIVE_INFINITY });
      for (const secret of userSecrets(issued.user)) this.mask(secret);
      return await openSession(this.target, issued, this.server, signal);
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw badInput(`the kubeconfig cannot be used: ${messageOf(error)}`, 'check it with kubectl version');
    }
  }
}
