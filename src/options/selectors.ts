// Parses the label selectors and tolerations that options take.
import { suggestChoice } from '../format.ts';
import { EFFECTS, isLabelKey, isLabelValue, type Requirement, type Toleration } from '../plan/placement.ts';
import { rejectValue } from './values.ts';

const COMPARISONS = { '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' } as const;

function requirement(text: string): Requirement | undefined {
  const [, key, word, list] = /^(\S+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(text) ?? [];
  if (key && list !== undefined) {
    return { key, operator: word === 'in' ? 'In' : 'NotIn', values: list.split(',').map((value) => value.trim()) };
  }
  const [, not, name, sign, value = ''] = /^(!?)\s*([^\s=!<>]+)\s*(?:(==|!=|[=<>])\s*(\S*))?$/.exec(text) ?? [];
  if (!name || (not && sign)) return undefined;
  if (!sign) return { key: name, operator: not ? 'DoesNotExist' : 'Exists' };
  if (/[<>]/.test(sign) && !/^\d+$/.test(value)) return undefined;
  return { key: name, operator: COMPARISONS[sign as keyof typeof COMPARISONS], values: [value] };
}

/** The syntax of `kubectl -l`. */
export function labelSelector(text: string): Requirement[] {
  return text.split(/,(?![^(]*\))/).map((part) => {
    const found = requirement(part.trim());
    return found && isLabelKey(found.key) && (found.values ?? []).every(isLabelValue)
      ? found
      : rejectValue(text, 'a label selector', 'write it as for kubectl -l: pool=gpu, zone in (a,b), !spot');
  });
}

/** `key[=value][:Effect]`, or `*`. */
export function toleration(text: string): Toleration {
  const [, key = '', value, effect] = /^([^=:]+?)\s*(?:=\s*([^:\s]*))?\s*(?::\s*(\w+))?$/.exec(text) ?? [];
  if (!(key === '*' ? value === undefined : isLabelKey(key) && isLabelValue(value ?? ''))) {
    rejectValue(text, 'a toleration', 'write key, key=value, key=value:NoSchedule, or * for every taint');
  }
  if (effect && !EFFECTS.some((known) => known === effect)) {
    rejectValue(effect, `one of ${EFFECTS.join(', ')}`, suggestChoice(effect, EFFECTS));
  }
  return { key: key === '*' ? undefined : key, operator: value === undefined ? 'Exists' : 'Equal', value, effect };
}
