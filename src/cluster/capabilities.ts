import { asList, dig } from '../base/data.ts';
import type { Cluster } from './cluster.ts';

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json';

/** What a chart sees as `.Capabilities` when it is installed in this cluster. */
export async function capabilities(cluster: Cluster): Promise<{ version: string; apis: string[] }> {
  const read = (path: string, Accept: string) =>
    cluster.json({ method: 'GET', verb: 'get', resource: path, namespace: undefined, path, headers: { Accept } });
  const [version, ...lists] = await Promise.all([
    read('/version', 'application/json'),
    read('/api', AGGREGATED),
    read('/apis', AGGREGATED),
  ]);
  // Servers older than 1.30 answer with `groups`, which name no kinds.
  const groups = lists.flatMap((list) => asList(dig(list, 'items') ?? dig(list, 'groups')));
  const apis = groups.flatMap((group) =>
    asList(dig(group, 'versions')).flatMap((served) => {
      const api = [dig(group, 'metadata', 'name') ?? dig(group, 'name'), dig(served, 'version')]
        .filter(Boolean)
        .join('/');
      return [api, ...asList(dig(served, 'resources')).map((one) => `${api}/${dig(one, 'responseKind', 'kind')}`)];
    }),
  );
  return { version: String(dig(version, 'gitVersion')), apis };
}
