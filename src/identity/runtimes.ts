// Finds the RuntimeClass and handler under which an image has to be unpacked.

import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Need } from '../plan/need.ts';
import type { Runtime } from '../plan/plan.ts';

export function runtimeClassOf(need: Need): string | undefined {
  return need.pod?.spec.runtimeClassName;
}

export function runtimeClassesOf(needs: readonly Need[]): string[] {
  return unique(needs.flatMap((need) => runtimeClassOf(need) ?? [])).sort();
}

/** By the name of the class. A pod that names one that does not exist is rejected, so those are left out. */
export async function readRuntimes(
  ctx: RunContext,
  cluster: ClusterReader,
  needs: readonly Need[],
): Promise<Map<string | undefined, Runtime>> {
  const runtimes = new Map<string | undefined, Runtime>();
  const read = async (className: string) => {
    const found = await cluster.get(ctx, 'runtimeclasses', CLUSTER_SCOPE, className).catch(ignoreForbidden);
    if (found) runtimes.set(className, { className, handler: found.handler });
    else ctx.log.info(`RuntimeClass ${className} does not exist yet or may not be read, so the default runtime pulls`);
  };
  await Promise.all(runtimeClassesOf(needs).map(read));
  return runtimes;
}
