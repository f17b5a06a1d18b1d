// Knows Argo CD's clusters, from their Secrets in the sources, and tells which of them an Application deploys to.
import { asMap, asString, asStringMap, type Fields, getPath } from '../../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../../cannot-render.ts';
import type { Manifest } from '../../extraction.ts';
import { type KindSelector, SECRET, selects } from '../../kinds.ts';
import { meetsSelector } from '../../label-selector.ts';
import { dataOf, describeObject, titleOf } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import { APPLICATION } from './kinds.ts';
import { dnsName, type Row } from './rows.ts';
import { isUnset } from './source.ts';

export const CLUSTER_SECRET: KindSelector = {
  ...SECRET,
  where: ({ body }) => getPath(body, 'metadata', 'labels', 'argocd.argoproj.io/secret-type') === 'cluster',
};

/** The cluster that Argo CD runs in. */
export const IN_CLUSTER = 'in-cluster';

/** One spelling for a cluster's name or server URL. */
function clusterKey(nameOrUrl: string, { allSources }: ObjectContext): string {
  const isUrl = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);
  const secrets = isUrl(nameOrUrl) || nameOrUrl === IN_CLUSTER ? [] : allSources.list(CLUSTER_SECRET).map(dataOf);
  const server = secrets.find((data) => data.get('name') === nameOrUrl)?.get('server') ?? nameOrUrl;
  if (!isUrl(server)) return nameOrUrl;
  const { origin, pathname } = new URL(server);
  const url = origin + pathname.replace(/\/$/, '');
  return /^https:\/\/kubernetes\.default(?:\.svc(?:\.cluster\.local)?)?$/.test(url) ? IN_CLUSTER : url;
}

/**
 * Where an object deploys to. An Application that was itself sent to another cluster belongs to the Argo CD there, for
 * which that cluster is in-cluster.
 */
export function clusterOf(object: Manifest, context: ObjectContext): string {
  const applications = [...context.rendering.chain, object].filter((one) => selects(APPLICATION, one));
  const clusters = applications.map(({ body }) => {
    const { server, name } = asMap(getPath(body, 'spec', 'destination'));
    return clusterKey(asString(server) ?? asString(name) ?? IN_CLUSTER, context);
  });
  return clusters.findLast((cluster) => cluster !== IN_CLUSTER) ?? IN_CLUSTER;
}

export function isThisCluster(cluster: string, context: ObjectContext): boolean {
  const { destination } = context.options;
  return (destination.length > 0 ? destination : [IN_CLUSTER]).some((one) => clusterKey(one, context) === cluster);
}

/** Objects of one name may differ, as each environment's `root` does, and then each is rendered. */
export function identityOf(object: Manifest, context: ObjectContext): string {
  return JSON.stringify([object.kind, object.namespace, object.name, object.body.spec, clusterOf(object, context)]);
}

function clusterRow(secret: Manifest): Row {
  const data = dataOf(secret);
  const [name, server] = [data.get('name'), data.get('server')];
  if (name === null || server === null) {
    throw new CannotRender(
      `its clusters generator selects ${describeObject(secret)}, whose name or server is encrypted`,
      'encrypt only its key config, or add the output of `argocd appset generate -o yaml` to manifests',
    );
  }
  const { labels, annotations } = asMap(secret.body.metadata);
  const metadata = { labels: asStringMap(labels), ...(annotations ? { annotations: asStringMap(annotations) } : {}) };
  return {
    name: name ?? '',
    nameNormalized: dnsName(name ?? ''),
    server,
    project: data.get('project') ?? '',
    metadata,
  };
}

/** The rows of the clusters generator. Argo CD's own cluster needs no Secret, and then has no labels to select by. */
export function clusterRows(set: Manifest, { selector }: Fields, context: ObjectContext): Row[] {
  const secrets = context.allSources.list(CLUSTER_SECRET);
  const keyOf = (secret: Manifest) => clusterKey(dataOf(secret).get('server') ?? '', context);
  const isKnown = [IN_CLUSTER, ...secrets.map(keyOf)].some((cluster) => isThisCluster(cluster, context));
  const labelsOf = ({ body }: Manifest) => asStringMap(getPath(body, 'metadata', 'labels'));
  const selected = secrets.filter((secret) => whileParsing(() => meetsSelector(selector, labelsOf(secret))));
  const rows = [...new Map(selected.map(clusterRow).map((row) => [row.name, row])).values()];
  if (secrets.length === 0 || !isKnown) {
    throw new CannotRender(
      "its clusters generator needs this cluster's Secret, which is not in the sources",
      'add a Secret with its labels, name and server, and no credentials, to manifests',
    );
  }
  if (secrets.some((secret) => keyOf(secret) === IN_CLUSTER)) return rows;
  if (isUnset(selector)) {
    return [
      ...rows,
      { name: IN_CLUSTER, nameNormalized: IN_CLUSTER, server: 'https://kubernetes.default.svc', project: '' },
    ];
  }
  if (rows.length === 0 && isThisCluster(IN_CLUSTER, context)) {
    context.warnOnce(
      `the clusters generator of ${titleOf(set)} selects no Secret in the sources; ` +
        'if this cluster has one elsewhere, add its labels, name and server to manifests',
    );
  }
  return rows;
}
