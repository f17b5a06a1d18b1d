import { awaitPull, rulesOf } from '../awaiter/awaiter.ts';
import { count } from '../base/text.ts';
import { listNodes } from '../cluster/nodes.ts';
import { fingerprint } from '../plan/checksum.ts';
import { describeNodes } from '../plan/placement.ts';
import type { Group } from '../plan/plan.ts';
import { earlierPins, install, lastingDaemonSet } from '../puller/lasting.ts';
import { LASTING, labelsOf, prefixFor, REVISION_LABEL, selectorOf } from '../puller/names.ts';
import { pinToResources } from '../puller/pin.ts';
import { pullersFor } from '../puller/pullers.ts';
import { ensureNamespace, surroundingsOf } from '../puller/surroundings.ts';
import { checkMembers, conclude } from './conclude.ts';
import { clusterOf, prepare } from './prepare.ts';
import type { Ending, Run } from './run.ts';

/** sources → resolve → plan → lasting pullers → awaiter */
export async function continuous(run: Run): Promise<Ending> {
  const { settings, log } = run;
  const cluster = clusterOf(run);
  const prepared = await prepare(run, cluster.namespace, cluster);
  const { plan, resolver, place } = prepared;
  const nodes = await listNodes(cluster);
  await resolver.checkPlatforms(plan, nodes ?? []);

  log.phase('Install');
  // Named by placement, so that a change of images updates a puller in place.
  const all = pullersFor(plan, settings['pods-per-node'], (group, _, part) =>
    prefixFor(place.id, fingerprint(group.placement), String(part)),
  );
  const earlier = await earlierPins(cluster, place.id);
  const pinned = all.flatMap((puller) => {
    const { placement } = puller.group;
    const { only = earlier.get(puller.name), lasts } = nodes
      ? pinToResources(placement, nodes)
      : { only: [], lasts: true };
    if (!lasts)
      log.warn(
        `no label is known to set apart the ${describeNodes(placement)}, so those that join later may not be warmed; give their pods a node selector`,
      );
    return only ? [{ puller, only }] : [];
  });
  const isServed = (group: Group) => pinned.some(({ puller }) => puller.group === group);
  checkMembers(run, new Map(plan.groups.filter((group) => !isServed(group)).map((group) => [group, []])));
  const pullers = pinned.map(({ puller }) => puller);
  if (settings['create-namespace']) await ensureNamespace(cluster);
  const surroundings = await surroundingsOf(cluster, settings, prepared, pullers, prefixFor(place.id, LASTING));
  const wanted = pinned.map(({ puller, only }) => lastingDaemonSet(place.id, puller, only, surroundings));
  await install(cluster, place.id, wanted, surroundings);

  log.phase('Pull');
  const selector = selectorOf(labelsOf({ id: place.id, run: LASTING }));
  const revisions = wanted.map((one) => one.spec?.template.metadata?.labels?.[REVISION_LABEL]);
  const outcome = await awaitPull(cluster, {
    groups: plan.groups.filter(isServed),
    pullers,
    rules: rulesOf(settings, prepared.hubs),
    daemonSetSelector: selector,
    podSelector: `${selector},${REVISION_LABEL} in (${revisions.join(',')})`,
    maker: { kind: 'lasting' },
    identify: (image, digest) => resolver.sameOn(image, digest),
  });
  conclude(run, plan, outcome);
  return { result: 'installed', reason: `${count(pullers.length, 'DaemonSet')} in namespace ${cluster.namespace}` };
}
