// Mode pull: plan, gate, pull, record.
import { evaluateGate } from '../gate/evaluate.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { planTarget } from '../target/plan-target.ts';

const NO_IMAGE: ModeResult = { result: 'skipped', reason: 'there is no image to pull' };

export async function pull(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const target = await planTarget(run, namespace, { cluster, allowsNoImages: 'if-unknown', waitsForJobs: true });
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
