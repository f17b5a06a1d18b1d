// Turns the settings into each stage's own options.

import type { ConnectionOptions } from '../cluster/connect.ts';
import type { IdentityOptions } from '../identity/choose.ts';
import { idOf } from '../options/settings.ts';
import type { Settings } from '../options/table.ts';
import { ANYWHERE, labelEquals } from '../plan/placement.ts';
import type { Filters, SelectedNeed } from '../plan/select.ts';
import { HANDLER_ANNOTATION } from '../puller/names.ts';
import type { DependencyOptions } from '../reconciler/dependencies.ts';
import type { RolloutOptions } from '../reconciler/rollout.ts';
import type { RecordOptions } from '../record/location.ts';
import type { ResolverOptions } from '../registry/resolver.ts';
import type { PullerDefaults } from '../sources/extraction.ts';
import { placementOf } from '../sources/pod.ts';
import type { WaitOptions } from '../status/views.ts';
import { asMap } from '../yaml/fields.ts';

type WithDefaults = { readonly defaults: PullerDefaults | undefined };

const DEFAULT_SCHEDULING_WAIT = 10;

export function connectionOptionsOf(settings: Settings, overrides?: ConnectionOptions['overrides']): ConnectionOptions {
  const { kubeconfig, context, namespace } = settings;
  return { kubeconfig, context, namespace, apiWait: settings['api-wait'], overrides };
}

/** Where `pod-overrides` puts pods is part of the plan, like `node-selector` and `tolerations`. */
export function filtersOf(settings: Settings): Filters {
  const spec = settings['pod-overrides']?.spec;
  const overridden = spec ? placementOf(asMap(spec), () => 'pod-overrides') : ANYWHERE;
  const labels = Object.entries(overridden.nodeSelector).map(([key, value]) => labelEquals(key, value));
  return {
    include: settings.include,
    exclude: settings.exclude,
    requirements: [...settings['node-selector'].flat(), ...labels],
    terms: overridden.nodeSelectorTerms,
    tolerations: [...settings.tolerations, ...overridden.tolerations],
  };
}

export function recordOptionsOf(settings: Settings, namespace: string): RecordOptions {
  return { id: idOf(settings), namespace, configMap: settings.configmap };
}

export function resolverOptionsOf(settings: Settings, credentials: ResolverOptions['credentials']): ResolverOptions {
  return {
    resolveDigests: settings.offline ? 'false' : settings['resolve-digests'],
    apiWait: settings['api-wait'],
    insecureRegistries: settings['insecure-registries'],
    credentials,
  };
}

export function dependencyOptionsOf(
  settings: Settings,
  { defaults, needs }: WithDefaults & { readonly needs: readonly SelectedNeed[] },
  prefix: string,
): DependencyOptions {
  const template = {
    helperImage: settings['helper-image'],
    defaults,
    overrides: settings['pod-overrides'] ?? {},
    withOwnSnapshotter: new Set(needs.filter(({ pod }) => pod?.annotations[HANDLER_ANNOTATION]).map(({ ref }) => ref)),
  };
  return { template, prefix };
}

export function rolloutOptionsOf(settings: Settings): RolloutOptions {
  return {
    seedNodes: settings['seed-nodes'],
    maxParallelNodes: settings['max-parallel-nodes'],
  };
}

export function waitOptionsOf(settings: Settings, { defaults }: WithDefaults, isGated: boolean): WaitOptions {
  return {
    schedulingWait: settings['pod-scheduling-wait'] ?? defaults?.schedulingWait ?? DEFAULT_SCHEDULING_WAIT,
    minReady: settings['min-ready'],
    stragglerWait: settings['straggler-wait'],
    isGated,
    failOnNoNodes: settings['on-no-nodes'] === 'fail',
    helperImage: settings['helper-image'],
  };
}

export function identityOptionsOf(settings: Settings): Pick<IdentityOptions, 'isRequired' | 'createsNamespaces'> {
  return { isRequired: settings['workload-namespaces'] === true, createsNamespaces: settings['create-namespace'] };
}
