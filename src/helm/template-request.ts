// Describes one run of `helm template`, and builds it from the chart options.
import { badInput } from '../errors.ts';
import { flagValues, type HelmFlag, readHelmArguments } from './flags.ts';
import { loadValues, type ValuesFile } from './values.ts';

/** One `helm template`. */
export interface TemplateRequest {
  /** What errors call it. */
  readonly title: string;
  /** The path of a folder or an archive. */
  readonly chart: string;
  readonly release: Release;
  readonly values: readonly ValuesFile[];
  readonly flags: readonly HelmFlag[];
}

/** The chart that the options name. */
export interface ChartOptions {
  readonly chart: string;
  readonly release: string;
  readonly repo: string | undefined;
  readonly version: string | undefined;
  readonly values: readonly string[];
  readonly set: readonly string[];
  readonly setString: readonly string[];
  readonly helmArgs: readonly string[];
}

/** They would hide objects from us, or print the values. */
const DROPPED_FLAGS = new Set(['debug', 'output-dir', 'hide-secret']);

export function parseExtraFlags(helmArgs: readonly string[], namespace: string): HelmFlag[] {
  const { words, flags } = readHelmArguments(helmArgs);
  if (flagValues(flags, 'namespace').some((named) => named !== namespace)) {
    throw badInput('helm-args names another namespace', 'set it with namespace instead');
  }
  if (words.length > 0) {
    throw badInput('helm-args has a word that belongs to no flag', 'give only flags, as --name=value');
  }
  return flags.filter((flag) => !DROPPED_FLAGS.has(flag.name));
}

export async function chartRequest(
  options: ChartOptions,
  namespace: string,
  signal: AbortSignal,
): Promise<TemplateRequest> {
  const extraFlags = parseExtraFlags(options.helmArgs, namespace);
  const paths = [...options.values, ...flagValues(extraFlags, 'values').flatMap((value) => value.split(','))];
  return {
    title: 'the chart',
    chart: options.chart,
    release: { name: options.release, namespace, installer: 'helm' },
    values: await Promise.all(paths.map((path) => loadValues(path, signal))),
    flags: [
      ...(options.repo ? [{ name: 'repo', value: options.repo }] : []),
      ...(options.version ? [{ name: 'version', value: options.version }] : []),
      ...options.set.map((value) => ({ name: 'set', value })),
      ...options.setString.map((value) => ({ name: 'set-string', value })),
      ...extraFlags.filter((flag) => flag.name !== 'values'),
    ],
  };
}

/** The Helm release behind a rendering. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  /** Only with `helm` is it the next step that installs it. A controller does so some time later. */
  readonly installer: 'helm' | 'k3s' | 'flux' | 'argo-cd' | 'kustomize';
}
