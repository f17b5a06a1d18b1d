import { namespaceOffline } from '../cluster/connect.ts';
import { listNodes } from '../cluster/nodes.ts';
import { gateOf } from '../gate/gate.ts';
import { ARCH_LABEL } from '../plan/placement.ts';
import { checkMembers } from './conclude.ts';
import { consult, membersOf } from './consult.ts';
import { clusterOf, describeGroups, prepare } from './prepare.ts';
import type { Ending, Run } from './run.ts';

/** sources → resolve → plan → gate, and no further */
export async function plan(run: Run): Promise<Ending> {
  const { settings, log } = run;
  if (settings.offline) {
    const { hubs, place } = await prepare(run, namespaceOffline(settings), undefined);
    gateOf(settings, hubs, place);
    return { result: 'planned', reason: 'offline, so not compared with any record' };
  }
  const cluster = clusterOf(run);
  const prepared = await prepare(run, cluster.namespace, cluster);
  log.phase('Gate');
  const { pull, reason, stored, seen } = await consult(run, cluster, prepared);
  const nodes = seen?.nodes ?? (await listNodes(cluster));
  if (!nodes) log.warn('not allowed to list nodes, so the plan does not show which match');
  await prepared.resolver.checkPlatforms(prepared.plan, nodes ?? []);
  const sizes = await prepared.resolver.sizes(prepared.plan, nodes?.[0]?.labels[ARCH_LABEL]);
  const members = nodes && membersOf(prepared.plan, nodes);
  run.note({ groups: describeGroups(prepared.plan, { stored, members, sizes }) });
  if (members && pull) checkMembers(run, members);
  return { result: 'planned', reason: `would ${pull ? 'pull' : 'skip'}, as ${reason}` };
}
