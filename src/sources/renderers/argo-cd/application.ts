// Renders an Argo CD Application: each of its sources, if it deploys to this cluster.
import type { RunContext } from '../../../context.ts';
import { formatList } from '../../../format.ts';
import { asString, type Fields } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { withoutCredentials } from '../../checkout.ts';
import type { Manifest } from '../../extraction.ts';
import { selects } from '../../kinds.ts';
import { titleOf } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import type { Renderer, RenderOutput } from '../renderer.ts';
import { CLUSTER_SECRET, clusterOf, IN_CLUSTER, identityOf, isThisCluster } from './destination.ts';
import { readDirectory } from './directory.ts';
import { renderHelm } from './helm.ts';
import { APPLICATION, isApplication } from './kinds.ts';
import { buildKustomize } from './kustomize.ts';
import {
  CONTROL_PLANE,
  destinationNamespace,
  openSource,
  remoteChartOf,
  type Source,
  writtenSources,
} from './source.ts';
import { syncedObjects } from './sync.ts';

const MAX_NAMED = 50;
const LOOKUPS = [APPLICATION, CLUSTER_SECRET, ...CONTROL_PLANE];

/** Its folder is not read alone either, unless that is the whole repository. */
function passOver(context: ObjectContext, { root, folder }: Source): void {
  if (folder !== root) context.reach(folder);
}

function pluginRefusal(settings: Fields): CannotRender {
  const name = asString(settings.name);
  return new CannotRender(
    `it uses ${name ? `the plugin ${name}` : 'a plugin'}, which only Argo CD can run`,
    'render it yourself and add the output to manifests',
  );
}

async function renderSource(ctx: RunContext, context: ObjectContext, source: Source): Promise<RenderOutput> {
  const plain = (objects: Manifest[]) => ({ objects, namespace: undefined, release: undefined });
  switch (source.tool) {
    case 'helm':
      return renderHelm(ctx, context, source);
    case 'kustomize':
      return plain(await buildKustomize(ctx, context, source));
    case 'directory':
      return plain(await readDirectory(ctx, context, source));
    case 'plugin':
      passOver(context, source);
      throw pluginRefusal(source.settings);
  }
}

/** Each source is a rendering of its own, so that a hub in one does not hide the workloads of another. */
function asSynced(application: Manifest, outputs: readonly RenderOutput[]): RenderOutput[] {
  const namespace = destinationNamespace(application);
  const objects = syncedObjects(
    outputs.map((output) => output.objects),
    namespace,
  );
  return outputs.map((output, index) => ({ ...output, objects: objects[index] ?? [], namespace }));
}

/** One that is only a `ref` renders nothing. */
function renderedSources(application: Manifest): Fields[] {
  return writtenSources(application).filter(({ path, chart, ref }) => path || chart || !ref);
}

/**
 * What an Application for another cluster holds, as far as that matters here. Where Argo CD itself runs, it may hold
 * Applications that deploy to this cluster. Anywhere else it cannot, and it is enough to mark its folders as reached.
 */
async function searchObjects(ctx: RunContext, context: ObjectContext, application: Manifest, cluster: string) {
  const mayLeadHere = cluster === IN_CLUSTER;
  const quiet = mayLeadHere ? context : { ...context, warnOnce() {} };
  const outputs: RenderOutput[] = [];
  for (const written of renderedSources(application)) {
    if (!mayLeadHere && remoteChartOf(written, context)) continue;
    try {
      const source = await openSource(ctx, quiet, application, written);
      if (mayLeadHere || source.tool === 'directory') outputs.push(await renderSource(ctx, quiet, source));
      else passOver(context, source);
    } catch (error) {
      if (!(error instanceof CannotRender)) throw error;
      const problem = `${titleOf(application)} cannot be searched for Applications that deploy to this cluster`;
      quiet.warnOnce(`${problem}: ${error.message}; if it holds none, list it in ignore-kinds`);
    }
  }
  return asSynced(application, outputs).flatMap((output) => [...output.objects]);
}

function otherClustersWarning(titles: readonly string[]): string {
  return (
    `left out, as meant for another cluster: ${formatList(titles, MAX_NAMED)}; ` +
    'if that is this cluster, set destination to it'
  );
}

/** Keeps only Argo CD's own objects in it. One that holds no image besides them loses nothing, and is not named. */
async function renderForOtherCluster(ctx: RunContext, context: ObjectContext, application: Manifest, cluster: string) {
  const holdsImage = (object: Manifest) => !isApplication(object) && JSON.stringify(object.body).includes('"image":');
  const found = await searchObjects(ctx, context, application, cluster);
  const objects = found.filter((object) => isApplication(object) || LOOKUPS.some((one) => selects(one, object)));
  if (objects.length === 0 || found.some(holdsImage)) {
    context.warnOfAll(otherClustersWarning, `${titleOf(application)} (${withoutCredentials(cluster)})`);
  }
  return [{ objects, namespace: destinationNamespace(application), release: undefined }];
}

export const applicationRenderer: Renderer = {
  kinds: [APPLICATION],
  lookups: LOOKUPS,
  readsFolders: true,
  identity: identityOf,
  async render(ctx, application, context) {
    const cluster = clusterOf(application, context);
    if (!isThisCluster(cluster, context)) return renderForOtherCluster(ctx, context, application, cluster);
    const outputs: RenderOutput[] = [];
    for (const written of renderedSources(application)) {
      outputs.push(await renderSource(ctx, context, await openSource(ctx, context, application, written)));
    }
    return asSynced(application, outputs);
  },
};
