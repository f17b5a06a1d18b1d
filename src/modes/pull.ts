// Mode pull: plan, gate, pull, record.
import { planAgainstBase } from '../base/plan-against-base.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { evaluateGate } from '../gate/evaluate.ts';
import { decideByDiff } from '../plan/diff.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import type { PlannedTarget } from '../target/plan-target.ts';

const NO_IMAGE: ModeResult = { result: 'skipped', reason: 'there is no image to pull' };

/** No record is read or written: it tells of a whole plan, and many pull requests are open at once. */
async function pullChanges(run: Run, cluster: Cluster, target: PlannedTarget): Promise<ModeResult> {
  const { pull, reason } = target.diff
    ? decideByDiff(target.diff)
    : { pull: true, reason: 'the base cannot be planned' };
  const admitted = await target.admit();
  run.updateReport({ changed: admitted.needs.length > 0 });
  if (admitted.needs.length === 0) return pull ? NO_IMAGE : { result: 'skipped', reason };
  run.log.info(`Pulling, as ${reason}`);
  const { pullUnrecorded } = await import('../pull/pull-and-record.ts');
  return pullUnrecorded(run, cluster, admitted, reason);
}

export async function pull(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const options = { cluster, allowsNoImages: 'if-unknown', waitsForJobs: true, onlyChanges: true } as const;
  const target = await planAgainstBase(run, namespace, options);
  if (target.diff || run.settings.base) return pullChanges(run, cluster, target);
  if (target.needs.length + target.unnamed.length === 0) return NO_IMAGE;

  run.log.phase('Gate');
  const gate = await evaluateGate(run, cluster, target);
  const { reason } = gate;
  if (gate.pull) run.log.info(`Pulling, as ${reason}`);
  if (!gate.pull && !gate.listing && !gate.completed) return { result: 'skipped', reason };

  // Loaded here, as a skip has no use for it.
  const [admitted, { pullAndRecord }] = await Promise.all([target.admit(), import('../pull/pull-and-record.ts')]);
  return admitted.needs.length > 0 ? pullAndRecord(run, cluster, admitted, gate) : NO_IMAGE;
}
