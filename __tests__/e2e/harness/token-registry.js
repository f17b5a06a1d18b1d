// A real registry over the lab's images, behind a token service that knows one login.
import { createPrivateKey, sign, X509Certificate } from 'node:crypto';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'vitest';
import { lab, runLab } from '../../../scripts/lib/lab.js';
import { certificate } from './api.js';
import { listen } from './listener.js';
import { eventually } from './wait.js';

function tokenFor(access) {
  const { cert, key } = certificate();
  const header = { typ: 'JWT', alg: 'RS256', x5c: [new X509Certificate(cert).raw.toString('base64')] };
  const claims = { iss: 'lab', aud: 'lab', sub: 'lab', exp: Math.floor(Date.now() / 1000) + 600, access };
  const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), createPrivateKey(key)).toString('base64url')}`;
}

/** Gives `{ registry, username, password }`, as `lab.privateRegistry` does. */
export async function tokenRegistry(scene) {
  const { username, password } = lab.privateRegistry;
  const service = createServer(({ method, url, headers }, response) => {
    if (method !== 'GET') return response.writeHead(404).end();
    const [type, name] = new URL(url, 'http://service').searchParams.get('scope').split(':');
    const isKnown = headers.authorization === `Basic ${btoa(`${username}:${password}`)}`;
    response.end(JSON.stringify({ token: tokenFor(isKnown ? [{ type, name, actions: ['pull'] }] : []) }));
  });
  const realm = `http://${(await listen(scene, service)).address}/token`;
  const config = scene.file('registry.yaml', {
    version: '0.1',
    http: { addr: `${lab.host}:0` },
    storage: { filesystem: { rootdirectory: join(lab.state, 'registry') } },
    auth: { token: { realm, service: 'lab', issuer: 'lab', rootcertbundle: join(lab.state, 'api.crt') } },
  });
  const started = scene.spawn([join(lab.ctr, '../docker-registry'), 'serve', config]);
  started.done.catch(() => {});
  await eventually(() => expect(started.output()).toMatch(/listening on/));
  const [, registry] = /listening on ([\d.:]+)/.exec(started.output());
  await runLab('direct', registry);
  return { registry, username, password };
}
