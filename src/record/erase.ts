import type { Cluster } from '../cluster/cluster.ts';
import { unless, unlessForbidden } from '../cluster/errors.ts';
import { MANAGED_BY, MANAGER, type Objects } from '../cluster/kinds.ts';
import { OWN_CONFIG_MAP } from './place.ts';
import { isUnadopted } from './read.ts';
import { annotationFor } from './record.ts';

async function holders(cluster: Cluster, key: string, named: string | undefined): Promise<string[]> {
  const holding = (configMap: Objects['configmaps'] | undefined) =>
    configMap?.metadata?.annotations?.[key] === undefined ? [] : [configMap.metadata.name ?? ''];
  const among = async (names: readonly string[]) =>
    (await Promise.all(names.map((name) => cluster.get('configmaps', name)))).flatMap(holding);
  if (named) return among([named]);
  return (
    (await cluster.list('configmaps', {}, holding).catch(unlessForbidden))?.flat() ?? among([OWN_CONFIG_MAP, 'hub'])
  );
}

/** Whether we made it, and it holds no one's record. */
function isSpent(configMap: Objects['configmaps']): boolean {
  const { metadata, data, binaryData } = configMap;
  const keys = Object.keys({ ...metadata?.annotations, ...data, ...binaryData });
  if (isUnadopted(configMap)) return !keys.some((key) => key.startsWith(annotationFor('')));
  return keys.length === 0 && metadata?.labels?.[MANAGED_BY] === MANAGER;
}

/** Erases an id's record wherever it is, and a ConfigMap that we made only for it. Returns how many there were. */
export async function eraseRecord(cluster: Cluster, id: string, named: string | undefined): Promise<number> {
  const key = annotationFor(id);
  const names = await holders(cluster, key, named);
  for (const name of names) {
    const left = await cluster.patch('configmaps', name, { metadata: { annotations: { [key]: null } } });
    const preconditions = { resourceVersion: left.metadata?.resourceVersion };
    if (isSpent(left)) await cluster.delete('configmaps', name, { preconditions }).catch(unless(409));
  }
  return names.length;
}
