// Finds the images that an operator is told to use, in the flags and variables of its Deployment.
import { asList, asString } from '../../../yaml/fields.ts';
import type { KindSelector } from '../../kinds.ts';
import { nearest } from '../../nearest.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { findNamed, mapsAt } from '../pod-specs.ts';

/** The value of a flag, such as `--image`, or of a variable. Undefined too if the operator is not in the sources. */
export type Setting = (name: string) => string | undefined;

function settingIn(deployment: FoundObject | undefined, name: string): string | undefined {
  const values = mapsAt(deployment?.body, 'spec.template.spec.containers.*').map(({ command, args, env }) => {
    const words = [...asList(command), ...asList(args)].flatMap((word) => String(word).split(/(?<=^--[\w-]{1,99})=/));
    return asString(words.includes(name) ? words[words.lastIndexOf(name) + 1] : findNamed(env, name)?.value);
  });
  return values.find(Boolean);
}

/** A lookup for the Deployments that have any of these settings. */
export function operatorWith(...names: readonly string[]): KindSelector {
  // The text is the quicker to search, unless it is that of a whole List.
  const mention = new RegExp(names.join('|'));
  const where = (object: FoundObject) =>
    (object.source.length > 20_000 || mention.test(object.source)) && names.some((name) => settingIn(object, name));
  return { group: 'apps', kind: 'Deployment', where };
}

export function settingsOf(operator: KindSelector, owner: FoundObject, { allSources }: ObjectContext): Setting {
  const deployment = nearest(allSources.list(operator), owner);
  return (name) => settingIn(deployment, name);
}
