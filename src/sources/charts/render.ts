// Renders a chart that is on the disk. Every route to a chart, but for helmfile's, ends here.
import type { RunContext } from '../../context.ts';
import { Failure } from '../../errors.ts';
import { flagValues, type HelmFlag, SKIP_SCHEMA } from '../../helm/flags.ts';
import { helmTemplate, type TemplateResult } from '../../helm/template.ts';
import { parseExtraFlags, type TemplateRequest } from '../../helm/template-request.ts';
import { loadValues } from '../../helm/values.ts';
import { CannotRender } from '../cannot-render.ts';
import { chartOutput } from '../renderers/chart.ts';
import type { RenderOutput } from '../renderers/renderer.ts';
import type { ObjectContext } from '../rendering.ts';
import { type ChartContext, FETCH_FLAGS } from './fetch.ts';
import { renderForCluster } from './for-cluster.ts';
import { mergeTraits, traitsOf, traitsOfTexts } from './traits.ts';

/** Argo CD tells a chart, also one in a kustomization, of no vendor's suffix such as `-eks-2d5f260` or `+k3s1`. */
function withBareVersion(flag: HelmFlag): HelmFlag {
  return flag.name === 'kube-version' ? { ...flag, value: flag.value?.replace(/[-+].*/, '') } : flag;
}

export async function templateChart(
  ctx: RunContext,
  context: ChartContext,
  request: TemplateRequest,
): Promise<TemplateResult> {
  const { options, workspace } = context;
  const { title, chart, release, values } = request;
  ctx.log.info(`Rendering ${title} as release ${release.name}`);
  const own = workspace.once(['chart traits', chart], () => traitsOf(chart));
  // A chart may render a value as a template.
  const given = traitsOfTexts([
    ...values.map(({ text = '' }) => text),
    ...request.flags.map(({ value = '' }) => value),
  ]);
  // The chart has its dependencies, and updating them would write into the checkout.
  const kept = request.flags.filter(({ name }) => name !== 'dependency-update');
  const flags = own.hasOpenSchema ? [SKIP_SCHEMA, ...kept] : kept;
  const isTemplated = release.installer === 'argo-cd' || release.installer === 'kustomize';
  const { first, upgrade } = await renderForCluster(ctx, context, {
    title,
    traits: mergeTraits([own, given]),
    flags,
    isEverUpgraded: !isTemplated,
    option: 'helm-args',
    render(added) {
      const all = [...flags, ...added];
      const whole = { ...request, flags: isTemplated ? all.map(withBareVersion) : all };
      return workspace.once(['helm template', whole], () => helmTemplate(whole, options.helmPath, ctx.signal));
    },
    textOf: ({ text }) => text,
  });
  return { ...first, upgradeText: upgrade?.text };
}

/** What `chart` or a helmfile installs in its turn is told of the cluster, and gets none of their values. */
function passedOnFlags({ options, rendering: { chain, release } }: ObjectContext): HelmFlag[] {
  const flags = parseExtraFlags(options.helmArgs, options.namespace).filter(
    ({ name }) => name !== 'namespace' && !FETCH_FLAGS.includes(name),
  );
  const isOfManifests = chain[0] ? chain[0].file : !release;
  return isOfManifests ? flags : flags.filter(({ name }) => name === 'kube-version' || name === 'api-versions');
}

/** For a chart that an object names. */
export async function templateSourceChart(
  ctx: RunContext,
  context: ObjectContext,
  request: TemplateRequest,
): Promise<TemplateResult> {
  const passedOn = passedOnFlags(context);
  const paths = flagValues(passedOn, 'values').flatMap((value) => value.split(','));
  const values = [...request.values, ...(await Promise.all(paths.map((path) => loadValues(path, ctx.signal))))];
  // helm-args speaks for the cluster, and an object that names a version overrules that.
  const ownVersion = request.flags.filter(({ name }) => name === 'kube-version');
  const flags = [SKIP_SCHEMA, ...request.flags, ...passedOn.filter(({ name }) => name !== 'values'), ...ownVersion];
  try {
    return await templateChart(ctx, context, { ...request, values, flags });
  } catch (error) {
    const problem = error instanceof Failure ? error.problems[0] : undefined;
    // Only the chart's own failure comes with Helm's words. A missing Helm stops the run.
    if (problem?.cause !== 'bad-input' || problem.detail === undefined) throw error;
    throw new CannotRender(`${problem.message}: ${problem.detail}`, problem.fix);
  }
}

export async function renderSourceChart(
  ctx: RunContext,
  context: ObjectContext,
  request: TemplateRequest,
): Promise<RenderOutput> {
  return chartOutput(request, await templateSourceChart(ctx, context, request));
}
