import type { Cluster } from '../cluster/cluster.ts';
import { isForbidden, unless } from '../cluster/errors.ts';
import { MANAGED_BY, MANAGER, type Objects } from '../cluster/kinds.ts';
import { OWN_CONFIG_MAP } from './place.ts';
import { annotationFor } from './record.ts';

async function holders(cluster: Cluster, key: string, named: string | undefined): Promise<string[]> {
  const holding = (configMap: Objects['configmaps'] | undefined) =>
    configMap?.metadata?.annotations?.[key] === undefined ? [] : [configMap.metadata.name ?? ''];
  const among = async (names: readonly string[]) =>
    (await Promise.all(names.map((name) => cluster.get('configmaps', name)))).flatMap(holding);
  if (named) return among([named]);
  try {
    return (await cluster.list('configmaps', {}, holding)).flat();
  } catch (error) {
    if (isForbidden(error)) return among([OWN_CONFIG_MAP, 'hub']);
    throw error;
  }
}

/** Erases an id's record wherever it is, and our own ConfigMap if that leaves it empty. Returns how many there were. */
export async function eraseRecord(cluster: Cluster, id: string, named: string | undefined): Promise<number> {
  const key = annotationFor(id);
  const names = await holders(cluster, key, named);
  for (const name of names) {
    const { metadata, data, binaryData } = await cluster.patch('configmaps', name, {
      metadata: { annotations: { [key]: null } },
    });
    const isEmpty = Object.keys({ ...metadata?.annotations, ...data, ...binaryData }).length === 0;
    if (isEmpty && metadata?.labels?.[MANAGED_BY] === MANAGER) {
      const preconditions = { resourceVersion: metadata.resourceVersion };
      await cluster.delete('configmaps', name, { preconditions }).catch(unless(409));
    }
  }
  return names.length;
}
