// Reads a namespace's ResourceQuotas.
import type { RunContext } from '../context.ts';
import type { ClusterReader } from './cluster.ts';
import { ignoreForbidden } from './errors.ts';
import { metadataName } from './resources.ts';

/** Undefined if quotas may not be listed. */
export async function hasQuota(
  ctx: RunContext,
  cluster: ClusterReader,
  namespace: string,
): Promise<boolean | undefined> {
  const quotas = await cluster.list(ctx, 'resourcequotas', namespace, {}, metadataName).catch(ignoreForbidden);
  return quotas && quotas.length > 0;
}

/** The names of those that count only the pods of some PriorityClasses. */
export async function priorityQuotas(ctx: RunContext, cluster: ClusterReader, namespace: string): Promise<string[]> {
  const quotas = await cluster.list(ctx, 'resourcequotas', namespace, {}, (one) => one).catch(ignoreForbidden);
  return (quotas ?? [])
    .filter(({ spec }) => spec?.scopeSelector?.matchExpressions?.some(({ scopeName }) => scopeName === 'PriorityClass'))
    .map(metadataName);
}
