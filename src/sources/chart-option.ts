// Renders the chart that the option chart names.
import { dirname } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { flagValues } from '../helm/flags.ts';
import { chartRequest, type TemplateRequest } from '../helm/template-request.ts';
import { CannotRender } from './cannot-render.ts';
import { type ChartContext, FETCH_FLAGS, nameResolvedVersion, pullChart } from './charts/fetch.ts';
import { localChart } from './charts/local.ts';
import { templateChart } from './charts/render.ts';
import { withoutCredentials } from './checkout.ts';
import { isFolder, realPathOf, rootAround } from './confine.ts';
import { chartOutput } from './renderers/chart.ts';
import type { RenderOutput } from './renderers/renderer.ts';

/** As for Helm, a name is a path if there is such a file and no repository is given. */
async function onDisk(ctx: RunContext, context: ChartContext, request: TemplateRequest): Promise<TemplateRequest> {
  const { chart, flags } = request;
  const hasRepository = flagValues(flags, 'repo').length > 0;
  const real = hasRepository ? undefined : realPathOf(chart);
  if (real) {
    const root = rootAround('chart', chart, context.options, isFolder(real) ? real : dirname(real));
    return { ...request, chart: await localChart(ctx, { ...context, reach() {} }, root, real) };
  }
  if (/^[./]/.test(chart)) {
    throw badInput(`chart: ${quote(chart)} does not exist`, `check the path, which starts from ${process.cwd()}`);
  }
  const title = `the chart ${withoutCredentials(chart)}`;
  const own = flags.filter(({ name }) => FETCH_FLAGS.includes(name));
  // on-unread is about the objects among the manifests.
  const strict = { ...context, options: { ...context.options, onUnread: 'fail' as const } };
  const folder = await context.workspace.once(['chart option'], () => pullChart(ctx, strict, title, chart, own));
  nameResolvedVersion(ctx, folder, flagValues(flags, 'version').at(-1));
  return { ...request, chart: folder, flags: flags.filter((flag) => !own.includes(flag)) };
}

export async function renderChartOption(ctx: RunContext, context: ChartContext): Promise<RenderOutput[]> {
  const { chart, namespace } = context.options;
  if (!chart) return [];
  const request = await chartRequest(chart, namespace, ctx.signal);
  const found = await onDisk(ctx, context, request).catch((error) => {
    throw error instanceof CannotRender ? badInput(error.message, error.fix) : error;
  });
  return [chartOutput(request, await templateChart(ctx, context, found))];
}
