// A stand-in for the API server, on loopback: it lists nodes, and answers a DaemonSet with the events of its pods.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { timed } from '../lib/process.js';
import { range } from '../lib/sample.js';
import { scratch } from '../lib/scratch.js';
import { nodeName, nodeObject } from './objects.js';
import { podEvents, pullEvents, stored } from './stream.js';

/** Four times what a scheduler places by default. */
const NODES_A_SECOND = 200;

async function certificate() {
  const [key, cert] = [scratch('key.pem'), scratch('cert.pem')];
  const subject = ['-subj', '/CN=replay', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await timed(['openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, '-keyout', key, '-out', cert]);
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

function kubeconfigFor(port, cert) {
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': cert.toString('base64') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'replay',
    clusters: [{ name: 'replay', cluster }],
    users: [{ name: 'replay', user: { token: 'replay-token' } }],
    contexts: [{ name: 'replay', context: { cluster: 'replay', user: 'replay' } }],
  };
  return scratch('kubeconfig', JSON.stringify(config));
}

/** Serves one run. */
export async function replayServer(nodes) {
  const requests = [];
  let pulls;
  const shown = [];
  let [daemonSet, pods, createdAt, sent] = [undefined, undefined, 0, 0];

  function list(resource, query) {
    const metadata = { resourceVersion: '0' };
    if (resource !== 'nodes') return { metadata, items: resource === 'daemonsets' && daemonSet ? [daemonSet] : [] };
    const from = Number(query.get('continue'));
    const to = Math.min(from + Number(query.get('limit') ?? nodes), nodes);
    const items = range(to - from).map((number) => stored(nodeObject(nodeName(from + number)), '0'));
    const rest = to < nodes ? { continue: String(to), remainingItemCount: nodes - to } : {};
    return { metadata: { ...metadata, ...rest }, items };
  }

  function eventAt(resource, query, version) {
    if (!daemonSet) return undefined;
    if (resource === 'daemonsets' && version === 1) return `${JSON.stringify({ type: 'ADDED', object: daemonSet })}\n`;
    const share = (((performance.now() - createdAt) / 1000) * NODES_A_SECOND) / nodes;
    if (resource === 'events' && query.get('fieldSelector') !== 'type=Warning') {
      // They follow the pods that they are about.
      return version <= (pulls.count * sent) / pods.count ? pulls.line(version) : undefined;
    }
    if (resource !== 'pods' || version > pods.count * Math.min(share, 1)) return undefined;
    sent = version;
    if (sent === pods.count) shown.push(...daemonSet.spec.template.spec.containers.map(({ image }) => image));
    return pods.line(version);
  }

  async function watch(resource, query, response) {
    const end = performance.now() + Number(query.get('timeoutSeconds') ?? 60) * 1000;
    response.flushHeaders();
    for (let version = Number(query.get('resourceVersion')); performance.now() < end && !response.destroyed; ) {
      const line = eventAt(resource, query, version + 1);
      if (line) version++;
      await (line ? new Promise((resolve) => response.write(line, resolve)) : sleep(10));
    }
    response.end();
  }

  function write(method, resource, object) {
    if (method === 'POST' && resource === 'daemonsets') {
      const status = { observedGeneration: 1, desiredNumberScheduled: nodes };
      daemonSet = stored({ ...object, metadata: { ...object.metadata, generation: 1 }, status }, '1');
      pulls = pullEvents(daemonSet, nodes);
      [pods, createdAt, sent] = [podEvents(daemonSet, nodes), performance.now(), 0];
    }
    return { ...object, metadata: { ...object.metadata, uid: 'replayed', generation: 1 } };
  }

  const keys = await certificate();
  const server = createServer(keys, async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'https://replay');
    const [resource, name] = pathname.replace(/^.*?\/v1\/(?:namespaces\/[^/]+\/)?/, '').split('/');
    const reading = query.has('watch') ? 'watch' : name ? 'get' : 'list';
    const verb = request.method === 'GET' ? reading : 'write';
    requests.push({ verb, url: request.url });
    if (verb === 'watch') return watch(resource, query, response);
    if (verb === 'get') return response.writeHead(404).end('{"kind":"Status","reason":"NotFound","code":404}');
    const reply = verb === 'list' ? list(resource, query) : write(request.method, resource, await json(request));
    response.end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    kubeconfig: kubeconfigFor(server.address().port, keys.cert),
    requests,
    /** The images that every node has reported. */
    shown: () => shown,
    close: () => server.close().closeAllConnections(),
  };
}
