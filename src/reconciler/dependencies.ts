// Looks up the pull secrets and the PriorityClass of pullers before any is created.

import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { assignsUsers } from '../cluster/openshift.ts';
import type { PullSecrets } from '../cluster/pull-secrets.ts';
import type { RunContext } from '../context.ts';
import type { PullerDependencies } from '../puller/dependencies.ts';
import { secretCopyName } from '../puller/names.ts';
import type { Puller } from '../puller/pullers.ts';
import type { PodTemplateOptions } from '../puller/template.ts';

export interface DependencyOptions {
  readonly namespace: string;
  readonly template: PodTemplateOptions;
  readonly pullSecrets: PullSecrets;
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
  pullers: readonly Puller[],
  { namespace, template, pullSecrets, prefix }: DependencyOptions,
): Promise<PullerDependencies> {
  const refsOf = (puller: Puller) => puller.images.map(({ ref }) => ref);
  const { rendered: secretCopies, elsewhere } = pullSecrets.sourcesFor(pullers.flatMap(refsOf));
  for (const secret of elsewhere) {
    ctx.log.warn(
      `the pull secret ${secret} is in another namespace than the puller; set workload-namespaces to true, or copy it to ${namespace} and name it in image-pull-secrets`,
    );
  }
  const findSecretNames = async (puller: Puller) => {
    const sources = pullSecrets.sourcesFor(refsOf(puller));
    const copied = sources.rendered.map((secret) => secretCopyName(prefix, secretCopies.indexOf(secret)));
    return [puller, [...copied, ...(await pullSecrets.liveNames(ctx, cluster, sources))]] as const;
  };
  const { defaults } = template;
  const [isUserAssigned, priorityClass, secretNames] = await Promise.all([
    assignsUsers(ctx, cluster),
    usablePriorityClass(ctx, cluster, defaults?.priorityClass),
    Promise.all(pullers.map(findSecretNames)).then((entries) => new Map(entries)),
  ]);
  return {
    template: { ...template, isUserAssigned, defaults: defaults && { ...defaults, priorityClass } },
    secretCopies,
    secretNamesOf: (puller) => secretNames.get(puller) ?? [],
  };
}
