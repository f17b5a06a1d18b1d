// Gathers a HelmRelease's values as Flux does, in `ChartValuesFromReferences` of fluxcd/pkg.
import type { RunContext } from '../../../context.ts';
import { quote } from '../../../format.ts';
import type { HelmFlag } from '../../../helm/flags.ts';
import { maskSecretValue } from '../../../helm/redact.ts';
import { parseValues } from '../../../yaml/booleans.ts';
import { asList, asMap, asString, type Fields, getPath, isMap, mergeMaps } from '../../../yaml/fields.ts';
import { toYaml } from '../../../yaml/to-yaml.ts';
import { CannotRender } from '../../cannot-render.ts';
import { dataOf, describeObject, titleOf } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { dataReference, lookUp, referenceTitle } from './references.ts';
import { BadTargetPath, SetInteger, setTargetPath } from './target-path.ts';

export interface ReleaseValues {
  /** What errors call them. */
  readonly name: string;
  readonly values: Fields;
}

export function valuesFrom(release: FoundObject): readonly unknown[] {
  return asList(getPath(release.body, 'spec', 'valuesFrom'));
}

/** Each scalar, with its path as `--set` takes it. */
function* scalarsIn(value: unknown, path: string): Generator<[string, unknown]> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* scalarsIn(item, `${path}[${index}]`);
  else if (!isMap(value)) yield [path, value];
  else {
    for (const [key, item] of Object.entries(value)) {
      yield* scalarsIn(item, `${path && `${path}.`}${key.replace(/[\\.,=[]/g, '\\$&')}`);
    }
  }
}

/** The text of an entry of `valuesFrom`. Null if it cannot be known here, and undefined if Flux passes over it. */
function textOf(entry: Fields, release: FoundObject, context: ObjectContext): string | null | undefined {
  const reference = dataReference(entry, release);
  const title = referenceTitle(reference);
  const found = lookUp(reference, release, context);
  const text = found && dataOf(found).get(keyOf(entry));
  const isEncrypted = text === null || text?.includes('ENC[AES');
  if (isEncrypted || (text === undefined && !(found && entry.optional))) {
    const absence = found ? `has no key ${keyOf(entry)}` : 'is not in the manifests';
    context.warnOnce(
      `${title}, which ${describeObject(release)} names in valuesFrom, ${isEncrypted ? 'is encrypted' : absence}; ` +
        'an image or a placement that it changes is not seen',
      `valuesFrom ${title}`,
    );
  }
  return text === undefined && !entry.optional ? null : text;
}

function keyOf(entry: Fields): string {
  return asString(entry.valuesKey) ?? 'values.yaml';
}

function inlineValues(release: FoundObject): Fields {
  // Flux applies a file through Kustomize, which puts quotes around a `no` or an `off`.
  const applied = release.file ? '' : release.source;
  const text = toYaml(getPath(release.body, 'spec', 'values') ?? {}, 'spec.values', applied);
  return asMap(parseValues(text, `${titleOf(release)} spec.values`));
}

export function valuesOf({ log }: RunContext, release: FoundObject, context: ObjectContext): ReleaseValues {
  const inline = inlineValues(release);
  const origins = [`${titleOf(release)} spec.values`];
  let values: Fields = {};
  for (const entry of valuesFrom(release).map(asMap)) {
    const text = textOf(entry, release, context);
    const path = asString(entry.targetPath);
    if (text === undefined || (text === null && !path)) continue;
    const reference = dataReference(entry, release);
    const origin = `key ${keyOf(entry)} of ${referenceTitle(reference)}`;
    if (text !== null) origins.push(origin);
    const given = path ? text : parseValues(text ?? '', origin);
    // SOPS' own notes, which go when the file is decrypted.
    if (isMap(given) && getPath(given, 'sops', 'mac')) Reflect.deleteProperty(given, 'sops');
    if (reference.kind === 'Secret')
      for (const [at, value] of scalarsIn(given, path ?? '')) maskSecretValue(log, at, String(value ?? ''));
    if (!path) {
      values = mergeMaps(values, asMap(given));
      continue;
    }
    // The merge shares each map that only the inline values have. A path into one so changes them too, and wins.
    values = mergeMaps(values, inline);
    try {
      // With a stand-in, a chart that requires the value can be rendered, and an image that holds it is refused.
      setTargetPath(values, path, text ?? `\${${reference.name}.${keyOf(entry)}}`, entry.literal === true);
    } catch (error) {
      if (!(error instanceof BadTargetPath)) throw error;
      throw new CannotRender(
        `Flux cannot set the ${origin} at the targetPath ${quote(path)}`,
        'check the path against the other values, and put a backslash before each comma of the text',
      );
    }
  }
  return { name: origins.join(' or '), values: mergeMaps(values, inline) };
}

/** A values file, and flags for the integers that a file cannot give. */
export function helmArgumentsFor(values: Fields): { text: string; flags: HelmFlag[] } {
  const integers = [...scalarsIn(values, '')].filter(([, value]) => value instanceof SetInteger);
  const text = toYaml(values, '', '');
  return { text, flags: integers.map(([path, value]) => ({ name: 'set', value: `${path}=${value}` })) };
}
