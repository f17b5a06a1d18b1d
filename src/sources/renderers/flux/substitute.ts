// Applies a Flux Kustomization's postBuild variables to what was built.
import type { RunContext } from '../../../context.ts';
import { formatList } from '../../../format.ts';
import { asList, asMap, getPath } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { dataOf, describeObject, parseObjects, titleOf } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { BadSubstitution, Substitution, type Variable, type Variables } from './envsubst.ts';
import { dataReference, lookUp, referenceTitle } from './references.ts';

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

export function substituteFrom(object: FoundObject): readonly unknown[] {
  return asList(getPath(object.body, 'spec', 'postBuild', 'substituteFrom'));
}

/** Undefined if Flux would substitute nothing, not even defaults. */
export function variablesOf(object: FoundObject, context: ObjectContext): Variables | undefined {
  const postBuild = asMap(getPath(object.body, 'spec', 'postBuild'));
  const byName = new Map<string, Variable>();
  let isComplete = true;
  for (const entry of substituteFrom(object)) {
    const reference = dataReference(entry, object);
    const found = lookUp(reference, object, context);
    const data = found ? [...dataOf(found)] : [];
    const isSecret = reference.kind === 'Secret';
    for (const [name, value] of data) byName.set(name, { value: value?.replaceAll('\n', '') ?? null, isSecret });
    if (found && data.every(([, value]) => value !== null)) continue;
    if (!found) isComplete = false;
    const title = referenceTitle(reference);
    const state = found ? 'is encrypted' : 'is not in the manifests';
    const outcome = found ? 'its variables' : 'defaults are used, and its other variables';
    context.warnOnce(
      `${title}, which ${describeObject(object)} names in substituteFrom, ${state}; ` +
        `${outcome} are refused if they decide an image or a placement`,
      `substituteFrom ${title}`,
    );
  }
  for (const [name, value] of Object.entries(asMap(postBuild.substitute))) {
    byName.set(name, { value: String(value ?? '').replaceAll('\n', ''), isSecret: false });
  }
  const isActive = byName.size > 0 || !isComplete || postBuild.substituteStrategy === 'Always';
  return isActive ? { byName, isComplete } : undefined;
}

function substituteDocument(document: string, substitution: Substitution): string {
  const parse = () => [...parseObjects(document, 'the build')][0];
  const metadata = document.includes(SWITCH) ? parse()?.body.metadata : undefined;
  if (['labels', 'annotations'].some((field) => getPath(metadata, field, SWITCH) === 'disabled')) return document;
  try {
    return substitution.run(document);
  } catch (error) {
    const object = parse();
    if (!(error instanceof BadSubstitution) || !object) throw error;
    throw new CannotRender(
      `${titleOf(object)} holds a \${ that Flux cannot read as a variable`,
      `write it as $\${, or annotate the object with ${SWITCH}: disabled`,
    );
  }
}

function unsetWarning(uses: readonly string[]): string {
  return (
    `no value is given for ${formatList(uses, 10)}. Up to 2.8 Flux makes such a variable empty, as the plan does, ` +
    'and later it refuses the build; give a value or a default, or write $${ to keep the text'
  );
}

/** Flux substitutes in each object's YAML, which it writes as Kustomize does. */
export function substitute(
  { log }: RunContext,
  object: FoundObject,
  context: ObjectContext,
  built: string,
  variables: Variables | undefined,
): string {
  if (!variables) return built;
  const substitution = new Substitution(variables, (secret) => log.mask(secret, 'everywhere'));
  const documents = built.split(/^---\n/m).map((document) => substituteDocument(document, substitution));
  for (const name of substitution.unset) context.warnOfAll(unsetWarning, `\${${name}} in ${titleOf(object)}`);
  return documents.join('---\n');
}
