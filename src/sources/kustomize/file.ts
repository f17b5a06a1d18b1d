// Finds and reads a folder's kustomization file, and knows which of its fields name other files.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { compareStrings } from '../../collections.ts';
import { Failure } from '../../errors.ts';
import { decode, inputTooLarge, tryStat } from '../../io/files.ts';
import { LIMITS } from '../../limits.ts';
import { parseAsGo } from '../../yaml/booleans.ts';
import { asMap, type Fields, isMap } from '../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../cannot-render.ts';
import { pathInside, shownPath } from '../confine.ts';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The name of the folder's kustomization file, if it has one. */
export function findKustomization(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.find((name) => tryStat(join(folder, name))?.isFile());
}

/** Only the file's own kind counts, as a patch may target Dapr's `Component`. A syntax error shows when it is built. */
export function declaresComponent(text: string): boolean {
  try {
    return (
      text.includes('Component') && respelt(asMap(parseAsGo(text, 'kustomization')), ['kind']).kind === 'Component'
    );
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

export function readText(path: string): string {
  if (statSync(path).size > LIMITS.inputBytes) throw inputTooLarge(shownPath(path));
  return decode(readFileSync(path));
}

/** A file of a source as a map. Its syntax errors belong to the object that is being rendered. */
export function readYamlMap(path: string): Fields {
  return asMap(whileParsing(() => parseAsGo(readText(path), shownPath(path))));
}

export const PLUGIN_FIELDS = ['generators', 'transformers', 'validators'];

/** They may name folders and remote bases. Kustomize itself keeps every other field to the kustomization's folder. */
const FOLDER_FIELDS = ['resources', 'bases', 'components', ...PLUGIN_FIELDS];

const LIST_FIELDS = [
  ...FOLDER_FIELDS,
  ...`images imageTags patches patchesStrategicMerge patchesJson6902 replacements replicas labels crds configurations vars
  configMapGenerator secretGenerator helmCharts helmChartInflationGenerator buildMetadata`.split(/\s+/),
];

export const KUSTOMIZATION_FIELDS = [
  ...LIST_FIELDS,
  ...`apiVersion kind metadata openapi namespace namePrefix nameSuffix commonLabels commonAnnotations sortOptions
  helmGlobals generatorOptions`.split(/\s+/),
];

/** The fields one level down that are read here. */
const INNER_FIELDS =
  `name newName newTag digest tagSuffix path files envs env chartHome version repo releaseName namespace
  valuesFile valuesInline valuesMerge additionalValuesFiles includeCRDs skipHooks skipTests apiVersions
  kubeVersion`.split(/\s+/);

/** Go matches a field's name whatever its case, with Unicode's folding. Of two spellings, the one that sorts last wins. */
function respelt(fields: Fields, names: readonly string[]): Fields {
  const fold = (key: string) => key.toUpperCase().toLowerCase();
  const entries = Object.entries(fields).sort(([a], [b]) => compareStrings(a, b));
  return Object.fromEntries(
    entries.map(([key, value]) => [names.find((name) => fold(name) === fold(key)) ?? key, value]),
  );
}

/** With each field spelt as usual, and refused where an edit would hide that Kustomize refuses it. */
export function readKustomization(root: string, folder: string): Fields | undefined {
  const [name, other] = KUSTOMIZATION_FILES.filter((one) => tryStat(join(folder, one))?.isFile());
  if (!name) return undefined;
  if (other) throw new CannotRender(`${shownPath(folder)} has both ${name} and ${other}`, 'keep one of them');
  const path = pathInside(root, folder, name);
  const inner = (value: unknown) => (isMap(value) ? respelt(value, INNER_FIELDS) : value);
  const entries = Object.entries(respelt(readYamlMap(path), KUSTOMIZATION_FIELDS)).map(([key, value]) => {
    if (value === null || !LIST_FIELDS.includes(key)) return [key, key.startsWith('common') ? value : inner(value)];
    if (Array.isArray(value)) return [key, value.map(inner)];
    throw new CannotRender(`${key} in ${shownPath(path)} is not a list`, 'start each of its entries with a dash');
  });
  return Object.fromEntries(entries);
}

/** Where paths are, in a kustomization and in the configuration of a built-in generator or transformer. */
const PATH_FIELDS = [
  ...FOLDER_FIELDS,
  ...`crds configurations patchesStrategicMerge patches patches.path patchesJson6902.path replacements.path openapi.path
  configMapGenerator.files configMapGenerator.envs configMapGenerator.env
  secretGenerator.files secretGenerator.envs secretGenerator.env
  path paths files envs targetFilePath`.split(/\s+/),
];

function isInline(value: string, field: string): boolean {
  if (field === 'patchesStrategicMerge') return /\n|^\s*\{/.test(value);
  // Kustomize takes for a path whatever it cannot read as an object, and a path can go up only with `../`.
  return PLUGIN_FIELDS.includes(field) && /\bkind"?:/.test(value) && !value.includes('../');
}

/** A copy in which each path is replaced. Inline patches and configurations are left as they are. */
export function mapPaths(fields: Fields, replace: (path: string, field: string) => string): Fields {
  const visit = (value: unknown, field: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => visit(item, field));
    if (isMap(value)) {
      const entries = Object.entries(value).map(([key, item]) => [key, visit(item, field ? `${field}.${key}` : key)]);
      return Object.fromEntries(entries);
    }
    if (typeof value !== 'string' || !PATH_FIELDS.includes(field)) return value;
    if (value === '' || isInline(value, field)) return value;
    const [, key = '', path = value] = (field.endsWith('files') && /^([^=]*=)(.*)$/.exec(value)) || [];
    return key + replace(path, field);
  };
  return asMap(visit(fields, ''));
}

/** An address that Kustomize fetches, over HTTP or with Git. */
export function isRemote(path: string): boolean {
  return (
    /^(?:git::)?(?:(?:https?|ssh):\/\/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i.test(path) && !/\/\.\.(?:\/|$)/.test(path)
  );
}
