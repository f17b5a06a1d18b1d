// Renders an Application's Helm source, with the flags that Argo CD would give.
import type { RunContext } from '../../../context.ts';
import { quote } from '../../../format.ts';
import type { HelmFlag } from '../../../helm/flags.ts';
import { inspectValues, type ValuesFile } from '../../../helm/values.ts';
import { asList, asMap, asString, type Fields, isMap } from '../../../yaml/fields.ts';
import { toYaml } from '../../../yaml/to-yaml.ts';
import { CannotRender, whileParsing } from '../../cannot-render.ts';
import { localChart } from '../../charts/local.ts';
import { renderSourceChart } from '../../charts/render.ts';
import { titleOf } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import type { RenderOutput } from '../renderer.ts';
import { buildVariables, type Expand } from './build-variables.ts';
import { destinationNamespace, type Source } from './source.ts';
import { HelmFiles } from './value-files.ts';

function inlineValues({ application, settings: { values, valuesObject } }: Source): ValuesFile[] {
  const title = titleOf(application);
  if (isMap(valuesObject))
    return [
      { name: `${title} helm.valuesObject`, text: toYaml(valuesObject, 'helm.valuesObject', application.source) },
    ];
  if (isMap(values)) throw new CannotRender('its helm.values is not a text', 'write it as valuesObject');
  const text = asString(values);
  return text ? [{ name: `${title} helm.values`, text }] : [];
}

/** Commas are escaped, except in a list such as `{a,b}`. */
function parameterFlag({ name, value, forceString }: Fields, expand: Expand): HelmFlag {
  const text = expand(value);
  const escaped = /^\{.*\}$/s.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
  return { name: forceString === true ? 'set-string' : 'set', value: `${name}=${escaped}` };
}

async function fileParameterFlag({ name, path }: Fields, files: HelmFiles): Promise<HelmFlag> {
  // With these in its name, a parameter could make Helm read any file.
  if (/[=,]|\\$/.test(String(name))) {
    throw new CannotRender(`the file parameter ${quote(String(name))} has no valid name`, 'drop the = or comma');
  }
  const real = await files.find(String(path));
  return { name: 'set-file', value: `${name}=${real.replace(/[\\,]/g, '\\$&')}` };
}

function capabilityFlags({ kubeVersion, apiVersions, skipCrds }: Fields): HelmFlag[] {
  return [
    ...(kubeVersion ? [{ name: 'kube-version', value: String(kubeVersion) }] : []),
    ...asList(apiVersions).map((value) => ({ name: 'api-versions', value: String(value) })),
    ...(skipCrds === true ? [] : [{ name: 'include-crds', value: undefined }]),
  ];
}

export async function renderHelm(ctx: RunContext, context: ObjectContext, source: Source): Promise<RenderOutput> {
  const { application, settings, root, folder } = source;
  const chart = await localChart(ctx, { ...context, isCloned: true }, root, folder);
  const expand = await buildVariables(ctx, context, source);
  const files = new HelmFiles(ctx, context, source, expand);
  const values = [...(await files.values()), ...inlineValues(source)];
  for (const file of values) whileParsing(() => inspectValues(file));
  return renderSourceChart(ctx, context, {
    title: `the chart of ${titleOf(application)}`,
    chart,
    release: {
      name: asString(settings.releaseName) ?? application.name,
      namespace: asString(settings.namespace) ?? destinationNamespace(application) ?? context.options.namespace,
      installer: 'argo-cd',
    },
    values,
    flags: [
      ...asList(settings.parameters).map((parameter) => parameterFlag(asMap(parameter), expand)),
      ...(await Promise.all(asList(settings.fileParameters).map((one) => fileParameterFlag(asMap(one), files)))),
      ...capabilityFlags(settings),
    ],
  });
}
