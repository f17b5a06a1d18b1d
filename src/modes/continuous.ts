// Mode continuous: installs or updates pullers that stay, and waits for them.

import { ensureNamespace } from '../cluster/namespaces.ts';
import { listNodes } from '../cluster/nodes.ts';
import { checkIsUpdate, imagesGivenUp } from '../continuous/given-up.ts';
import { deleteUnusedPullers, findInstalled } from '../continuous/guests.ts';
import { installPullers } from '../continuous/install.ts';
import { formatCount, formatList } from '../format.ts';
import { pullAsWorkloads } from '../identity/assign.ts';
import { reportOutcome } from '../pull/outcome.ts';
import { isContinuous } from '../puller/continuous.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { identityOptionsOf } from '../run/stage-options.ts';
import { planTarget, splitByNamespace } from '../target/plan-target.ts';

export async function continuous(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const target = await (await planTarget(run, namespace, { cluster, ignoresRecord: true, waitsForJobs: true })).admit();
  const [nodes, installed] = await Promise.all([listNodes(run, cluster), findInstalled(run, cluster, target)]);
  const existing = installed.flatMap(({ daemonSets }) => daemonSets.filter(isContinuous));
  checkIsUpdate(run, existing, target.needs);
  if (run.settings['create-namespace']) await ensureNamespace(run, cluster, namespace);

  let counts = new Map<string, number>();
  // An attempt that failed may have left pullers too.
  const owners = new Map(installed.map(({ owner }) => [owner.namespace, owner]));
  const outcome = await pullAsWorkloads(
    run,
    cluster,
    { ...target, ...identityOptionsOf(run.settings) },
    async (plan) => {
      for (const site of splitByNamespace({ ...target, plan })) owners.set(site.namespace, site);
      const done = await installPullers(run, cluster, { ...target, plan }, nodes);
      counts = done.counts;
      return done.outcome;
    },
  );
  reportOutcome(run, target, outcome);
  const used = [...counts.keys()];
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  await deleteUnusedPullers(
    run,
    cluster,
    [...owners.values()].filter((owner) => !counts.has(owner.namespace)),
  );
  const givenUp = imagesGivenUp(existing, target.needs);
  if (givenUp.length > 0) run.log.info(`No longer kept warm: ${formatList(givenUp, 50)}`);
  const where = `${used.length === 1 ? 'namespace' : 'namespaces'} ${formatList(used)}`;
  return { result: 'installed', reason: `${formatCount(total, 'DaemonSet')} in ${where}` };
}
