// Renders what the k3s Helm controller would install for a HelmChart and its HelmChartConfig.
import { existsSync } from 'node:fs';
import { compareStrings } from '../../collections.ts';
import type { Logger, RunContext } from '../../context.ts';
import type { HelmFlag } from '../../helm/flags.ts';
import { maskSecretValue } from '../../helm/redact.ts';
import { inspectValues, type ValuesFile } from '../../helm/values.ts';
import { namespacedName } from '../../plan/need.ts';
import { asList, asMap, asString, type Fields, getPath } from '../../yaml/fields.ts';
import { toYaml } from '../../yaml/to-yaml.ts';
import { CannotRender } from '../cannot-render.ts';
import { fetchChart } from '../charts/fetch.ts';
import { localChart } from '../charts/local.ts';
import { renderSourceChart } from '../charts/render.ts';
import { pathInside } from '../confine.ts';
import type { Manifest } from '../extraction.ts';
import { type GroupKind, SECRET } from '../kinds.ts';
import type { ObjectIndex } from '../object-index.ts';
import { secretText, titleOf } from '../objects.ts';
import type { FoundObject, ObjectContext } from '../rendering.ts';
import type { Renderer } from './renderer.ts';

const HELM_CHART: GroupKind = { group: 'helm.cattle.io', kind: 'HelmChart' };
const HELM_CHART_CONFIG: GroupKind = { group: 'helm.cattle.io', kind: 'HelmChartConfig' };

const READ_FIELDS = `chart chartContent repo repoCA version targetNamespace set values valuesContent valuesSecrets
  insecureSkipTLSVerify plainHTTP`;
/** They shape the controller's Job, and not what the chart renders. */
const JOB_FIELDS = `createNamespace helmVersion bootstrap takeOwnership serverSide forceConflicts jobImage backOffLimit
  timeout failurePolicy podSecurityContext securityContext driver authPassCredentials authSecret dockerRegistrySecret
  repoCAConfigMap`;
const KNOWN_FIELDS = new Set(`${READ_FIELDS} ${JOB_FIELDS}`.split(/\s+/));

const USE_CHART_OPTION = 'give the chart as chart instead';

/** A HelmChart's problem may lie in its HelmChartConfig, so the kind and the place are given. */
function cannotRender(object: Manifest, problem: string, nearText: string, fix: string): CannotRender {
  return new CannotRender(`the ${object.kind} at ${object.locate(nearText)} ${problem}`, fix);
}

function valuesFromSecret(object: Manifest, entry: unknown, siblings: ObjectIndex, log: Logger): ValuesFile[] {
  const name = String(getPath(entry, 'name'));
  const secret = siblings.get(SECRET, { name, namespace: object.namespace });
  return asList(getPath(entry, 'keys')).flatMap((key) => {
    const text = secret && secretText(secret, String(key));
    if (text !== undefined) {
      const file = { name: `key ${key} of Secret/${name}`, text };
      for (const value of inspectValues(file).texts) maskSecretValue(log, value.path, value.text);
      return file;
    }
    // With ignoreUpdates, the controller mounts the Secret as optional.
    if (getPath(entry, 'ignoreUpdates') === true) {
      log.warn(
        `${titleOf(object)} is read without its optional values in key ${key} of Secret/${name}, which is not in the manifests`,
      );
      return [];
    }
    const problem = `takes valuesSecrets from key ${key} of Secret/${name}, which is not in the manifests`;
    throw cannotRender(object, problem, 'valuesSecrets', 'add that Secret to manifests');
  });
}

/** In the controller's order: valuesContent, values, then each key of each valuesSecrets entry. */
function valuesOf(object: Manifest, siblings: ObjectIndex, log: Logger): ValuesFile[] {
  const spec = asMap(object.body.spec);
  const unknown = Object.keys(spec).find((key) => !KNOWN_FIELDS.has(key));
  if (unknown) {
    throw cannotRender(object, `sets spec.${unknown}, which cannot be honoured`, `${unknown}:`, USE_CHART_OPTION);
  }
  const files: ValuesFile[] = [
    { name: `${titleOf(object)} spec.valuesContent`, text: asString(spec.valuesContent) },
    {
      name: `${titleOf(object)} spec.values`,
      text: spec.values ? toYaml(spec.values, 'spec.values', object.source) : undefined,
    },
    ...asList(spec.valuesSecrets).flatMap((entry) => valuesFromSecret(object, entry, siblings, log)),
  ];
  return files.filter((file) => file.text);
}

/** The controller passes numbers, booleans and null as they are, and all else as text with its commas escaped. */
function setFlag(key: string, value: unknown): HelmFlag {
  const text = String(value);
  if (typeof value !== 'string' || /^(?:true|false|null)$/i.test(text)) return { name: 'set', value: `${key}=${text}` };
  const escaped = text.replace(/\\*,/g, (run) => (run.length % 2 === 1 ? `\\${run}` : run));
  return { name: 'set-string', value: `${key}=${escaped}` };
}

async function chartOf(ctx: RunContext, object: FoundObject, context: ObjectContext, spec: Fields): Promise<string> {
  const content = asString(spec.chartContent);
  if (content) return context.workspace.fileWith(Buffer.from(content, 'base64'));

  const chart = asString(spec.chart);
  if (!chart || chart.includes('%{')) {
    throw cannotRender(object, 'has no spec.chart that can be fetched from here', 'chart:', USE_CHART_OPTION);
  }
  const repo = asString(spec.repo);
  const remote = {
    version: spec.version ? String(spec.version) : undefined,
    plainHttp: Boolean(spec.plainHTTP),
    skipsTlsVerify: Boolean(spec.insecureSkipTLSVerify),
    ca: asString(spec.repoCA),
  };
  if (chart.includes('://')) return fetchChart(ctx, context, { ...remote, repo: chart, name: '' });
  if (repo) return fetchChart(ctx, context, { ...remote, repo, name: chart.replace(/^.*\//, '') });
  const [, alias, name] = /^(\w[\w.-]*)\/([^/]+)$/.exec(chart) ?? [];
  if (name && !existsSync(chart)) return fetchChart(ctx, context, { ...remote, repo: `@${alias}`, name });
  if (!object.file) throw cannotRender(object, 'has a path for its spec.chart', 'chart:', USE_CHART_OPTION);
  const root = object.file.root();
  return localChart(ctx, context, root, pathInside(root, process.cwd(), chart));
}

export const k3sChartRenderer: Renderer = {
  kinds: [HELM_CHART],
  lookups: [HELM_CHART_CONFIG, SECRET],
  async render(ctx, object, context) {
    const { siblings, options } = context;
    const spec = asMap(object.body.spec);
    const set = asMap(spec.set);
    const name = namespacedName(object, options.namespace);
    const configs = siblings.list(HELM_CHART_CONFIG).filter((one) => namespacedName(one, options.namespace) === name);
    const namespace = asString(spec.targetNamespace) ?? object.namespace ?? options.namespace;
    const output = await renderSourceChart(ctx, context, {
      title: titleOf(object),
      release: { name: object.name, namespace, installer: 'k3s' },
      values: [object, ...configs].flatMap((one) => valuesOf(one, siblings, ctx.log)),
      flags: Object.keys(set)
        .sort(compareStrings)
        .map((key) => setFlag(key, set[key])),
      chart: await chartOf(ctx, object, context, spec),
    });
    return [output];
  },
};

/** A HelmChartConfig is rendered with its HelmChart. Alone, it changes a chart that we cannot see. */
export const k3sChartConfigRenderer: Renderer = {
  kinds: [HELM_CHART_CONFIG],
  lookups: [HELM_CHART],
  async render(_ctx, object, { siblings }) {
    if (siblings.get(HELM_CHART, object)) return [];
    throw new CannotRender('it has no HelmChart of its name in the manifests', 'add that HelmChart to manifests');
  },
};
