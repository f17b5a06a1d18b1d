// Mode continuous: installs or updates pullers that stay, and waits for them.

import { ensureNamespace } from '../cluster/namespaces.ts';
import { listNodes } from '../cluster/nodes.ts';
import { deleteUnusedPullers } from '../continuous/guests.ts';
import { installPullers } from '../continuous/install.ts';
import { formatCount, formatList } from '../format.ts';
import { pullAsWorkloads } from '../identity/assign.ts';
import { inEachNamespace } from '../pull/each-namespace.ts';
import { reportOutcome } from '../pull/outcome.ts';
import { checkPlatforms } from '../pull/platforms.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { planTarget } from '../target/plan-target.ts';

export async function continuous(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const target = await (await planTarget(run, namespace, { cluster, ignoresRecord: true, waitsForJobs: true })).admit();
  const nodes = await listNodes(run, cluster);
  await checkPlatforms(run, target.resolver, target.plan, nodes ?? []);
  if (run.settings['create-namespace']) await ensureNamespace(run, cluster, namespace);

  const counts = new Map<string, number>();
  const outcome = await pullAsWorkloads(run, cluster, target, (assigned) =>
    inEachNamespace(run, cluster, assigned, async (part) => {
      const installed = await installPullers(run, cluster, part, nodes);
      counts.set(part.namespace, installed.count);
      return installed.outcome;
    }),
  );
  reportOutcome(run, target, outcome);
  const used = [...counts.keys()];
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  await deleteUnusedPullers(run, cluster, target, used);
  const where = `${used.length === 1 ? 'namespace' : 'namespaces'} ${formatList(used)}`;
  return { result: 'installed', reason: `${formatCount(total, 'DaemonSet')} in ${where}` };
}
