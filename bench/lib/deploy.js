// Deployments on the lab: their manifests, and how long a change of image takes to roll out.
import { apiClient } from './api.js';
import { until } from './nodes.js';

const deploymentsIn = (namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments`;

export async function createNamespace(name) {
  const api = apiClient();
  if (await api.send('GET', `/api/v1/namespaces/${name}`)) return;
  await api.send('POST', '/api/v1/namespaces', { metadata: { name } });
  await until('the namespace is ready', () => api.send('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`));
}

/** One pod of each version on each node. `pod` adds to the pods' spec. */
export function deployment({ name = 'web', namespace, image, replicas = 1, strategy, pod }) {
  const matchLabels = { app: name };
  const spread = {
    topologyKey: 'kubernetes.io/hostname',
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels },
    matchLabelKeys: ['pod-template-hash'],
  };
  const containers = [{ name: 'main', image }];
  const spec = { terminationGracePeriodSeconds: 1, topologySpreadConstraints: [spread], containers, ...pod };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas,
      strategy: { type: strategy },
      selector: { matchLabels },
      template: { metadata: { labels: matchLabels }, spec },
    },
  };
}

/** Applies it. Gives the seconds until the first new pod is ready and until all are, and how many pods downloaded. */
export async function rollOut(manifest) {
  const api = apiClient();
  const { name, namespace } = manifest.metadata;
  const { replicas, template } = manifest.spec;
  const [{ image }] = template.spec.containers;
  const readyAt = new Map();
  const stop = await api.watch(`/api/v1/namespaces/${namespace}/pods`, ({ metadata, spec, status }) => {
    const isReady = spec.containers[0].image === image && status.containerStatuses?.[0].ready;
    if (isReady && !readyAt.has(metadata.name)) readyAt.set(metadata.name, performance.now());
  });
  const started = performance.now();
  const changed = await api.send('PATCH', `${deploymentsIn(namespace)}/${name}`, manifest);
  if (!changed) await api.send('POST', deploymentsIn(namespace), manifest);
  await until('the rollout is done', () => readyAt.size >= replicas).finally(stop);

  const { items } = await api.send('GET', `/api/v1/namespaces/${namespace}/events?fieldSelector=reason=Pulling`);
  const seconds = [...readyAt.values()].map((at) => (at - started) / 1000);
  return {
    first: Math.min(...seconds),
    all: Math.max(...seconds),
    downloads: items.filter(({ involvedObject }) => readyAt.has(involvedObject.name)).length,
  };
}

/** Waits until the namespace holds just so many pods. */
export function untilPods(namespace, count) {
  const api = apiClient();
  const isSo = async () => (await api.send('GET', `/api/v1/namespaces/${namespace}/pods`)).items.length === count;
  return until('the old pods have ended', isSo);
}

export async function deleteDeployment({ metadata: { name, namespace } }) {
  await apiClient().send('DELETE', `${deploymentsIn(namespace)}/${name}`);
  await untilPods(namespace, 0);
}
