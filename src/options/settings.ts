// Turns the options as given into checked, typed settings.
import { badInput, type Failure } from '../errors.ts';
import { formatList, nearChoice, quote } from '../format.ts';
import { findPlaceholder } from '../placeholders.ts';
import { parseReference } from '../plan/reference.ts';
import { OPTIONS, type Settings } from './table.ts';
import { BadValue } from './values.ts';

/** Each option's occurrences, as they were typed. */
export type RawOptions = ReadonlyMap<string, readonly string[]>;

/** What an entry was given. A mistake is thrown only later, once it is known where the report goes. */
export interface GivenOptions {
  readonly given: Map<string, string[]>;
  readonly mistake: Failure | undefined;
}

const SOURCE_OPTIONS = ['images', 'chart', 'manifests', 'helmfile', 'from-plan'];
const CHART_OPTIONS = ['chart-repo', 'chart-version', 'values', 'set', 'set-string'];

export function unknownOption(name: string, spell: (name: string) => string, advice?: string): Failure {
  const near = nearChoice(name.replaceAll('_', '-'), [...OPTIONS.keys()]);
  const fix = advice ?? (near ? `did you mean ${spell(near)}?` : 'kube-prepull --help lists the options');
  return badInput(`${quote(spell(name))} is not an option`, fix);
}

function checkCombinations(settings: Settings, isSet: (name: string) => boolean): void {
  const orphan = CHART_OPTIONS.find(isSet);
  if (orphan && !settings.chart) throw badInput(`${orphan} needs chart`, 'set chart too');
  if (isSet('helm-args') && !isSet('chart') && !isSet('manifests')) {
    throw badInput('helm-args needs chart or manifests', 'set one of them too');
  }
  if (isSet('replace-images') && !SOURCE_OPTIONS.some((name) => name !== 'images' && isSet(name))) {
    throw badInput('replace-images needs manifests, chart, helmfile or from-plan', 'set one of them, or use images');
  }
  if (isSet('helmfile-args') && !settings.helmfile) {
    throw badInput('helmfile-args needs helmfile', 'set helmfile too');
  }
  if (settings.chart && !settings.release) {
    throw badInput('chart needs release', 'set release to the name that Helm is given');
  }
  if (settings.base && !['plan', 'pull', 'rbac'].includes(settings.mode)) {
    throw badInput(`base is set in mode ${settings.mode}`, 'use mode plan or pull, or drop base');
  }
  if (settings.base && settings['from-plan']) {
    throw badInput('base is set with from-plan', 'give base to the run that makes the plan, which then carries it');
  }
  if (settings.offline && settings.mode !== 'plan' && settings.mode !== 'rbac') {
    throw badInput(`offline is set in mode ${settings.mode}`, 'use mode plan, or drop offline');
  }
  if (settings.mode !== 'remove' && settings.mode !== 'rbac' && !SOURCE_OPTIONS.some(isSet)) {
    throw badInput(
      'there is nothing to pull',
      'set images, chart or manifests, or helmfile; kube-prepull --help has examples',
    );
  }
  if ([...settings.values, ...settings.manifests, settings['from-plan']].filter((path) => path === '-').length > 1) {
    throw badInput(
      'standard input (-) is named more than once in values, manifests and from-plan',
      'put one of them in a file',
    );
  }
  const helper = settings['helper-image'];
  const placeholder = findPlaceholder(helper);
  const wrong = placeholder ? `it holds ${placeholder.name}` : parseReference(helper);
  if (typeof wrong === 'string') {
    throw badInput(`helper-image: ${quote(helper)} is not a valid image name: ${wrong}`, 'name a static busybox image');
  }
}

/** Empty values count as unset, as they do for an action's inputs. */
export function readSettings(given: RawOptions, mistake?: Failure): Settings {
  if (mistake) throw mistake;
  const occurrences = (name: string) => (given.get(name) ?? []).filter((value) => value.trim() !== '');
  const values = new Map<string, unknown>();
  for (const [name, option] of OPTIONS) {
    try {
      values.set(name, option.read(occurrences(name)));
    } catch (error) {
      throw error instanceof BadValue ? badInput(`${name}: ${error.message}`, error.fix) : error;
    }
  }
  const settings = Object.fromEntries(values) as Settings;
  checkCombinations(settings, (name) => [values.get(name) ?? []].flat().length > 0);
  return settings;
}

/** A later value wins, so that a script's defaults can be overridden. But it may have been meant as a second one. */
export function repeatedOptionWarnings(given: RawOptions): string[] {
  return [...OPTIONS].flatMap(([name, option]) => {
    const values = (given.get(name) ?? []).map((value) => value.trim()).filter(Boolean);
    const dropped = values.filter((value) => value !== values.at(-1));
    if (option.kind === 'list' || dropped.length === 0) return [];
    const mayBeSecret = ['CONFIG', 'YAML'].includes(option.value) || dropped.some((value) => /:\/\/.*[@?]/.test(value));
    const what = mayBeSecret ? 'the others' : formatList(dropped.map(quote));
    const advice = name === 'chart' ? '; run once for each chart' : '';
    return [`--${name} takes one value, so the last is used and not ${what}${advice}`];
  });
}

export function idOf(settings: Settings): string {
  return settings.id ?? settings.release ?? 'default';
}
