// The least that any puller which asks a kubelet can take: DaemonSets whose containers are never made.
import { apiClient } from './api.js';
import { untilPods } from './deploy.js';
import { until } from './nodes.js';

const NEVER_MADE = [{ name: 'X', valueFrom: { resourceFieldRef: { containerName: 'none', resource: 'limits.cpu' } } }];

/** `pullers` each have a `namespace`, `images`, and perhaps more for the pod's `spec`. Gives the seconds until the last pull. */
export async function barePull(pullers, nodeCount) {
  const api = apiClient(pullers.length + 1);
  const name = `bare-${Date.now()}`;
  const pulledAt = new Map();
  const stop = await api.watch('/api/v1/events', ({ involvedObject: { name: pod, fieldPath = '' }, reason }) => {
    const key = `${pod} ${fieldPath}`;
    const isOurs = pod.startsWith(name) && fieldPath.startsWith('spec.containers');
    if (isOurs && ['Pulled', 'Failed'].includes(reason) && !pulledAt.has(key)) pulledAt.set(key, performance.now());
  });
  const pathOf = ({ namespace }) => `/apis/apps/v1/namespaces/${namespace}/daemonsets`;
  const create = (puller) => {
    const containers = puller.images.map((image, index) => ({ name: `image-${index}`, image, env: NEVER_MADE }));
    const spec = { terminationGracePeriodSeconds: 1, automountServiceAccountToken: false, containers, ...puller.spec };
    const template = { metadata: { labels: { name } }, spec };
    return api.send('POST', pathOf(puller), {
      metadata: { name },
      spec: { selector: { matchLabels: { name } }, template },
    });
  };
  const started = performance.now();
  await Promise.all(pullers.map(create));
  const expected = pullers.flatMap(({ images }) => images).length * nodeCount;
  await until('the bare pods have pulled', () => pulledAt.size >= expected).finally(stop);
  await Promise.all(pullers.map((puller) => api.send('DELETE', `${pathOf(puller)}/${name}`)));
  for (const { namespace } of pullers) await untilPods(namespace, 0);
  return (Math.max(...pulledAt.values()) - started) / 1000;
}
