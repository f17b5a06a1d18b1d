// Makes a client from a kubeconfig.
import type { RunContext } from '../context.ts';
import { badInput, Failure, type Problem } from '../errors.ts';
import { quote } from '../format.ts';
import { parseYaml } from '../yaml/documents.ts';
import { asList, type Fields, getPath } from '../yaml/fields.ts';
import { Cluster } from './cluster.ts';
import { Credentials } from './credentials.ts';
import { findKubeContext, kubeconfigContent, userSecrets } from './kubeconfig.ts';
import { Transport } from './transport.ts';

/** What follows a secret's key, on its line or below it. This serves for a kubeconfig that cannot be parsed too. */
const SECRET_FIELD = /(?:token|password|secret|key-data)"?\s*:\s*(?:[>|][-+\d]*\s+)?["']?([^\s"',}]+)/g;

function parsedSecrets(content: string): string[] {
  try {
    const users = asList(getPath(parseYaml(content, 'kubeconfig'), 'users'));
    // YAML may spread a value over several lines, and a log shows each line by itself.
    return users.flatMap((one) => userSecrets(getPath(one, 'user'))).flatMap((secret) => secret.trim().split(/\s+/));
  } catch {
    return [];
  }
}

/** Masks a kubeconfig that is given as content, before anything can print it. */
export function maskKubeconfig(input: string, mask: (secret: string) => void): void {
  const content = kubeconfigContent(input.trim());
  if (content === undefined) return;
  if (content !== input.trim())
    input
      .split(/\s+/)
      .filter(({ length }) => length >= 20)
      .forEach((secret) => void mask(secret));
  const written = [...content.matchAll(SECRET_FIELD)].map(([, secret = '']) => secret);
  for (const secret of new Set([...written, ...parsedSecrets(content).filter(({ length }) => length >= 6)]))
    mask(secret);
}

export interface ConnectionOptions {
  readonly kubeconfig: string | undefined;
  readonly context: string | undefined;
  readonly namespace: string | undefined;
  readonly apiWait: number;
  /** Kubeconfig fields that Helm's own flags replace. */
  readonly overrides?: { readonly cluster: Fields; readonly user: Fields };
}

export interface Connection {
  readonly cluster: Cluster;
  /** The namespace that was asked for, else the context's. */
  readonly namespace: string;
}

/** Makes no request. */
export async function connect({ log, signal }: RunContext, options: ConnectionOptions): Promise<Connection> {
  const found = await findKubeContext(options.kubeconfig, options.context, process.env, signal);
  if (!found && !options.overrides?.cluster.server) {
    throw badInput('there is no kubeconfig', 'set kubeconfig or KUBECONFIG, or use mode plan with offline');
  }
  const kubeContext = {
    cluster: { ...found?.cluster, ...options.overrides?.cluster },
    user: { ...found?.user, ...options.overrides?.user },
    namespace: options.namespace ?? found?.namespace ?? 'default',
  };
  const credentials = new Credentials(kubeContext, options.apiWait, log.mask);
  const named = found?.name ? `the context ${found.name}` : "this pod's own cluster";
  log.info(
    `Using ${options.overrides?.cluster.server ? credentials.server.host : named}, namespace ${kubeContext.namespace}`,
  );
  return { cluster: new Cluster(new Transport(credentials, options.apiWait)), namespace: kubeContext.namespace };
}

export interface OfflineNamespace {
  readonly namespace: string;
  /** Why the kubeconfig had no say. Having none at all is no problem, unless a context is asked for. */
  readonly problem: Problem | undefined;
}

/** For work that needs no cluster, and so decides for itself what a kubeconfig that cannot be used means to it. */
export async function resolveNamespace(
  { signal }: RunContext,
  { namespace, kubeconfig, context }: ConnectionOptions,
): Promise<OfflineNamespace> {
  if (namespace && !kubeconfig && !context) return { namespace, problem: undefined };
  try {
    const found = await findKubeContext(kubeconfig, context, process.env, signal);
    if (!found && context) {
      throw badInput(`there is no kubeconfig to hold the context ${quote(context)}`, 'set kubeconfig or KUBECONFIG');
    }
    return { namespace: namespace ?? found?.namespace ?? 'default', problem: undefined };
  } catch (error) {
    if (signal.aborted || !(error instanceof Failure)) throw error;
    return { namespace: namespace ?? 'default', problem: error.problems[0] };
  }
}
