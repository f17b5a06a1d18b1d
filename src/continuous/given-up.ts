// Tells an update of continuous pullers from an unrelated use of the same id, and names the images that it gives up.
import type { ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import { badInput } from '../errors.ts';
import { formatList } from '../format.ts';
import type { Plan } from '../plan/plan.ts';
import { HELPER_CONTAINER } from '../puller/names.ts';
import type { Run } from '../run/run.ts';

const repositoryOf = (ref: string) => ref.replace(/(?::[^/@]*)?(?:@.*)?$/, '');

/** The images that these pullers hold, and the plan does not. */
export function imagesGivenUp(existing: readonly ObjectTypes['daemonsets'][], { images }: Plan): string[] {
  return heldBy(existing).filter((ref) => !images.some((image) => image.ref === ref));
}

function heldBy(existing: readonly ObjectTypes['daemonsets'][]): string[] {
  const containers = existing.flatMap(({ spec }) => spec?.template.spec?.containers ?? []);
  return unique(containers.flatMap(({ name, image }) => (name !== HELPER_CONTAINER && image) || [])).sort();
}

/** Two uses may well share a sidecar. An update keeps most of its repositories, or brings no new one. */
export function checkIsUpdate({ settings }: Run, existing: readonly ObjectTypes['daemonsets'][], plan: Plan): void {
  if (settings.id ?? settings.release) return;
  const before = unique(heldBy(existing).map(repositoryOf));
  const after = plan.images.map(({ ref }) => repositoryOf(ref));
  const lost = before.filter((name) => !after.includes(name));
  if (lost.length === 0 || lost.length * 2 < before.length || after.every((name) => before.includes(name))) return;
  throw badInput(
    `the continuous pullers with the id default seem to be another deploy's, and would give up ${formatList(lost, 10)}`,
    'set id to a name for this deploy, so that both are kept warm; or set id to default, to replace them',
  );
}
