// Renders what Flux would install for a HelmRelease.
import { createHash } from 'node:crypto';
import type { RunContext } from '../../../context.ts';
import type { Release } from '../../../helm/template-request.ts';
import { asList, asMap, asString, type Fields, getPath } from '../../../yaml/fields.ts';
import { templateSourceChart } from '../../charts/render.ts';
import { kustomizeText } from '../../kustomize/build.ts';
import { titleOf, tryParseObjects } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { chartOutput, withoutHelmHook } from '../chart.ts';
import type { Renderer } from '../renderer.ts';
import { patchesOf } from './generate.ts';
import { isFluxBefore } from './instance.ts';
import { dataReference, FLUX_LOOKUPS, fluxIdentity } from './references.ts';
import { chartOf, chartTemplateOf } from './release-chart.ts';
import { helmArgumentsFor, valuesFrom, valuesOf } from './release-values.ts';
import { isForAnotherCluster, warnOfState } from './source.ts';
import { withUnknownsShaped } from './unknown-values.ts';
import { withPlacementsChecked } from './unset-placement.ts';

function isHook(document: string): boolean {
  const [object] = tryParseObjects(document) ?? [];
  return getPath(object?.body, 'metadata', 'annotations', 'helm.sh/hook') !== undefined;
}

/** With `test.enable`, the tests are part of each deploy. */
function asDeployed(object: FoundObject): FoundObject {
  const hooks = String(getPath(object.body, 'metadata', 'annotations', 'helm.sh/hook'));
  return /\btest\b/.test(hooks) ? withoutHelmHook(object) : object;
}

function releaseOf(object: FoundObject, spec: Fields, { options }: ObjectContext): Release {
  const target = asString(spec.targetNamespace);
  const written = asString(spec.releaseName) ?? (target ? `${target}-${object.name}` : object.name);
  // Helm refuses such a name, though a variable in it decides no image.
  const name = written.replace(/\$\{\w+\}/g, 'unset');
  const hash = createHash('sha256').update(name).digest('hex');
  return {
    name: name.length > 53 ? `${name.slice(0, 40)}-${hash.slice(0, 12)}` : name,
    namespace: target ?? object.namespace ?? options.namespace,
    installer: 'flux',
  };
}

async function postRender(
  ctx: RunContext,
  context: ObjectContext,
  release: FoundObject,
  rendered: string,
): Promise<string> {
  const spec = asMap(release.body.spec);
  const steps = asList(spec.postRenderers).map((step) => asMap(getPath(step, 'kustomize')));
  if (steps.length === 0) return rendered;
  const documents = rendered.split(/^(?=---$)/m);
  const apply = async (isSpared: (document: string) => boolean) => {
    let text = documents.filter((document) => !isSpared(document)).join('');
    for (const step of steps)
      text = await kustomizeText(ctx, context, text, { ...patchesOf(step), images: step.images });
    return text + documents.filter(isSpared).join('');
  };
  const isOld = isFluxBefore('1.9', release, context);
  if ((spec.postRenderStrategy ?? (isOld && 'nohooks')) === 'nohooks') return apply(isHook);
  // Kustomize refuses a hook that has another object's name, or none. Such a release works only on an older Flux.
  const mayBeOld = !spec.postRenderStrategy && isOld === undefined;
  return apply(() => false).catch((error) => (mayBeOld ? apply(isHook) : Promise.reject(error)));
}

export const fluxHelmReleaseRenderer: Renderer = {
  kinds: [{ group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease' }],
  lookups: FLUX_LOOKUPS,
  identity: fluxIdentity,
  references: (object, context) =>
    [chartTemplateOf(object, context).source ?? [], valuesFrom(object).map((one) => dataReference(one, object))].flat(),
  async render(ctx, object, context) {
    warnOfState(object, context);
    if (isForAnotherCluster(object)) return [];
    const spec = asMap(object.body.spec);
    const hasNoHooks = ['install', 'upgrade'].every((step) => getPath(spec, step, 'disableHooks') === true);
    const { name, values } = valuesOf(ctx, object, context);
    const runsTests = getPath(spec, 'test', 'enable') === true;
    const switches = [...(runsTests ? [] : ['skip-tests']), ...(hasNoHooks ? ['no-hooks'] : [])];
    const chart = await chartOf(ctx, object, context);
    const request = { title: titleOf(object), chart, release: releaseOf(object, spec, context) };
    const result = await withUnknownsShaped(values, chart, (shaped) => {
      const { text, flags } = helmArgumentsFor(shaped);
      return templateSourceChart(ctx, context, {
        ...request,
        values: [{ name, text }],
        flags: [...flags, ...switches.map((one) => ({ name: one, value: undefined }))],
      });
    });
    const text = await postRender(ctx, context, object, result.text);
    const upgradeText = result.upgradeText && (await postRender(ctx, context, object, result.upgradeText));
    const output = chartOutput(request, { ...result, text, upgradeText });
    const objects = runsTests ? [...output.objects].map(asDeployed) : output.objects;
    return [{ ...output, objects: withPlacementsChecked(objects) }];
  },
};
