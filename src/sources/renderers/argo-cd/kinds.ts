// Argo CD's kinds that stand for other objects.
import { type GroupKind, kindKey } from '../../kinds.ts';
import { kindsIn } from '../../objects.ts';

export const APPLICATION: GroupKind = { group: 'argoproj.io', kind: 'Application' };
export const APPLICATION_SET: GroupKind = { group: 'argoproj.io', kind: 'ApplicationSet' };

export function isApplication(object: GroupKind): boolean {
  return [APPLICATION, APPLICATION_SET].map(kindKey).includes(kindKey(object));
}

/** A file that Argo CD leaves out may hold one that is applied by hand. */
export function holdsApplication(text: string): boolean {
  return text.includes(APPLICATION.group) && kindsIn(text).some(isApplication);
}
