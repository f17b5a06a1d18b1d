// Writes the record, and the chart's key in a way that Helm 3 and 4 accept.

import type { Cluster } from '../cluster/cluster.ts';
import { ApiError, hasStatus } from '../cluster/errors.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, type ObjectTypes } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { Failure } from '../errors.ts';
import { CHART_KEY } from '../plan/checksum.ts';
import { asMap, deepMerge, type Fields, isMap } from '../yaml/fields.ts';
import type { RecordLocation } from './location.ts';
import { NAME_KEY, RELEASE_NAME_ANNOTATION, RELEASE_NAMESPACE_ANNOTATION, readConfigMap } from './read.ts';
import { type PullRecord, parseRecord, recordAnnotation } from './record.ts';

const HELM = 'helm';
const MAX_ATTEMPTS = 8;
/** An apply with a version that nothing has creates the object, and conflicts if someone else just has. */
const ONLY_IF_MISSING = '1';

function pickManagedFields(object: unknown, fields: Fields): Fields {
  const picked = Object.entries(asMap(object)).flatMap(([key, value]) => {
    const inner = fields[`f:${key}`];
    if (!isMap(inner) || Array.isArray(value)) return [];
    return [[key, isMap(value) ? pickManagedFields(value, inner) : value]];
  });
  return Object.fromEntries(picked);
}

/**
 * Helm 4 applies server-side, and fails on a key that another manager owns. So the key is applied as Helm, together
 * with all that Helm owns, since an apply deletes what its manager leaves out.
 */
async function setChartKey(
  ctx: RunContext,
  cluster: Cluster,
  namespace: string,
  current: ObjectTypes['configmaps'],
  key: string,
): Promise<void> {
  const { name, resourceVersion, managedFields = [] } = current.metadata ?? {};
  const helmEntries = managedFields.filter((entry) => entry.manager === HELM);
  const owned = helmEntries.reduce(
    (all, entry) => deepMerge(all, pickManagedFields(current, asMap(entry.fieldsV1))),
    {} as Fields,
  );
  await cluster.apply(
    ctx,
    'configmaps',
    namespace,
    deepMerge(owned, { metadata: { name, resourceVersion }, data: { [CHART_KEY]: key } }),
    HELM,
  );
}

/** False if it is a chart's that is not ours to create. */
async function createConfigMap(
  ctx: RunContext,
  cluster: Cluster,
  { namespace, configMap: name, hook, chartKey, rendered }: RecordLocation,
): Promise<boolean> {
  const metadata = { name, resourceVersion: ONLY_IF_MISSING };
  const release = (hook ?? rendered)?.release;
  if (release?.installer === 'helm') {
    // Helm adopts only what is marked as its own.
    const annotations = { [RELEASE_NAME_ANNOTATION]: release.name, [RELEASE_NAMESPACE_ANNOTATION]: release.namespace };
    const adoptable = { metadata: { ...metadata, labels: { [MANAGED_BY_LABEL]: 'Helm' }, annotations } };
    // A hub's lookup crashes on a ConfigMap without data.
    const data = chartKey ? { [CHART_KEY]: chartKey } : { [NAME_KEY]: name };
    const configMap = hook ? { ...adoptable, data } : adoptable;
    await cluster.apply(ctx, 'configmaps', namespace, configMap, hook ? HELM : FIELD_MANAGER);
    return true;
  }
  if (hook || rendered || name === 'hub') return false;
  await cluster.apply(ctx, 'configmaps', namespace, {
    metadata: { ...metadata, labels: { [MANAGED_BY_LABEL]: FIELD_MANAGER } },
  });
  return true;
}

function fixForRefusal(detail: string): string {
  if (/annotations: Too long/i.test(detail)) {
    return 'its annotations have used up their 256 KiB; delete some, as mode remove does for an id, or name another in configmap';
  }
  if (/(?:exceeded|failed) quota/.test(detail)) {
    return "raise the namespace's quota of ConfigMaps, or name one that exists in configmap";
  }
  return 'allow the write, or name another ConfigMap in configmap';
}

/** The API server's refusals are worded for pullers, and this one is not about them. */
function explainRefusal(error: unknown, { namespace, configMap }: RecordLocation): unknown {
  if (!(error instanceof ApiError) || error.isForbidden || error.isNamespaceMissing || error.status === 401)
    return error;
  const detail = error.problems[0]?.detail ?? '';
  return new Failure({
    cause: 'record-failed',
    message: `the images are on the nodes, but the record cannot be written to ConfigMap ${configMap} in namespace ${namespace}`,
    detail,
    fix: fixForRefusal(detail),
  });
}

/**
 * The chart's key first and our annotation second, in a write of its own, which Helm then leaves alone. Stopping
 * between the two is safe. Returns false if there is no ConfigMap to write to.
 */
export async function writeRecord(
  ctx: RunContext,
  cluster: Cluster,
  location: RecordLocation,
  record: PullRecord,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    try {
      const current = await readConfigMap(ctx, cluster, location);
      if (!current && !(await createConfigMap(ctx, cluster, location))) return false;
      if (current && location.chartKey && current.data?.[CHART_KEY] !== location.chartKey) {
        await setChartKey(ctx, cluster, location.namespace, current, location.chartKey);
      }
      const annotations = { [recordAnnotation(location.id)]: JSON.stringify(record) };
      await cluster.patch(ctx, 'configmaps', location.namespace, location.configMap, { metadata: { annotations } });
      return true;
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !hasStatus(error, 404, 409)) throw explainRefusal(error, location);
    }
  }
}

/** Leaves nothing in a ConfigMap for any id's gate, or a hub's hook, to skip on. Returns whether there was anything. */
export async function voidRecords(
  ctx: RunContext,
  cluster: Cluster,
  { namespace, configMap }: RecordLocation,
): Promise<boolean> {
  const current = await cluster.get(ctx, 'configmaps', namespace, configMap);
  const hasKey = current?.data?.[CHART_KEY] !== undefined;
  if (hasKey) await setChartKey(ctx, cluster, namespace, current, 'void');
  const voided = Object.entries(current?.metadata?.annotations ?? {}).flatMap(([key, text]) => {
    const { format, checksum, hubNamespaces } = (key.startsWith(recordAnnotation('')) && parseRecord(text)) || {};
    const record = { format, checksum, complete: false, chartChecksum: null, images: [], hubNamespaces };
    return format ? [[key, JSON.stringify(record)]] : [];
  });
  const patch = { metadata: { annotations: Object.fromEntries(voided) } };
  if (voided.length > 0) await cluster.patch(ctx, 'configmaps', namespace, configMap, patch);
  return hasKey || voided.length > 0;
}
