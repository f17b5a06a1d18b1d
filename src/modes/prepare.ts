import { asMap, sortedSet, unique } from '../base/data.ts';
import { badInput } from '../base/problem.ts';
import { count, some } from '../base/text.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { connect } from '../cluster/connect.ts';
import { isNew } from '../gate/gate.ts';
import { waitForJobs } from '../gate/jobs.ts';
import type { Settings } from '../options/table.ts';
import { equals } from '../plan/placement.ts';
import { type Group, makePlan, type Plan } from '../plan/plan.ts';
import { formatReference } from '../plan/reference.ts';
import { type Chosen, type Filters, select } from '../plan/select.ts';
import { PullSecrets } from '../puller/pull-secrets.ts';
import { type Place, placeOf } from '../record/place.ts';
import type { Stored } from '../record/read.ts';
import type { ReportGroup } from '../report/report.ts';
import { dockerLogins, secretLogins } from '../resolve/logins.ts';
import { Resolver } from '../resolve/resolver.ts';
import type { Hub } from '../sources/found.ts';
import { hubAdvice } from '../sources/jupyterhub/advice.ts';
import { placementOf } from '../sources/pod.ts';
import { readSources } from '../sources/sources.ts';
import type { Run } from './run.ts';

export interface Wanted {
  readonly needs: readonly Chosen[];
  readonly hubs: readonly Hub[];
  readonly secrets: PullSecrets;
  readonly place: Place;
}

export interface Prepared extends Wanted {
  readonly plan: Plan;
  readonly resolver: Resolver;
  /** Images whose tags may have moved, and whose registry did not say. */
  readonly unknown: readonly string[];
}

export function clusterOf(run: Run): Cluster {
  return connect({ ...run.settings, overrides: run.overrides }, run);
}

/** Where `pod-overrides` puts pods is part of the plan, like `node-selector` and `tolerations`. */
function filtersOf(settings: Settings): Filters {
  const own = placementOf(asMap(settings['pod-overrides']?.spec), () => 'pod-overrides');
  const labels = Object.entries(own.nodeSelector).map(([key, value]) => equals(key, value));
  return {
    include: settings.include,
    exclude: settings.exclude,
    requirements: [...settings['node-selector'].flat(), ...labels],
    terms: own.nodeSelectorTerms,
    tolerations: [...settings.tolerations, ...own.tolerations],
  };
}

/** Sources, and what the options make of them. */
export async function readWanted(run: Run, namespace: string): Promise<Wanted> {
  const { settings, log } = run;
  const { mode } = settings;
  const found = await readSources(settings, namespace, run);
  const selected = select(found.needs, filtersOf(settings));
  const { needs } = selected;
  const leftOut = sortedSet([...found.leftOut, ...selected.leftOut]);
  const { place, warnings } = placeOf(settings, namespace, found.hubs, selected.narrowed);
  const advice = [...found.hubs.flatMap((hub) => hubAdvice(hub, needs)), ...(mode === 'continuous' ? [] : warnings)];
  for (const warning of [...found.warnings, ...selected.warnings, ...advice]) log.warn(warning);
  run.note({ leftOut, chartChecksum: (place.hub ?? found.hubs[0])?.chartChecksum ?? null });
  const omitted = unique(leftOut.map(({ image }) => image));
  if (omitted.length > 0 && mode !== 'plan') log.info(`Left out: ${some(omitted)}; mode plan says why`);
  if (needs.length === 0 && mode !== 'rbac' && !run.allowsNoImages) {
    const why =
      leftOut.length > 0 ? `; left out: ${some(leftOut.map(({ image, reason }) => `${image} (${reason})`))}` : '';
    throw badInput(`there is no image to pull${why}`, 'check images, chart and manifests, and include and exclude');
  }
  const secrets = new PullSecrets(needs, found.secrets, settings['image-pull-secrets'], namespace);
  return { needs, hubs: found.hubs, secrets, place };
}

export function describeGroups(
  plan: Plan,
  known: {
    readonly stored?: Stored | undefined;
    readonly members?: ReadonlyMap<Group, readonly string[]> | undefined;
    readonly sizes?: ReadonlyMap<string, number | undefined>;
  } = {},
): ReportGroup[] {
  return plan.groups.map((group) => ({
    images: group.images.map((image) => ({
      ref: image.ref,
      from: image.from,
      digest: image.digest ?? null,
      new: known.stored ? isNew(image, known.stored.record) : null,
      bytes: known.sizes?.get(image.ref) ?? null,
    })),
    placement: group.placement,
    nodes: known.members?.get(group) ?? null,
  }));
}

/** sources → resolve → plan. Jobs are waited for before the registry is asked, as they may build the images. */
export async function prepare(run: Run, namespace: string, cluster: Cluster | undefined): Promise<Prepared> {
  const { settings, log } = run;
  log.phase('Plan');
  if (settings.chart) cluster?.transport.warmUp();
  const wanted = await readWanted(run, namespace);
  if (cluster && settings.mode !== 'plan') await waitForJobs(cluster, settings['wait-for-jobs'], run);
  const resolver = new Resolver(
    settings,
    async (reference, signal) => {
      const data = cluster ? await wanted.secrets.dataFor(cluster, formatReference(reference)) : [];
      return [...data.flatMap((one) => secretLogins(one, reference)), ...(await dockerLogins(reference, signal))];
    },
    run,
  );
  const { digests, unknown } = await resolver.digests(wanted.needs);
  const plan = makePlan(wanted.needs, digests);
  run.note({ checksum: plan.checksum, groups: describeGroups(plan) });
  log.info(
    `${count(plan.images.length, 'image')} in ${count(plan.groups.length, 'group')}, checksum ${plan.checksum.slice(0, 12)}`,
  );
  return { ...wanted, plan, resolver, unknown };
}
