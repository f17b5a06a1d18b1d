// Finds what only the cluster can tell mode rbac: the namespaces that are missing, and the pull secrets of ServiceAccounts.

import pMap from 'p-map';
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Need } from '../plan/need.ts';
import { accountNameOf, type Credentials, DEFAULT_ACCOUNT, namespaceOf } from './credentials.ts';

export interface NamespaceSurvey {
  readonly isMissing: boolean;
  /** The accounts that lend pull secrets to pods, and those secrets. */
  readonly accounts: readonly string[];
  readonly secrets: readonly string[];
}

/** By namespace. What may not be read counts as there, and as lending nothing. */
export async function surveyNamespaces(
  ctx: RunContext,
  cluster: ClusterReader,
  namespaces: readonly string[],
  needs: readonly Need[],
  credentials: Credentials,
): Promise<Map<string, NamespaceSurvey>> {
  const { home } = credentials.options;
  const survey = async (namespace: string) => {
    // A pod that lists pull secrets gets none from its account.
    const borrowing = needs.filter(
      (need) => namespaceOf(need, home) === namespace && (need.account || !need.secrets[0]),
    );
    const names = unique([...borrowing.map(accountNameOf), ...(namespace === home ? [DEFAULT_ACCOUNT] : [])]);
    const [exists, ...found] = await Promise.all([
      cluster.get(ctx, 'namespaces', CLUSTER_SCOPE, namespace).then(Boolean, ignoreForbidden),
      ...names.map((name) => credentials.account(ctx, cluster, { name, namespace })),
    ]);
    const accounts = names.filter((_, at) => found[at]?.secrets.length);
    const secrets = found.flatMap((account) => account?.secrets ?? []);
    return [namespace, { isMissing: exists === false, accounts, secrets }] as const;
  };
  return new Map(await pMap(namespaces, survey, { concurrency: 8 }));
}
