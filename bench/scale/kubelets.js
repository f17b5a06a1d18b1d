// Plays the kubelets of many nodes against the lab's real API server, scheduler and controllers.
import { setTimeout as sleep } from 'node:timers/promises';
import { apiClient } from '../lib/api.js';
import { PODS, until } from '../lib/nodes.js';
import { range } from '../lib/sample.js';
import { nodeName, nodeObject, podStatuses } from './objects.js';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
/** The lab calls a node NotReady after 20 s without a renewal. */
const RENEW_SECONDS = 10;

export async function simulateKubelets() {
  const [api, heart] = [apiClient(8), apiClient(16)];
  const taken = new Set();
  const shown = new Map();
  let [nodes, isStopped] = [0, false];
  const complain = (error) => isStopped || console.error(`   simulated kubelet: ${error.message.slice(0, 200)}`);
  const lease = () => ({ renewTime: new Date().toISOString().replace('Z', '000Z') });

  async function beat(name) {
    await sleep(Math.random() * RENEW_SECONDS * 1000, undefined, { ref: false });
    while (!isStopped) {
      heart.send('PATCH', `${LEASES}/${name}`, { spec: lease() }).catch(complain);
      await sleep(RENEW_SECONDS * 1000, undefined, { ref: false });
    }
  }

  async function register(name) {
    await api.send('POST', '/api/v1/nodes', nodeObject(name));
    await heart.send('POST', LEASES, { metadata: { name }, spec: { holderIdentity: name, ...lease() } });
    void beat(name);
  }

  async function play({ metadata, spec }) {
    const path = `${PODS}/${metadata.name}`;
    if (metadata.deletionTimestamp) return api.send('DELETE', path, { gracePeriodSeconds: 0 });
    const images = spec.containers.map(({ image }) => image);
    for (const status of podStatuses(spec)) {
      // A node may get its images from several pods.
      if (status.phase === 'Running') shown.set(spec.nodeName, [...(shown.get(spec.nodeName) ?? []), ...images]);
      await api.send('PATCH', `${path}/status`, { status });
    }
  }

  const stopWatching = await apiClient().watch(PODS, (pod) => {
    const step = `${pod.metadata.uid} ${Boolean(pod.metadata.deletionTimestamp)}`;
    if (!pod.spec.nodeName || taken.has(step)) return;
    taken.add(step);
    play(pod).catch(complain);
  });

  return {
    /** For each node, the images that its kubelet has reported. */
    shown,
    async growTo(count) {
      await Promise.all(range(count - nodes).map((number) => register(nodeName(nodes + number))));
      nodes = count;
      // A new node is tainted until the node controller has seen that it is Ready.
      const isUsable = async () => (await api.send('GET', '/api/v1/nodes')).items.every(({ spec }) => !spec.taints);
      await until('the simulated nodes are untainted', async () => (await isUsable()) || sleep(2000, false));
    },
    stop() {
      isStopped = true;
      stopWatching();
    },
  };
}
