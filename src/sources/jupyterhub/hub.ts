import { asList, asMap, asText, asTextMap, type Data, dig } from '../../base/data.ts';
import { parseYaml } from '../../base/yaml.ts';
import type { Settings } from '../../options/table.ts';
import { CHART_KEY, pinnedLabelChecksum } from '../../plan/checksum.ts';
import type { Found, Hub, Manifest, Release } from '../found.ts';
import { secretText, titleOf } from '../objects.ts';
import { hubNeeds } from './needs.ts';

const SETS_IMAGES =
  /\.(?:image|profile_list|init_containers|extra_containers)\b\s*(?:\+?=[^=]|\.(?:append|extend))|kubespawner_override/;

export function isHubConfigMap({ kind, body }: Manifest): boolean {
  return kind === 'ConfigMap' && dig(body, 'data', CHART_KEY) !== undefined;
}

export function chartPullerKind({ kind, body }: Manifest): 'hook' | 'continuous' | undefined {
  const labels = asMap(kind === 'DaemonSet' && dig(body, 'metadata', 'labels'));
  const component = labels['app.kubernetes.io/component'] ?? labels.component;
  return (['hook', 'continuous'] as const).find((puller) => component === `${puller}-image-puller`);
}

function hiddenImageWarnings(values: Data): string[] {
  const { extraConfig, extraFiles } = asMap(values.hub);
  const programs = [
    ...Object.entries(asMap(extraConfig)).map(([key, code]) => [`hub.extraConfig.${key}`, code]),
    ['hub.extraConfig', asText(extraConfig)],
    ...Object.entries(asMap(extraFiles))
      .filter(([, file]) => String(dig(file, 'mountPath')).includes('jupyterhub_config.d'))
      .map(([key, file]) => [`hub.extraFiles.${key}`, dig(file, 'stringData')]),
  ];
  return programs
    .filter(([, code]) => SETS_IMAGES.test(String(code).replace(/^\s*#.*$/gm, '')))
    .map(
      ([path]) => `${path} seems to set images in Python, where they cannot be seen; add them to prePuller.extraImages`,
    );
}

/** Reads the hub that a ConfigMap belongs to. `others` are the Secrets and chart pullers of the same rendering. */
export function readHub(
  configMap: Manifest,
  others: readonly Manifest[],
  release: Release | undefined,
  placement: Settings['placement'],
): Partial<Found> {
  const names = asTextMap(configMap.body.data);
  const beside = others.filter((other) => other.namespace === configMap.namespace);
  const secret = beside.find((other) => other.kind === 'Secret' && other.name === configMap.name);
  const text = secret && secretText(secret, 'values.yaml');
  if (!secret || !text) {
    return {
      warnings: [`${titleOf(configMap)} is a JupyterHub's, but its Secret is missing, so users' images cannot be seen`],
    };
  }
  const values = asMap(parseYaml(text, `the values in ${titleOf(secret)}`));
  const hookName = names['hook-image-puller'];
  const puller = beside.find((other) => chartPullerKind(other) === 'hook' && (!hookName || other.name === hookName));
  const hookImages = asList(dig(puller?.body, 'spec', 'template', 'spec', 'initContainers')).flatMap(
    (container) => asText(dig(container, 'image')) ?? [],
  );
  const namespace = configMap.namespace ?? release?.namespace;
  const pullSecretName = names['image-pull-secret'] ?? 'image-pull-secret';
  const { needs, leftOut, chart } = hubNeeds({ values, namespace, pullSecretName, hookImages }, placement);

  const warnings = hiddenImageWarnings(values);
  const carried = names[CHART_KEY] ?? '';
  // Other tools reformat what Helm rendered, and the checksum is one of text.
  const computed = puller && release ? pinnedLabelChecksum(puller.source) : carried;
  if (computed !== carried) {
    warnings.push(`the hook puller as rendered does not give the checksum in ${titleOf(configMap)}; using the latter`);
  }
  const prePuller = asMap(values.prePuller);
  const hook = asMap(prePuller.hook);
  const wait = hook.podSchedulingWaitDuration;
  const hub: Hub = {
    configMap: configMap.name,
    namespace,
    release,
    chartChecksum: carried,
    hookEnabled: hook.enabled === true,
    pullOnlyOnChanges: hook.pullOnlyOnChanges !== false,
    schedulingWait: typeof wait !== 'number' ? undefined : wait < 0 ? Number.POSITIVE_INFINITY : wait,
    shape: {
      labels: asTextMap(prePuller.labels),
      annotations: asTextMap(prePuller.annotations),
      resources: asMap(prePuller.resources),
      securityContext: asMap(prePuller.containerSecurityContext),
      priorityClass: dig(values, 'scheduling', 'podPriority', 'enabled') ? names['image-puller-priority'] : undefined,
    },
    continuous: dig(prePuller, 'continuous', 'enabled') ? chart : undefined,
  };
  return { needs, leftOut, warnings, hubs: [hub] };
}
