// Tells an update of continuous pullers from an unrelated use of the same id, and names the images that it gives up.

import type { Rewritable } from '../admission/changes.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import { badInput } from '../errors.ts';
import { formatList } from '../format.ts';
import type { SelectedNeed } from '../plan/select.ts';
import { HELPER_CONTAINER } from '../puller/names.ts';
import type { Run } from '../run/run.ts';

type Needs = readonly (SelectedNeed & Rewritable)[];

/** A puller may ask for an image by its written name, for admission to rewrite. */
const namesOf = ({ ref, written }: Needs[number]) => (written ? [ref, written] : [ref]);
const repositoryOf = (ref: string) => ref.replace(/(?::[^/@]*)?(?:@.*)?$/, '');

/** The images that these pullers hold, and the plan does not. */
export function imagesGivenUp(existing: readonly ObjectTypes['daemonsets'][], needs: Needs): string[] {
  const kept = new Set(needs.flatMap(namesOf));
  return heldBy(existing).filter((ref) => !kept.has(ref));
}

function heldBy(existing: readonly ObjectTypes['daemonsets'][]): string[] {
  const containers = existing.flatMap(({ spec }) => spec?.template.spec?.containers ?? []);
  return unique(containers.flatMap(({ name, image }) => (name !== HELPER_CONTAINER && image) || [])).sort();
}

/** Two uses may well share a sidecar. An update keeps most of its repositories, or brings no new one. */
export function checkIsUpdate({ settings }: Run, existing: readonly ObjectTypes['daemonsets'][], needs: Needs): void {
  if (settings.id ?? settings.release) return;
  const before = unique(heldBy(existing).map(repositoryOf));
  const after = needs.map((need) => namesOf(need).map(repositoryOf));
  const kept = new Set(after.flat());
  const lost = before.filter((name) => !kept.has(name));
  const bringsNone = after.every((names) => names.some((name) => before.includes(name)));
  if (lost.length === 0 || lost.length * 2 < before.length || bringsNone) return;
  throw badInput(
    `the continuous pullers with the id default seem to be another deploy's, and would give up ${formatList(lost, 10)}`,
    'set id to a name for this deploy, so that both are kept warm; or set id to default, to replace them',
  );
}
