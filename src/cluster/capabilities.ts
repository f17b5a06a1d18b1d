// Reads the cluster's version and APIs, for Helm.
import type { RunContext } from '../context.ts';
import { asList, asString, getPath } from '../yaml/fields.ts';
import type { ClusterReader } from './cluster.ts';
import { ignoreForbidden } from './errors.ts';

/** Kubernetes 1.27 to 1.29 serve only the beta, which has the same fields. */
const AGGREGATED = [
  'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList',
  'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList',
  'application/json',
].join(',');

/** Every account may read this and the APIs, unless the cluster's default roles were changed. */
export async function readVersion(ctx: RunContext, cluster: ClusterReader): Promise<string | undefined> {
  return asString(
    getPath(await cluster.getRaw(ctx, '/version', 'application/json').catch(ignoreForbidden), 'gitVersion'),
  );
}

/** What a chart sees as `.Capabilities.APIVersions` when it is installed in this cluster. */
export async function readApis(ctx: RunContext, cluster: ClusterReader): Promise<string[]> {
  const lists = await Promise.all(
    ['/api', '/apis'].map((path) => cluster.getRaw(ctx, path, AGGREGATED).catch(ignoreForbidden)),
  );
  // Servers older than 1.27 answer with `groups`, which name no kinds.
  const groups = lists.flatMap((list) => asList(getPath(list, 'items') ?? getPath(list, 'groups')));
  return groups.flatMap((group) =>
    asList(getPath(group, 'versions')).flatMap((served) => {
      const api = [getPath(group, 'metadata', 'name') ?? getPath(group, 'name'), getPath(served, 'version')]
        .filter(Boolean)
        .join('/');
      return [
        api,
        ...asList(getPath(served, 'resources')).map((one) => `${api}/${getPath(one, 'responseKind', 'kind')}`),
      ];
    }),
  );
}
