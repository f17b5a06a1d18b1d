// Finds the folder of one of an Application's sources, applies its override files, and tells which tool renders it.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../../context.ts';
import { quote } from '../../../format.ts';
import { asList, asMap, asString, deepMerge, type Fields, getPath, isMap } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { fetchChart, type RemoteChart } from '../../charts/fetch.ts';
import { normalizeUrl } from '../../checkout.ts';
import { findInside, isFolder, pathInside } from '../../confine.ts';
import type { Manifest } from '../../extraction.ts';
import { CONFIG_MAP, type KindSelector } from '../../kinds.ts';
import { findKustomization, readYamlMap } from '../../kustomize/file.ts';
import type { ObjectContext } from '../../rendering.ts';
import { APPLICATION } from './kinds.ts';
import { findRepository } from './repository.ts';

const TOOLS = ['helm', 'kustomize', 'directory', 'plugin'] as const;

export interface Source {
  readonly application: Manifest;
  /** What Argo CD calls the Application: its name or, outside its own namespace, `NAMESPACE_NAME`. */
  readonly instanceName: () => string;
  /** As the Application has it. */
  readonly written: Fields;
  /** The top of the checkout or of the fetched chart, which no path may lead out of. */
  readonly root: string;
  readonly folder: string;
  readonly isFetched: boolean;
  readonly tool: (typeof TOOLS)[number];
  /** The tool's own field, such as `helm`, after the override files. */
  readonly settings: Fields;
}

/** Go cannot tell these from a field that was left out. Within `valuesObject`, even `false` is a value. */
export function isUnset(value: unknown): boolean {
  if (isMap(value)) return !value.valuesObject && Object.values(value).every(isUnset);
  return Array.isArray(value) ? value.length === 0 : !value;
}

export function writtenSources({ body }: Manifest): Fields[] {
  // What the hydrator commits is rendered from its dry source.
  const dry = getPath(body, 'spec', 'sourceHydrator', 'drySource');
  const several = asList(getPath(body, 'spec', 'sources'));
  const sources = dry || several.length === 0 ? [dry ?? getPath(body, 'spec', 'source')] : several;
  if (sources.every(isMap)) return [...sources];
  throw new CannotRender('it has no source', 'set spec.source or spec.sources');
}

export function destinationNamespace({ body }: Manifest): string | undefined {
  return asString(getPath(body, 'spec', 'destination', 'namespace'));
}

/** Undefined for a source that is read from a checkout. */
export function remoteChartOf(written: Fields, { options }: ObjectContext): RemoteChart | undefined {
  const url = (asString(written.repoURL) ?? '').replace(/\/+$/, '');
  const name = asString(written.chart);
  const version = written.targetRevision ? String(written.targetRevision) : undefined;
  // Argo CD writes a registry of charts without a scheme.
  if (!url.startsWith('oci://'))
    return name ? { repo: url.includes('://') ? url : `oci://${url}`, name, version } : undefined;

  // With the scheme, the address is that of the artifact itself.
  if (options.sources.some(({ key }) => normalizeUrl(key) === normalizeUrl(url))) return undefined;
  if (version?.startsWith('sha256:')) return { repo: `${url}@${version}`, name: '', version: undefined };
  return { repo: url, name: name && !written.path && !url.endsWith(`/${name}`) ? name : '', version };
}

/** These are kept only in Argo CD's own namespace. */
export const CONTROL_PLANE: readonly KindSelector[] = [
  { group: 'argoproj.io', kind: 'AppProject' },
  { ...CONFIG_MAP, where: ({ name }) => name === 'argocd-cm' },
];

/** Where the sources do not show Argo CD's namespace, its usual names do, or else the name of an override file. */
function instanceNameOf({ name, namespace }: Manifest, folder: string, { allSources }: ObjectContext): string {
  const qualified = `${namespace}_${name}`;
  const namespacesOf = (...kinds: readonly KindSelector[]) =>
    allSources.list(...kinds).flatMap((one) => one.namespace ?? []);
  const known = namespacesOf(...CONTROL_PLANE);
  if (known.length === 0 && existsSync(join(folder, `.argocd-source-${qualified}.yaml`))) return qualified;
  const homes = known.length > 0 ? known : namespacesOf(APPLICATION).filter((one) => /argo|gitops/.test(one));
  return !namespace || homes.length === 0 || homes.includes(namespace) ? name : qualified;
}

function withOverrides(written: Fields, root: string, folder: string, instanceName: () => string): Fields {
  const given = Object.entries(written).filter(([key, value]) => (key === 'plugin' ? value : !isUnset(value)));
  const hasOwnFile = readdirSync(folder).some((name) => name.startsWith('.argocd-source-'));
  return ['.argocd-source.yaml', ...(hasOwnFile ? [`.argocd-source-${instanceName()}.yaml`] : [])]
    .flatMap((name) => findInside(root, folder, name) ?? [])
    .filter((path) => !isFolder(path))
    .reduce((source, path) => deepMerge(source, readYamlMap(path)), Object.fromEntries(given));
}

function toolOf(source: Fields, folder: string): Source['tool'] {
  const [named, ...others] = TOOLS.filter((tool) => isMap(source[tool]));
  if (others.length > 0) throw new CannotRender(`a source sets both ${named} and ${others[0]}`, 'keep one of them');
  if (named) return named;
  if (findKustomization(folder)) return 'kustomize';
  return existsSync(join(folder, 'Chart.yaml')) ? 'helm' : 'directory';
}

export async function openSource(
  ctx: RunContext,
  context: ObjectContext,
  application: Manifest,
  written: Fields,
): Promise<Source> {
  const remote = remoteChartOf(written, context);
  const root = remote
    ? await fetchChart(ctx, context, remote)
    : await findRepository(ctx, context, written.repoURL, written.targetRevision);
  const path = remote ? '.' : String(written.path ?? '.');
  const folder = pathInside(root, root, path);
  if (!isFolder(folder)) throw new CannotRender(`its path ${quote(path)} is not a folder`, 'correct the path');
  const instanceName = () => instanceNameOf(application, folder, context);
  const source = withOverrides(written, root, folder, instanceName);
  const tool = toolOf(source, folder);
  return {
    application,
    instanceName,
    written,
    root,
    folder,
    isFetched: remote !== undefined,
    tool,
    settings: asMap(source[tool]),
  };
}
