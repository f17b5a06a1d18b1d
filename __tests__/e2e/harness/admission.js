// Ways for a namespace to turn pods away. Each takes effect some time after it is created.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import { call, certificate, cluster } from './api.js';
import { listen } from './listener.js';
import { HELPER_IMAGE } from './names.js';
import { eventually } from './wait.js';

/** Waits until a small plain pod is rejected with these words. */
function rejects(scene, words) {
  const container = { name: 'probe', image: HELPER_IMAGE, resources: { requests: { memory: '1Mi' } } };
  const pod = { metadata: { name: 'probe' }, spec: { containers: [container] } };
  return eventually(async () => {
    const { body } = await call('POST', `${scene.objects.path('pods')}?dryRun=All`, pod);
    expect(body.message ?? 'admitted').toMatch(words);
  });
}

export async function enforceRestricted(scene) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.patch('namespaces', scene.namespace, { metadata: { labels } });
  await rejects(scene, /violates PodSecurity/);
}

export async function addQuota(scene, hard) {
  await scene.objects.create('resourcequotas', { metadata: { name: 'tight' }, spec: { hard } });
  await rejects(scene, /(exceeded|failed) quota/);
}

export async function requireMemory(scene, memory, type = 'Container') {
  const limits = [{ type, min: { memory } }];
  await scene.objects.create('limitranges', { metadata: { name: 'floor' }, spec: { limits } });
  await rejects(scene, /minimum memory/);
}

/** A real webhook, served from here. `review` gives the fields of its answer about a new pod. */
async function addWebhook(scene, resource, review) {
  const server = createServer(certificate(), async (incoming, response) => {
    const { apiVersion, kind, request } = await json(incoming);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...review(request.object) } }));
  });
  const { address } = await listen(scene, server);
  const webhook = {
    name: 'team.lab.test',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://${address}/`, caBundle: certificate().cert.toString('base64') },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': scene.namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
  };
  await cluster.create(resource, { metadata: { name: scene.namespace }, webhooks: [webhook] });
  scene.defer(() => cluster.delete(resource, scene.namespace));
}

/** Answers pods without a `team` label with `message`. */
export async function requireTeamLabel(scene, message) {
  const review = (pod) => ({ allowed: Boolean(pod.metadata.labels?.team), status: { message } });
  await addWebhook(scene, 'validatingwebhookconfigurations', review);
  await rejects(scene, /denied the request/);
}

export async function forbidPriorityClasses(scene) {
  const review = ({ metadata, spec }) => ({
    allowed: metadata.name !== 'probe' && !spec.priorityClassName,
    status: { message: 'this tenant may set no priorityClassName' },
  });
  await addWebhook(scene, 'validatingwebhookconfigurations', review);
  await rejects(scene, /denied the request/);
}

/** Changes each new pod with the JSON patch that `patchOf` gives for it. */
export async function mutatePods(scene, patchOf) {
  await addWebhook(scene, 'mutatingwebhookconfigurations', (pod) =>
    pod.metadata.name === 'probe'
      ? { allowed: false }
      : { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patchOf(pod))) },
  );
  await rejects(scene, /denied the request/);
}
