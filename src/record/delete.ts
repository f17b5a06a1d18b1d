// Finds the records in a namespace, and deletes one.

import type { Cluster, ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden, ignoreStatus, isForbidden } from '../cluster/errors.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, metadataName, type ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { DEFAULT_CONFIG_MAP, type RecordOptions } from './location.ts';
import { isUnadopted } from './read.ts';
import { type PullRecord, parseRecord, recordAnnotation } from './record.ts';

/** The ConfigMaps that may hold records, each with the ids that it does. */
async function findRecords(
  ctx: RunContext,
  cluster: ClusterReader,
  { id, namespace, configMap: named }: RecordOptions,
): Promise<{ name: string; ids: string[]; own: PullRecord | undefined }[]> {
  const prefix = recordAnnotation('');
  const recordsIn = (configMap: ObjectTypes['configmaps']) => {
    const keys = Object.keys(configMap.metadata?.annotations ?? {}).filter((key) => key.startsWith(prefix));
    const own = parseRecord(configMap.metadata?.annotations?.[recordAnnotation(id)]);
    return { name: metadataName(configMap), ids: keys.map((key) => key.slice(prefix.length)), own };
  };
  const among = async (names: readonly string[]) => {
    const found = await Promise.all(names.map((name) => cluster.get(ctx, 'configmaps', namespace, name)));
    return found.flatMap((configMap) => (configMap ? [recordsIn(configMap)] : []));
  };
  if (named) return among([named]);
  const listed = await cluster.list(ctx, 'configmaps', namespace, {}, recordsIn).catch(ignoreForbidden);
  if (listed) return listed;
  // The account of mode pull may read only the ConfigMap that holds its record, which is one of these two.
  const [own, hub] = await Promise.all([DEFAULT_CONFIG_MAP, 'hub'].map((name) => among([name]).catch(ignoreForbidden)));
  return own || hub ? [...(own ?? []), ...(hub ?? [])] : among([DEFAULT_CONFIG_MAP]);
}

export async function listRecordIds(
  ctx: RunContext,
  cluster: ClusterReader,
  options: RecordOptions,
): Promise<string[]> {
  return (await findRecords(ctx, cluster, options)).flatMap(({ ids }) => ids);
}

/** Whether we made it, and it holds no one's record. */
function isEmptyAndOurs(configMap: ObjectTypes['configmaps']): boolean {
  const { metadata, data, binaryData } = configMap;
  const keys = Object.keys({ ...metadata?.annotations, ...data, ...binaryData });
  if (isUnadopted(configMap)) return !keys.some((key) => key.startsWith(recordAnnotation('')));
  return keys.length === 0 && metadata?.labels?.[MANAGED_BY_LABEL] === FIELD_MANAGER;
}

/** Deletes an id's record wherever it is, and a ConfigMap that we made only for it. Returns how many there were. */
export async function deleteRecord(ctx: RunContext, cluster: Cluster, options: RecordOptions): Promise<number> {
  const { id, namespace } = options;
  const key = recordAnnotation(id);
  const names = (await findRecords(ctx, cluster, options))
    .filter(({ ids }) => ids.includes(id))
    .map(({ name }) => name);
  for (const name of names) {
    const left = await cluster.patch(ctx, 'configmaps', namespace, name, {
      metadata: { annotations: { [key]: null } },
    });
    const preconditions = { resourceVersion: left.metadata?.resourceVersion };
    // An account that may not delete it leaves an empty ConfigMap, which holds no record.
    if (isEmptyAndOurs(left))
      await cluster.delete(ctx, 'configmaps', namespace, name, { preconditions }).catch(ignoreStatus(403, 409));
  }
  return names.length;
}

/** Deletes the copies that hubs in other namespaces hold under `guestId`. A namespace that is gone took our Role along. */
export async function deleteHubRecords(
  ctx: RunContext,
  cluster: Cluster,
  options: RecordOptions,
  guestId: string,
): Promise<number> {
  const namespaces = (await findRecords(ctx, cluster, options)).flatMap(({ own }) => own?.hubNamespaces ?? []);
  let count = 0;
  for (const namespace of namespaces) {
    try {
      count += await deleteRecord(ctx, cluster, { id: guestId, namespace, configMap: undefined });
    } catch (error) {
      if (!isForbidden(error)) throw error;
      ctx.log.warn(`${error.message}, so a hub that is still there keeps its copy of the record`);
    }
  }
  return count;
}
