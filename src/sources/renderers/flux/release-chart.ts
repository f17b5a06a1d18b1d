// Finds the chart of a HelmRelease: in a source's folder, a Helm repository or an OCI registry.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../../context.ts';
import { asList, asMap, type Fields, getPath, mergeMaps } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { fetchChart, type RemoteChart } from '../../charts/fetch.ts';
import { copyChart, localChart } from '../../charts/local.ts';
import { findInside, isFolder, isInside, pathInside } from '../../confine.ts';
import type { ObjectReference } from '../../kinds.ts';
import { readYamlMap } from '../../kustomize/file.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { lookUp, referenceTitle, sourceReference } from './references.ts';
import { fromTop, isGivenAsSource, pathInSource, sourceRoot } from './source.ts';

/** The spec of a HelmChart, and where its source is. An OCIRepository needs no spec. */
interface ChartTemplate {
  readonly spec: Fields;
  readonly source: ObjectReference | undefined;
}

/** While a HelmChart has not been found, it is the source itself. */
export function chartTemplateOf(release: FoundObject, context: ObjectContext): ChartTemplate {
  const reference = sourceReference(getPath(release.body, 'spec', 'chartRef'), release);
  const helmChart = reference?.kind === 'HelmChart' ? lookUp(reference, release, context) : undefined;
  if (reference && !helmChart) return { spec: {}, source: reference };
  const spec = asMap(helmChart ? helmChart.body.spec : getPath(release.body, 'spec', 'chart', 'spec'));
  return { spec, source: sourceReference(spec.sourceRef, helmChart ?? release) };
}

/** A digest goes before a range, and that before a tag. */
function ociChart(url: string, ref: Fields): Omit<RemoteChart, 'plainHttp'> {
  if (ref.digest) return { repo: `${url}@${ref.digest}`, name: '', version: undefined };
  if (ref.semver && ref.semverFilter) {
    throw new CannotRender(
      'its OCIRepository has a semverFilter, which Helm cannot apply',
      'give the OCIRepository a tag or a digest',
    );
  }
  const tag = String(ref.tag ?? 'latest');
  const version = ref.semver ? String(ref.semver) : /^v?\d+\.\d+\.\d+/.test(tag) && tag.replace('_', '+');
  return version ? { repo: url, name: '', version } : { repo: `${url}:${tag}`, name: '', version: undefined };
}

function remoteChart(source: FoundObject, spec: Fields): RemoteChart {
  const { url, ref, insecure } = asMap(source.body.spec);
  const plainHttp = insecure === true;
  if (source.kind === 'OCIRepository') return { ...ociChart(String(url), asMap(ref)), plainHttp };
  const version = String(spec.version ?? '*');
  return { repo: String(url), name: String(spec.chart), version: version === '*' ? undefined : version, plainHttp };
}

/** `valuesFiles` replace the chart's values.yaml. They start at `top`: the source's folder, or a fetched chart's. */
function withValuesFiles(spec: Fields, chart: string, top: string, { workspace, reach }: ObjectContext): string {
  const names = [spec.valuesFile ?? [], asList(spec.valuesFiles)].flat().map(fromTop);
  if (names.length === 0) return chart;
  if (!isFolder(chart)) throw new CannotRender('it has valuesFiles for a packed chart', 'unpack the chart');
  const find = spec.ignoreMissingValuesFiles ? findInside : pathInside;
  const paths = names.flatMap((name) => find(top, top, name) ?? []);
  for (const path of paths) reach(path);
  if (paths.length === 0) return chart;
  const copy = copyChart(isInside(top, chart) ? top : chart, chart, workspace.newFolder());
  writeFileSync(join(copy, 'values.yaml'), JSON.stringify(paths.map(readYamlMap).reduce(mergeMaps)));
  return copy;
}

async function holdsChart(
  ctx: RunContext,
  release: FoundObject,
  context: ObjectContext,
  source: ObjectReference,
  spec: Fields,
): Promise<boolean> {
  const root = await sourceRoot(ctx, source, release, context);
  return findInside(root, root, join(fromTop(spec.chart), 'Chart.yaml')) !== undefined;
}

/** What to give Helm. */
export async function chartOf(ctx: RunContext, release: FoundObject, context: ObjectContext): Promise<string> {
  const { spec, source } = chartTemplateOf(release, context);
  if (!source) throw new CannotRender('it has neither a chart with a sourceRef nor a chartRef', 'add one');
  const found = lookUp(source, release, context);
  const isRemote = ['HelmRepository', 'OCIRepository', 'HelmChart'].includes(source.kind);
  // Sources of different kinds often share a name, so `source` stands in for a remote one only if it holds the chart.
  const isReplaced = isGivenAsSource(source, context) && (await holdsChart(ctx, release, context, source, spec));
  if (isRemote && found && !isReplaced) {
    const chart = await fetchChart(ctx, context, remoteChart(found, spec));
    return withValuesFiles(spec, chart, chart, context);
  }
  if (isRemote && !isReplaced) {
    throw new CannotRender(
      `its source, ${referenceTitle(source)}, is not in the manifests`,
      'add the file that defines the source to manifests',
    );
  }
  const root = await sourceRoot(ctx, source, release, context);
  const chart = await localChart(ctx, { ...context, isCloned: true }, root, pathInSource(root, spec.chart));
  return withValuesFiles(spec, chart, root, context);
}
