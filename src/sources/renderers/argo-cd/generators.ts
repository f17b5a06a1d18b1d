// The generators of an ApplicationSet that the sources can answer: list, git, clusters, matrix and merge.

import { giveWay } from '../../../io/cancellation.ts';
import { LIMITS } from '../../../limits.ts';
import { parseYaml } from '../../../yaml/documents.ts';
import { asList, asMap, asString, type Fields, getPath, isMap, mergeMaps } from '../../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../../cannot-render.ts';
import { flatten, type Row, rowSelector } from './rows.ts';
import type { Templates } from './templates.ts';

export interface GeneratorContext {
  readonly signal: AbortSignal;
  readonly templates: Templates;
  readonly gitRows: (settings: Fields) => Promise<Row[]>;
  readonly clusterRows: (settings: Fields) => Row[];
}

/** Gives the rows without the generator's `values` and `selector`. */
type Generate = (settings: Fields, context: GeneratorContext) => Promise<readonly Row[]>;

export function checkRowCount(count: number): void {
  if (count <= LIMITS.renderings) return;
  throw new CannotRender(`its generators are past the limit of ${LIMITS.renderings} rows`, 'narrow them');
}

const listRows: Generate = async ({ elements, elementsYaml }, { templates }) => {
  const written = asList(elements).map(asMap);
  const parsed = whileParsing(() => parseYaml(asString(elementsYaml) ?? '', 'its elementsYaml')) ?? [];
  if (!Array.isArray(parsed)) throw new CannotRender('its elementsYaml is not a list', 'make it a list of maps');
  return [...(templates.isGo ? written : written.map(flatten)), ...parsed.map(asMap)];
};

const matrixRows: Generate = async ({ generators }, context) => {
  const [first, second, ...more] = asList(generators);
  if (!second || more.length > 0)
    throw new CannotRender('a matrix does not have two generators', 'give it exactly two');
  return generateRows(asMap(second), context, await generateRows(asMap(first), context));
};

const mergeRows: Generate = async ({ generators, mergeKeys }, context) => {
  const keys = asList(mergeKeys).map(String);
  if (asList(generators).length < 2 || keys.length === 0) {
    throw new CannotRender('a merge lacks generators or mergeKeys', 'give it two generators or more, and a key');
  }
  const rowsByKey = async (generator: unknown) => {
    const rows = await generateRows(asMap(generator), context);
    const byKey = new Map(rows.map((row) => [JSON.stringify(keys.map((key) => row[key])), row]));
    if (byKey.size === rows.length) return byKey;
    throw new CannotRender(
      `two rows of a merge have the same ${keys.join(' and ')}`,
      'choose mergeKeys that tell them apart',
    );
  };
  const [base = [], ...overrides] = await Promise.all(asList(generators).map(rowsByKey));
  return [...base].map(([key, row]) => overrides.reduce((sum, rows) => mergeMaps(sum, rows.get(key) ?? {}), row));
};

const clustersRows: Generate = async (settings, { clusterRows, templates }) => {
  const rows = clusterRows(settings).map((row) => (templates.isGo ? row : flatten(row)));
  return settings.flatList === true ? [{ clusters: rows }] : rows;
};

const GENERATORS = new Map<string, Generate>([
  ['list', listRows],
  ['git', (settings, { gitRows }) => gitRows(settings)],
  ['clusters', clustersRows],
  ['matrix', matrixRows],
  ['merge', mergeRows],
]);

/** The generator's type, such as `list`, and its settings. */
export function typeOf(generator: Fields): readonly [string, Fields] {
  const [type, ...others] = Object.keys(generator).filter((key) => key !== 'selector' && isMap(generator[key]));
  if (type === undefined || others.length > 0) {
    throw new CannotRender('an entry of its generators does not hold exactly one generator', 'check the indentation');
  }
  return [type, asMap(generator[type])];
}

export function usesClusters(holder: unknown): boolean {
  return asList(getPath(holder, 'generators')).some(
    (generator) => getPath(generator, 'clusters') || Object.values(asMap(generator)).some(usesClusters),
  );
}

/** The second generator of a matrix is run for each of the `outers`, the first one's rows, and joined to it. */
export async function generateRows(
  generator: Fields,
  context: GeneratorContext,
  outers?: readonly Row[],
): Promise<Row[]> {
  const { signal, templates } = context;
  const [type, { template: _, values, ...written }] = typeOf(generator);
  const generate = GENERATORS.get(type);
  if (!generate || (written.flatList === true && values)) {
    throw new CannotRender(
      `its ${type} generator needs a cluster or a service to answer`,
      'add the output of `argocd appset generate -o yaml` to manifests in its place',
    );
  }
  const isSelected = rowSelector(generator.selector);
  const hasValues = type !== 'list' && Object.keys(asMap(values)).length > 0;
  const pairs: { row: Row; outer: Row }[] = [];
  for (const [index, settings] of (outers ? await templates.fill(written, outers) : [written]).entries()) {
    await giveWay(signal);
    const rows = await generate(asMap(settings), context);
    const kept = hasValues ? rows : rows.filter(isSelected);
    checkRowCount(pairs.length + kept.length);
    pairs.push(...kept.map((row) => ({ row, outer: outers?.[index] ?? {} })));
  }
  const joined = pairs.map(({ row, outer }) => mergeMaps(row, outer));
  if (!hasValues) return joined;
  // `values` may use the generator's own parameters, and its selector may use `values`.
  const filled = await templates.fill(values, joined);
  return pairs.flatMap(({ row, outer }, index) => {
    const own = { values: filled[index] };
    const whole = { ...row, ...(templates.isGo ? own : flatten(own)) };
    return isSelected(whole) ? [mergeMaps(whole, outer)] : [];
  });
}
