// Plans the sources beside those of the commit that the option base names, if it is set.
import type { Run } from '../run/run.ts';
import { type PlannedTarget, type PlanOptions, planTarget } from '../target/plan-target.ts';

export async function planAgainstBase(run: Run, namespace: string, options: PlanOptions): Promise<PlannedTarget> {
  const ref = run.settings.base;
  if (!ref) return planTarget(run, namespace, options);
  const { readBase } = await import('./read-base.ts');
  const { needs, warnings } = await readBase(run, ref, namespace, options.cluster);
  // A change may well remove the last image.
  const allowsNoImages = needs?.length ? 'always' : options.allowsNoImages;
  const target = await planTarget(run, namespace, { ...options, allowsNoImages, base: needs });
  for (const warning of warnings) run.log.warn(warning);
  return target;
}
