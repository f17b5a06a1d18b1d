// The deploy that follows a pull: applies it, and reads from the kubelets' events whether its pods had to download.
import { expect } from 'vitest';
import { adminKubeconfig, objects } from './api.js';
import { EXTRA_TAINT } from './names.js';
import { eventually } from './wait.js';

/** The options of `scene.image` and `scene.work` for an image that a workload can run. */
export const RUNNABLE = { shell: true, pause: true };

const NOT_OURS = 'app.kubernetes.io/managed-by!=kube-prepull';

/** A Deployment with a container for each image, confined to `nodes` if given. `spec` adds to its pods' spec. */
export function deployment({ name = 'app', namespace, images, nodes, replicas = 1, labels, annotations, spec }) {
  const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: nodes }];
  const placement = nodes && {
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
    tolerations: [{ key: EXTRA_TAINT, operator: 'Exists' }],
  };
  const containers = images.map((image, index) => ({ name: `main-${index}`, image }));
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name, ...labels }, annotations },
        spec: { terminationGracePeriodSeconds: 1, containers, ...placement, ...spec },
      },
    },
  };
}

/**
 * Applies objects, by default in the scene's namespace, and waits until the containers of their new pods have started.
 * Gives `{ pods, downloads }`. A download is `{ namespace, pod, node, image }`, and any pull counts, so a container
 * under `imagePullPolicy: Always` always has one.
 */
export async function applyDeploy(scene, manifests, { seconds = 90 } = {}) {
  const items = [manifests].flat().map((item) => ({
    ...item,
    metadata: { ...item.metadata, namespace: item.metadata.namespace ?? scene.namespace },
  }));
  const namespaces = [...new Set(items.map(({ metadata }) => metadata.namespace))];
  const listAll = async (resource, query) =>
    (await Promise.all(namespaces.map((namespace) => objects(namespace).list(resource, query)))).flat();
  const earlier = new Set((await listAll('pods')).map(({ metadata }) => metadata.uid));

  const file = scene.file('deploy.json', { apiVersion: 'v1', kind: 'List', items });
  // Otherwise kubectl has the API server build its whole OpenAPI document.
  const apply = ['apply', '--server-side', '--force-conflicts', '--validate=false', '--filename', file];
  const applied = await scene.spawn(['kubectl', '--kubeconfig', adminKubeconfig, ...apply]).done;
  expect(applied.code, applied.output).toBe(0);

  return eventually(async () => {
    const pods = (await listAll('pods', { labelSelector: NOT_OURS })).filter((pod) => !earlier.has(pod.metadata.uid));
    const wanted = await Promise.all(items.map(podsWanted));
    expect(pods.length, "the deploy's pods").toBeGreaterThanOrEqual(
      Math.max(
        1,
        wanted.reduce((a, b) => a + b),
      ),
    );
    const events = await listAll('events');
    return { pods, downloads: pods.flatMap((pod) => downloadsOf(pod, events)) };
  }, seconds);
}

/** Applies the deploy, and expects every container to start from an image that its node held. */
export async function expectNoDownload(scene, manifests, options) {
  const deployed = await applyDeploy(scene, manifests, options);
  expect(deployed.downloads, "the deploy's downloads").toEqual([]);
  return deployed;
}

async function podsWanted({ kind, metadata, spec }) {
  if (kind === 'Deployment' || kind === 'StatefulSet') return spec.replicas ?? 1;
  if (kind !== 'DaemonSet') return kind === 'Pod' || kind === 'Job' ? 1 : 0;
  const { status } = await objects(metadata.namespace).get('daemonsets', metadata.name);
  return Math.max(1, status.desiredNumberScheduled);
}

/** Throws until each container has its `Pulled` and `Started` events, so a lost event cannot pass for a warm start. */
function downloadsOf({ metadata, spec }, allEvents) {
  const events = allEvents.filter(({ involvedObject }) => involvedObject.uid === metadata.uid);
  const story = `${metadata.name}:\n${events.map(({ reason, message }) => `${reason}: ${message}`).join('\n')}\n`;
  return [...(spec.initContainers ?? []), ...spec.containers].flatMap(({ name, image }) => {
    const reasons = events
      .filter(({ involvedObject }) => involvedObject.fieldPath?.endsWith(`{${name}}`))
      .map(({ reason }) => reason);
    expect(reasons, story).toEqual(expect.arrayContaining(['Pulled', 'Started']));
    if (!reasons.includes('Pulling')) return [];
    return { namespace: metadata.namespace, pod: metadata.name, node: spec.nodeName, image };
  });
}
