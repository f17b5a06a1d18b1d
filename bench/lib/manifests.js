// Generates manifests like those of a large cluster's repository.
import { dump } from 'js-yaml';
import { range } from './sample.js';

export const IMAGE_COUNT = 200;
const POOLS = 10;

function application(name, image, pool) {
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': 'bench' };
  const metadata = { name, namespace: 'apps', labels };
  const container = {
    name: 'main',
    image,
    args: ['--listen=:8080', '--config=/etc/app/config.ini'],
    env: range(8).map((index) => ({ name: `SETTING_${index}`, value: `value-${index}` })),
    ports: [{ name: 'http', containerPort: 8080 }],
    readinessProbe: { httpGet: { path: '/healthz', port: 'http' }, periodSeconds: 10 },
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    volumeMounts: [{ name: 'config', mountPath: '/etc/app' }],
  };
  const pod = { nodeSelector: { pool }, containers: [container], volumes: [{ name: 'config', configMap: { name } }] };
  const deployment = { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
  const config = range(10).map((index) => `option_${index} = on\n`);
  return [
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: deployment },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: labels, ports: [{ port: 80, targetPort: 'http' }] },
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'config.ini': config.join('') } },
  ];
}

/** A Deployment, a Service and a ConfigMap, again and again under new names, up to this size. */
export function manifestsOf(mb) {
  const objects = application('NAME', 'IMAGE', 'POOL');
  const pattern = objects.map((object) => `---\n${dump(object, { noRefs: true })}`).join('');
  const parts = [];
  for (let index = 0, bytes = 0; bytes < mb * 1e6; index++) {
    const words = {
      NAME: `app-${index}`,
      IMAGE: `registry.test/bench/app-${index % IMAGE_COUNT}:1.2.3`,
      POOL: `pool-${index % POOLS}`,
    };
    parts.push(pattern.replace(/NAME|IMAGE|POOL/g, (word) => words[word]));
    bytes += parts.at(-1).length;
  }
  return parts.join('');
}
