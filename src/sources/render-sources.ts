// Starts the expansion from what the options manifests, chart and helmfile name.
import type { RunContext } from '../context.ts';
import { renderChartOption } from './chart-option.ts';
import { SourceApis } from './charts/apis.ts';
import type { ChartContext } from './charts/fetch.ts';
import { checkSourceFolders, unusedSourceWarnings } from './checkout.ts';
import { Expansion, type RootSource, type Survey } from './expand.ts';
import type { Extraction } from './extraction.ts';
import { isIgnored } from './kinds.ts';
import { loadManifestFiles, type ManifestFile, objectsInFiles } from './manifests.ts';
import type { SourceOptions } from './options.ts';
import { readExpansion } from './read-expansion.ts';
import { withoutUnfinishedPullSecrets } from './renderers/chart.ts';
import { renderHelmfile } from './renderers/helmfile/releases.ts';
import type { RenderOutput } from './renderers/renderer.ts';
import { RENDERERS } from './renderers/table.ts';
import { isRepository, standaloneFiles, withoutTemplatedCharts } from './repository.ts';
import { surveyFiles } from './survey.ts';
import { nameUninstalled } from './unlisted.ts';
import type { Workspace } from './workspace.ts';

/** The files to read, and what a survey learnt of them if they lead to other folders. */
async function chooseManifests(
  ctx: RunContext,
  options: SourceOptions,
  workspace: Workspace,
): Promise<{ files: readonly ManifestFile[]; survey?: Survey }> {
  const buildsFolders = !isIgnored(options.ignoreKinds, { kind: 'Kustomization', name: '' });
  const found = await loadManifestFiles(ctx, options, buildsFolders);
  if (!isRepository(found, options)) return { files: withoutTemplatedCharts(found, ctx.log) };
  return surveyFiles(ctx, standaloneFiles(found, buildsFolders), { options, renderers: RENDERERS, workspace });
}

/** `started` is the first rendering of the chart option. */
export async function renderSources(
  ctx: RunContext,
  { options, workspace }: ChartContext,
  started: Promise<RenderOutput[]>,
): Promise<Extraction> {
  checkSourceFolders(options);
  const { files, survey } = await chooseManifests(ctx, options, workspace);
  for (let chart: RootSource = () => started; ; chart = (own) => renderChartOption(own, { options, workspace })) {
    const written = objectsInFiles(files, options.onUnread, ctx.log.warn);
    const objects = survey ? withoutUnfinishedPullSecrets(written) : written;
    const roots: RootSource[] = [
      async () => [{ objects, namespace: undefined, release: undefined }],
      chart,
      (own) => renderHelmfile(own, { options, workspace }),
    ];
    const expansion = new Expansion(options, RENDERERS, workspace, { kind: 'read', survey });
    const reading = readExpansion(ctx, expansion, roots);
    await reading.catch(() => ctx.signal.throwIfAborted());
    if (SourceApis.of(workspace).learn()) {
      ctx.log.info('Reading again, with the APIs that the sources define and their charts ask for');
      continue;
    }
    const extraction = await reading;
    nameUninstalled(ctx.log, survey?.unreachedCharts ?? [], expansion.reached, options);
    return { ...extraction, warnings: [...extraction.warnings, ...unusedSourceWarnings(options, workspace)] };
  }
}
