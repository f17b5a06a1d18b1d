// Mode plan: shows what mode pull would do, and writes nothing.

import { planAgainstBase } from '../base/plan-against-base.ts';
import type { ClusterReader } from '../cluster/cluster.ts';
import { resolveNamespace } from '../cluster/connect.ts';
import { listNodes } from '../cluster/nodes.ts';
import { evaluateGate, nodesByGroup } from '../gate/evaluate.ts';
import { checkGateIsUsable } from '../gate/gate.ts';
import { decideByDiff } from '../plan/diff.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import { checkGroupsHaveNodes } from '../pull/outcome.ts';
import { checkPlatforms } from '../pull/platforms.ts';
import { reportGroups } from '../report/groups.ts';
import { planListing } from '../report/listing.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { sourceOptionsOf } from '../run/source-options.ts';
import { connectionOptionsOf } from '../run/stage-options.ts';
import { savePlan } from '../saved-plan/save.ts';
import { hasObjectSources } from '../sources/sources.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

/** The namespace bears on what a chart renders and on whose pull secrets count, but not on plain images. */
async function offlineNamespace(run: Run): Promise<string> {
  const { settings, log } = run;
  const { namespace, problem } = await resolveNamespace(run, connectionOptionsOf(settings));
  if (problem && !settings.namespace && hasObjectSources(sourceOptionsOf(settings, namespace))) {
    log.warn(`${problem.message}, so the plan is for the namespace ${namespace}; set namespace to choose it`);
  }
  return namespace;
}

/** What is saved is what the sources say. A run that reads it asks its own cluster and registries. */
async function planAndSave(run: Run, cluster: ClusterReader | undefined, namespace: string): Promise<PlannedTarget> {
  const target = await planAgainstBase(run, namespace, { cluster, allowsNoImages: 'if-unknown', listsDetails: true });
  run.updateReport({ saved: savePlan([...target.needs, ...target.unnamed], target.runtimeClasses, target.sources) });
  return target;
}

/** The sizes of the images that change are worth asking for, also where no digest is resolved. */
async function sizesOf(run: Run, { resolver, plan, diff }: PlannedTarget, architecture = 'amd64') {
  const sizes = await resolver.sizes(run, plan, architecture);
  const changed = new Set([...(diff?.added ?? []), ...(diff?.moved ?? [])]);
  const unsized = plan.images.filter(({ ref }) => changed.has(ref) && !sizes.get(ref));
  await resolver.layers.load(run, unsized, [architecture]);
  for (const { ref } of unsized) sizes.set(ref, resolver.layers.bytes(ref, architecture));
  return sizes;
}

export async function plan(run: Run): Promise<ModeResult> {
  const { settings, log } = run;
  if (settings.offline) {
    const { gate, location, otherHubs } = await planAndSave(run, undefined, await offlineNamespace(run));
    checkGateIsUsable(gate, otherHubs[0] ?? location);
    return { result: 'planned', reason: 'offline, so not compared with any record', listing: planListing };
  }
  const { cluster, namespace } = await connectForRun(run);
  const written = await planAndSave(run, cluster, namespace);
  const target = await written.admit();
  log.phase('Gate');
  const { lookup, listing, ...byRecord } = await evaluateGate(run, cluster, written);
  const { pull, reason } = target.diff ? decideByDiff(target.diff) : byRecord;
  const nodes = listing?.nodes ?? (await listNodes(run, cluster));
  if (!nodes) log.warn('not allowed to list nodes, so the plan does not show which match');
  await checkPlatforms(run, target, nodes ?? []);
  const sizes = await sizesOf(run, target, nodes?.[0]?.labels[ARCH_LABEL]);
  const groupNodes = nodes && nodesByGroup(target.plan, nodes);
  run.updateReport({ groups: reportGroups(target.plan, { lookup, groupNodes, sizes }) });
  if (groupNodes && pull) checkGroupsHaveNodes(run, groupNodes, nodes);
  return { result: 'planned', reason: `would ${pull ? 'pull' : 'skip'}, as ${reason}`, listing: planListing };
}
