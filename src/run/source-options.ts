// Turns the settings into the options of the sources stage.
import type { ChartOptions } from '../helm/template-request.ts';
import type { Settings } from '../options/table.ts';
import type { SourceOptions } from '../sources/options.ts';

function chartOptionsOf(settings: Settings): ChartOptions | undefined {
  const { chart, release } = settings;
  if (!chart || !release) return undefined;
  return {
    chart,
    release,
    repo: settings['chart-repo'],
    version: settings['chart-version'],
    values: settings.values,
    set: settings.set,
    setString: settings['set-string'],
    helmArgs: settings['helm-args'],
  };
}

export function sourceOptionsOf(settings: Settings, namespace: string): SourceOptions {
  return {
    namespace,
    images: settings.images,
    manifests: settings.manifests,
    chart: chartOptionsOf(settings),
    helmPath: settings['helm-path'],
    helmArgs: settings['helm-args'],
    sources: settings.source,
    destination: settings.destination,
    helmfile: settings.helmfile,
    helmfileArgs: settings['helmfile-args'],
    checkout: undefined,
    isOffline: settings.offline,
    ignoreKinds: settings['ignore-kinds'],
    imagePaths: settings['image-path'],
    onUnread: settings['on-unread'],
    workloads: settings.workloads,
    placement: settings.placement,
    imagePullSecrets: settings['image-pull-secrets'],
  };
}
