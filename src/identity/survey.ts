// Finds what only the cluster can tell mode rbac: the namespaces that are missing, and the pull secrets of ServiceAccounts.

import pMap from 'p-map';
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Need } from '../plan/need.ts';
import { accountNameOf, DEFAULT_ACCOUNT, namespaceOf } from './credentials.ts';

export interface NamespaceSurvey {
  readonly isMissing: boolean;
  /** The accounts that lend pull secrets to pods, and those secrets. */
  readonly accounts: readonly string[];
  readonly secrets: readonly string[];
  /** Whether some account may not be read. */
  readonly isPartial: boolean;
}

function secretsOf(account: ObjectTypes['serviceaccounts'] | undefined): string[] {
  return account?.imagePullSecrets?.flatMap(({ name }) => name ?? []) ?? [];
}

/** By namespace. What may not be read counts as there, and as lending nothing. */
export async function surveyNamespaces(
  ctx: RunContext,
  cluster: ClusterReader,
  namespaces: readonly string[],
  needs: readonly Need[],
  home: string,
): Promise<Map<string, NamespaceSurvey>> {
  const survey = async (namespace: string) => {
    // A pod that lists pull secrets gets none from its account.
    const borrowing = needs.filter(
      (need) => namespaceOf(need, home) === namespace && (need.account || !need.secrets[0]),
    );
    const names = unique([...borrowing.map(accountNameOf), ...(namespace === home ? [DEFAULT_ACCOUNT] : [])]);
    const [exists, ...found] = await Promise.all([
      cluster.get(ctx, 'namespaces', CLUSTER_SCOPE, namespace).then(Boolean, ignoreForbidden),
      ...names.map((name) => cluster.get(ctx, 'serviceaccounts', namespace, name).then(secretsOf, ignoreForbidden)),
    ]);
    const accounts = names.filter((_, at) => found[at]?.length);
    const secrets = found.flatMap((own) => own ?? []);
    return [
      namespace,
      { isMissing: exists === false, accounts, secrets, isPartial: found.includes(undefined) },
    ] as const;
  };
  return new Map(await pMap(namespaces, survey, { concurrency: 8 }));
}
