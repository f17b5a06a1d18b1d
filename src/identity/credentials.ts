// Finds what a pod may pull with: its ServiceAccount and its pull secrets, in the sources and in the cluster.

import type { ClusterReader } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { type Need, namespacedName, type ObjectName, type PullSecret } from '../plan/need.ts';

export const DEFAULT_ACCOUNT = 'default';

/** Those that deploy tools leave. Any other may bind the account to a cloud identity, which a credential provider uses. */
const BOOKKEEPING = /^(?:[^/]*\.)?(?:kubectl\.kubernetes\.io|helm\.sh|argoproj\.io|fluxcd\.io)\//;

export interface Account {
  readonly secrets: readonly string[];
  /** Whether anything on it suggests that a registry treats it differently from any other account. */
  readonly hasCredentials: boolean;
}

export interface CredentialOptions {
  /** The run's own namespace, and that of every object that names none. */
  readonly home: string;
  /** `image-pull-secrets`. */
  readonly named: readonly string[];
  /** The Secrets in the sources, which may be newer than the cluster's, or not there yet. */
  readonly rendered: readonly PullSecret[];
  /** Whether other namespaces are read too. */
  readonly readsElsewhere: boolean;
}

export function namespaceOf(need: Need, home: string): string {
  return (need.pod ?? need.secrets[0] ?? need.account)?.namespace ?? home;
}

export function accountNameOf(need: Need): string {
  return need.pod?.spec.serviceAccountName ?? need.account?.name ?? DEFAULT_ACCOUNT;
}

/** Asks the cluster for each account or Secret once at most. What may not be read counts as absent. */
export class Credentials {
  private readonly requests = new Map<string, Promise<unknown>>();

  constructor(readonly options: CredentialOptions) {}

  /** The Secrets of the sources that a need or `image-pull-secrets` names. */
  renderedFor({ secrets }: Pick<Need, 'secrets'>, { withNamed }: { readonly withNamed: boolean }): PullSecret[] {
    const { home, named, rendered } = this.options;
    const names = [...secrets, ...(withNamed ? named.map((name) => ({ name, namespace: home })) : [])];
    const keys = names.map((name) => namespacedName(name, home));
    return rendered.filter((secret) => keys.includes(namespacedName(secret, home)));
  }

  async account(ctx: RunContext, cluster: ClusterReader, name: ObjectName): Promise<Account | undefined> {
    const found = await this.read(ctx, cluster, 'serviceaccounts', name);
    if (!found) return undefined;
    const secrets = found.imagePullSecrets?.flatMap((secret) => secret.name ?? []) ?? [];
    const isAnnotated = Object.keys(found.metadata?.annotations ?? {}).some((key) => !BOOKKEEPING.test(key));
    return { secrets, hasCredentials: secrets.length > 0 || isAnnotated };
  }

  /** The names of the pull secrets that a need's pod will have, in its own namespace. */
  async secretNames(ctx: RunContext, cluster: ClusterReader, need: Need): Promise<string[]> {
    const account = need.account && (await this.account(ctx, cluster, need.account));
    return unique([...need.secrets.map(({ name }) => name), ...(account?.secrets ?? [])]).sort();
  }

  /** The data of every pull secret that these needs could be pulled with. */
  async dataFor(ctx: RunContext, cluster: ClusterReader, needs: readonly Need[]): Promise<PullSecret['data'][]> {
    const { home, named } = this.options;
    const ofPod = async (need: Need) =>
      (await this.secretNames(ctx, cluster, need)).map((name) => ({ name, namespace: namespaceOf(need, home) }));
    const names = [
      ...(await Promise.all(needs.map(ofPod))).flat(),
      ...named.map((name) => ({ name, namespace: home })),
    ];
    if (!names.some(({ namespace }) => namespace === home)) {
      const account = await this.account(ctx, cluster, { name: DEFAULT_ACCOUNT, namespace: home });
      names.push(...(account?.secrets ?? []).map((name) => ({ name, namespace: home })));
    }
    const live = await Promise.all(names.map((name) => this.read(ctx, cluster, 'secrets', name)));
    const rendered = needs.flatMap((need) => this.renderedFor(need, { withNamed: true }));
    return unique([...rendered, ...live]).flatMap((secret) => (secret?.data ? [secret.data] : []));
  }

  private read<R extends 'secrets' | 'serviceaccounts'>(
    ctx: RunContext,
    cluster: ClusterReader,
    resource: R,
    { name, namespace = this.options.home }: ObjectName,
  ) {
    const { home, readsElsewhere } = this.options;
    const request = async () => {
      if (namespace !== home && !readsElsewhere) return undefined;
      return cluster.get(ctx, resource, namespace, name).catch((error) => {
        if (!isForbidden(error)) throw error;
        if (resource === 'secrets' && namespace === home) {
          ctx.log.warn(`${error.message}, so the registry is asked without the login in ${name}`);
        }
        return undefined;
      });
    };
    const key = `${resource}/${namespace}/${name}`;
    if (!this.requests.has(key)) this.requests.set(key, request());
    return this.requests.get(key) as ReturnType<typeof request>;
  }
}

/** The ServiceAccounts of one namespace that decide how these needs are pulled. */
export function accountsRead(namespace: string, needs: readonly Need[], { home, named }: CredentialOptions): string[] {
  const namesFor = (need: Need) => {
    const [isHere, name] = [namespaceOf(need, home) === namespace, accountNameOf(need)];
    if (namespace !== home) return isHere && (need.account || name !== DEFAULT_ACCOUNT) ? [name] : [];
    if (!isHere) return [DEFAULT_ACCOUNT];
    if (name !== DEFAULT_ACCOUNT) return [name, DEFAULT_ACCOUNT];
    return need.account && named.length + need.secrets.length > 0 ? [name] : [];
  };
  return unique(needs.flatMap(namesFor)).sort();
}
