// The plan step: reads the sources, resolves digests and makes the plan.

import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { formatCount } from '../format.ts';
import { namespaceOf } from '../identity/credentials.ts';
import { hasMutableTag, makePlan, type Plan } from '../plan/plan.ts';
import { formatReference, type Reference } from '../plan/reference.ts';
import { credentialsInSecret, dockerCredentials } from '../registry/credentials.ts';
import { Resolver } from '../registry/resolver.ts';
import { admissionLines } from '../report/admission.ts';
import { reportGroups } from '../report/groups.ts';
import type { Run } from '../run/run.ts';
import { resolverOptionsOf } from '../run/stage-options.ts';
import { checkUnread, unnamedImage } from '../sources/unread.ts';
import { readTarget, type Target, type TargetOptions } from './target.ts';

export interface PlannedTarget extends Target {
  readonly plan: Plan;
  readonly resolver: Resolver;
  /** Images whose tags may have moved, and whose registry did not say. */
  readonly unresolved: readonly string[];
  /** Those of the sources' pods. */
  readonly namespaces: readonly string[];
  /** The same for the pods that the cluster would make, with the same checksum. It asks once, and a skip never does. */
  readonly admit: () => Promise<PlannedTarget>;
  /** The plan of the sources, if admission has made another of it. */
  readonly written?: Plan;
}

export interface PlanOptions extends TargetOptions {
  /** Jobs are waited for before the registry is asked, as they may build the images. */
  readonly waitsForJobs?: boolean;
}

export async function planTarget(run: Run, namespace: string, options: PlanOptions): Promise<PlannedTarget> {
  const { cluster } = options;
  const { settings, log } = run;
  log.phase('Plan');
  if (settings.chart) cluster?.warmUp(run);
  const sources = await readTarget(run, namespace, options);
  let target = sources;
  if (cluster && options.waitsForJobs && settings['wait-for-jobs'].length > 0) {
    log.phase('Wait for Jobs');
    const { waitForJobs } = await import('./jobs.ts');
    await waitForJobs(run, cluster, namespace, settings['wait-for-jobs']);
    log.phase('Resolve digests');
  }

  const credentials = async (ctx: RunContext, reference: Reference) => {
    // Secrets are read once for all questions, so one question's time limit must not end the reading.
    const reading = { ...run, log: ctx.log };
    const ref = formatReference(reference);
    const needs = target.needs.filter((need) => need.ref === ref);
    const secrets = cluster ? await target.credentials.dataFor(reading, cluster, needs) : [];
    return [
      ...secrets.flatMap((data) => credentialsInSecret(data, reference)),
      ...(await dockerCredentials(reference, ctx.signal)),
    ];
  };
  // Made on first use, so that a skip with fixed tags does not load the registry client.
  let made: Resolver | undefined;
  const resolver = () => (made ??= new Resolver(resolverOptionsOf(settings, credentials)));
  const mayAsk = settings['resolve-digests'] === 'true' || target.needs.some(hasMutableTag);
  const { digests, unresolved } = mayAsk
    ? await resolver().digests(run, target.needs)
    : { digests: new Map<string, string>(), unresolved: [] };
  const plan = makePlan(target.needs, digests);
  const namespaces = unique([...target.needs, ...target.unnamed].map((need) => namespaceOf(need, namespace))).sort();
  run.updateReport({ checksum: plan.checksum, namespaces, groups: reportGroups(plan) });
  log.info(
    `${formatCount(plan.images.length, 'image')} in ${formatCount(plan.groups.length, 'group')}, checksum ${plan.checksum.slice(0, 12)}`,
  );

  const askCluster = async (): Promise<PlannedTarget> => {
    const asked = [...sources.needs, ...sources.unnamed];
    if (!cluster || !asked.some(({ pod }) => pod)) return planned;
    const { admitNeeds } = await import('../admission/admit.ts');
    const { include, exclude } = settings;
    const { needs, unnamed, report } = await admitNeeds(run, cluster, asked, { namespace, include, exclude });
    for (const warning of checkUnread(settings['on-unread'], [], unnamed.map(unnamedImage))) log.warn(warning);
    run.updateReport({ admission: report });
    if (report.changes.length === 0) return planned;
    if (!options.listsDetails) for (const line of admissionLines(report)) log.info(line);
    target = { ...sources, needs };
    const refs = new Set(plan.images.map(({ ref }) => ref));
    const more = await resolver().digests(
      run,
      needs.filter(({ ref }) => !refs.has(ref)),
    );
    const admitted = { ...makePlan(needs, new Map([...digests, ...more.digests])), checksum: plan.checksum };
    run.updateReport({ groups: reportGroups(admitted) });
    return { ...planned, ...target, plan: admitted, written: plan };
  };
  let answer: Promise<PlannedTarget> | undefined;
  const admit = () => {
    answer ??= askCluster();
    return answer;
  };
  const planned = {
    ...sources,
    plan,
    unresolved,
    namespaces,
    admit,
    get resolver() {
      return resolver();
    },
  };
  return planned;
}

/** Each namespace's share of a plan whose groups have identities. */
export function splitByNamespace(whole: PlannedTarget): PlannedTarget[] {
  return [whole, ...whole.guests].flatMap(({ namespace, id, defaults }) => {
    const groups = whole.plan.groups.filter(({ identity }) => identity?.namespace === namespace);
    const plan = { ...whole.plan, groups, images: unique(groups.flatMap(({ images }) => images)) };
    return groups.length > 0 ? [{ ...whole, namespace, id, defaults, plan }] : [];
  });
}
