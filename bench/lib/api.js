// The benchmark's own line to the lab's API server, as its administrator.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { lab } from '../../scripts/lib/lab.js';

export const ADMIN_KUBECONFIG = join(lab.state, 'admin.kubeconfig');

/** Requests beyond `connections` queue, and hold up no other client's. */
export function apiClient(connections = 4) {
  const agent = new Agent({ keepAlive: true, maxSockets: connections, ca: readFileSync(join(lab.state, 'api.crt')) });
  const [, token] = /token: "(\w+)"/.exec(readFileSync(ADMIN_KUBECONFIG, 'utf8'));

  function open(method, path, body) {
    const payload = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
    };
    return new Promise((resolve, reject) => {
      request(lab.server + path, { method, headers, agent }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  return {
    /** Undefined if there is no such object. */
    async send(method, path, body) {
      const response = await open(method, path, body);
      const reply = await text(response);
      if (response.statusCode === 404) return undefined;
      if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${reply}`);
      return JSON.parse(reply);
    },
    /** Gives `take` each object as it changes, and resolves, once connected, to a function that stops. */
    async watch(path, take) {
      let [version, response, isStopped] = ['0', undefined, false];
      const connect = async () => {
        response = await open('GET', `${path}?watch=true&resourceVersion=${version}`);
        // The server ends a watch whose reader has fallen behind.
        response.on('end', () => isStopped || connect());
        const lines = createInterface({ input: response }).on('error', () => {});
        lines.on('line', (line) => {
          const { type, object } = JSON.parse(line);
          version = type === 'ERROR' ? '0' : object.metadata.resourceVersion;
          if (type !== 'ERROR') take(object);
        });
      };
      await connect();
      return () => {
        isStopped = true;
        response.destroy();
      };
    },
  };
}
