// Mode pull: plan, gate, pull, record.
import { evaluateGate } from '../gate/evaluate.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { planTarget } from '../target/plan-target.ts';

export async function pull(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const target = await planTarget(run, cluster, namespace);
  if (target.plan.images.length === 0) return { result: 'skipped', reason: 'there is no image to pull' };

  run.log.phase('Gate');
  const gate = await evaluateGate(run, cluster, target);
  const { reason } = gate;
  if (gate.pull) run.log.info(`Pulling, as ${reason}`);
  if (!gate.pull && !gate.listing && !gate.completed) return { result: 'skipped', reason };

  // Loaded here, as a skip has no use for it.
  const { pullAndRecord } = await import('../pull/pull-and-record.ts');
  return pullAndRecord(run, cluster, target, gate);
}
