// Looks up what the pullers of one namespace need, before any is created.

import type { Rewritable } from '../admission/changes.ts';
import { namesToAskBy } from '../admission/rewrites.ts';
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { assignsUsers } from '../cluster/openshift.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { SelectedNeed } from '../plan/select.ts';
import type { PullerDependencies } from '../puller/dependencies.ts';
import { secretCopyName } from '../puller/names.ts';
import type { Puller } from '../puller/pullers.ts';
import type { PodTemplateOptions } from '../puller/template.ts';

export interface DependencyOptions {
  readonly template: PodTemplateOptions;
  /** The start of the names of copied pull secrets. */
  readonly prefix: string;
}

/** A pod that names a PriorityClass that does not exist is rejected. */
async function usablePriorityClass(
  ctx: RunContext,
  cluster: ClusterReader,
  name: string | undefined,
): Promise<string | undefined> {
  if (!name) return undefined;
  try {
    if (await cluster.get(ctx, 'priorityclasses', CLUSTER_SCOPE, name)) return name;
    ctx.log.warn(`the PriorityClass ${name} does not exist yet, so the puller runs without it`);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    ctx.log.warn(`${error.message}, so the puller runs without the PriorityClass ${name}`);
  }
  return undefined;
}

export async function resolveDependencies(
  ctx: RunContext,
  cluster: ClusterReader,
  { namespace, needs }: { readonly namespace: string; readonly needs: readonly (SelectedNeed & Rewritable)[] },
  pullers: readonly Puller[],
  { template, prefix }: DependencyOptions,
): Promise<PullerDependencies> {
  const { defaults } = template;
  const rewritten = needs.filter(({ written }) => written);
  const [isUserAssigned, priorityClass, askBy] = await Promise.all([
    assignsUsers(ctx, cluster),
    usablePriorityClass(ctx, cluster, defaults?.priorityClass),
    namesToAskBy(ctx, cluster, rewritten, namespace),
  ]);
  const secretCopies = unique(pullers.flatMap(({ group }) => group.identity?.copies ?? []));
  return {
    template: { ...template, isUserAssigned, askBy, defaults: defaults && { ...defaults, priorityClass } },
    secretCopies,
    secretNamesOf: ({ group: { identity } }) => [
      ...(identity?.copies ?? []).map((secret) => secretCopyName(prefix, secretCopies.indexOf(secret))),
      ...(identity?.secrets ?? []),
    ],
  };
}
