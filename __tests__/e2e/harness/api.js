// The tests' own line to the API server, as its administrator. It shares no code with the product.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { lab } from '../../../scripts/lib/lab.js';

export const adminKubeconfig = join(lab.state, 'admin.kubeconfig');
export const certificate = () => ({
  cert: readFileSync(join(lab.state, 'api.crt')),
  key: readFileSync(join(lab.state, 'api.key')),
});

const GROUPS = {
  'apis/apps/v1': ['daemonsets', 'deployments', 'statefulsets', 'controllerrevisions'],
  'apis/batch/v1': ['jobs'],
  'apis/rbac.authorization.k8s.io/v1': ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'],
  'apis/admissionregistration.k8s.io/v1': ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'],
  'apis/scheduling.k8s.io/v1': ['priorityclasses'],
  'apis/node.k8s.io/v1': ['runtimeclasses'],
  'apis/resource.k8s.io/v1': ['deviceclasses', 'resourceslices', 'resourceclaims', 'resourceclaimtemplates'],
};

let admin;

/** Resolves to `{ status, body }`, whatever the status. */
export function call(method, path, body) {
  admin ??= {
    agent: new Agent({ keepAlive: true, ca: certificate().cert }),
    token: load(readFileSync(adminKubeconfig, 'utf8')).users[0].user.token,
  };
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const payload = body ? JSON.stringify(body) : '';
  const headers = {
    authorization: `Bearer ${admin.token}`,
    'content-type': type,
    'content-length': Buffer.byteLength(payload),
    'user-agent': 'lab-tests',
  };
  return new Promise((resolve, reject) => {
    const sent = request(lab.server + path, { method, headers, agent: admin.agent }, (response) => {
      json(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    });
    sent.on('error', reject).end(payload);
  });
}

async function send(method, path, body) {
  const reply = await call(method, path, body);
  if (reply.status === 404 && (method === 'GET' || method === 'DELETE')) return undefined;
  if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.body.message}`);
  return reply.body;
}

/** The objects of one namespace, or without one, those of the cluster. Resources go by their plural names. */
export function objects(namespace) {
  const path = (resource, ...rest) => {
    const group = Object.keys(GROUPS).find((key) => GROUPS[key].includes(resource)) ?? 'api/v1';
    return ['', group, ...(namespace ? ['namespaces', namespace] : []), resource, ...rest].join('/');
  };
  return {
    path,
    /** Undefined if there is none. */
    get: (resource, name) => send('GET', path(resource, name)),
    list: async (resource, query = {}) => (await send('GET', `${path(resource)}?${new URLSearchParams(query)}`)).items,
    create: (resource, object) => send('POST', path(resource), object),
    post: (resource, name, subresource, body) => send('POST', path(resource, name, subresource), body),
    patch: (resource, name, patch) => send('PATCH', path(resource, name), patch),
    delete: (resource, name, options) => send('DELETE', path(resource, name), options),
  };
}

export const cluster = objects();

/** Whether a kubelet's `Pulled` event gives the image's size, as it does from Kubernetes 1.30. */
export async function eventsGiveSizes() {
  const { body } = await call('GET', '/version');
  return Number.parseInt(body.minor, 10) >= 30;
}
