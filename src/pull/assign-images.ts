// Chooses the namespace from which each image is pulled. A skip never comes here.

import pMap from 'p-map';
import { CLUSTER_SCOPE, type Cluster } from '../cluster/cluster.ts';
import { isForbidden } from '../cluster/errors.ts';
import { ensureNamespace } from '../cluster/namespaces.ts';
import { groupBy } from '../collections.ts';
import { Failure, type Problem } from '../errors.ts';
import { formatList } from '../format.ts';
import type { Group, Image } from '../plan/plan.ts';
import type { Run } from '../run/run.ts';
import type { PlannedTarget } from '../target/plan-target.ts';
import type { PullerTarget } from '../target/target.ts';

/** One namespace's share of a plan. */
export interface Part {
  readonly target: PlannedTarget;
  /** For each of its groups, the whole plan's that it was cut from. */
  readonly origins: ReadonlyMap<Group, Group>;
}

const READS = { concurrency: 16 };

function partOf(whole: PlannedTarget, own: PullerTarget, images: readonly Image[]): Part {
  const cut = whole.plan.groups.map((group) => {
    return [{ ...group, images: group.images.filter((image) => images.includes(image)) }, group] as const;
  });
  const origins = new Map(cut.filter(([group]) => group.images.length > 0));
  const plan = { ...whole.plan, images, groups: [...origins.keys()] };
  return { target: { ...whole, ...own, location: { ...whole.location, id: own.id }, plan }, origins };
}

/** Someone who may not read namespaces may still work in one that exists. */
async function missingTargets(run: Run, cluster: Cluster, targets: readonly PullerTarget[]): Promise<PullerTarget[]> {
  const ifMissing = async (target: PullerTarget) => {
    try {
      return (await cluster.get(run, 'namespaces', CLUSTER_SCOPE, target.namespace)) ? [] : [target];
    } catch (error) {
      if (isForbidden(error)) return [];
      throw error;
    }
  };
  return (await pMap(targets, ifMissing, READS)).flat();
}

function missingNamespaceProblem({ namespace }: PullerTarget, images: readonly Image[]): Problem {
  return {
    cause: 'bad-input',
    message: `the namespace ${namespace} does not exist yet, and ${formatList(images.map(({ ref }) => ref))} must be pulled with its pull secrets`,
    from: images.flatMap(({ from }) => from),
    fix: 'create it and its pull secrets first; if the sources hold those secrets, set create-namespace; or exclude the images',
  };
}

/**
 * An image is pulled once, for all of its nodes: from the first namespace that has pull secrets for it, else from its
 * hub's, else from the run's own. Nothing is changed if one of them does not exist.
 */
export async function assignImages(run: Run, cluster: Cluster, whole: PlannedTarget): Promise<Part[]> {
  const { plan, guests } = whole;
  if (guests.length === 0) return [{ target: whole, origins: new Map(plan.groups.map((group) => [group, group])) }];
  const createsNamespaces = run.settings['create-namespace'];
  const missing = await missingTargets(run, cluster, guests);
  const existing = [whole, ...guests.filter((guest) => !missing.includes(guest))];

  const choose = async (image: Image): Promise<PullerTarget> => {
    const candidates = [...existing, ...missing].filter(({ pullSecrets }) => pullSecrets.isAskedFor(image.ref));
    for (const candidate of candidates) {
      if (await candidate.pullSecrets.hasAnyFor(run, cluster, image.ref)) return candidate;
    }
    return candidates.find((one) => one.defaults && (createsNamespaces || existing.includes(one))) ?? whole;
  };
  const choices = await pMap(plan.images, async (image) => ({ image, target: await choose(image) }), READS);
  const byTarget = groupBy(choices, ({ target }) => target);
  const imagesOf = (target: PullerTarget) => byTarget.get(target)?.map(({ image }) => image) ?? [];

  const needed = missing.filter((target) => byTarget.has(target));
  if (needed.length > 0 && !createsNamespaces) {
    throw new Failure(...needed.map((target) => missingNamespaceProblem(target, imagesOf(target))));
  }
  for (const { namespace } of needed) await ensureNamespace(run, cluster, namespace);
  return [whole, ...guests].filter((one) => byTarget.has(one)).map((one) => partOf(whole, one, imagesOf(one)));
}
