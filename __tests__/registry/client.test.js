// Registries that misbehave as the real one in the cluster suite cannot be made to.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SYSTEM_CLOCK } from '../../src/clock.ts';
import { parseReference } from '../../src/plan/reference.ts';
import { authorize } from '../../src/registry/authorize.ts';
import { RegistryClient } from '../../src/registry/client.ts';
import { dockerCredentials, keyMatches } from '../../src/registry/credentials.ts';
import { currentDigest } from '../../src/registry/manifests.ts';
import { folder } from '../support.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const LOGIN = { kind: 'password', username: 'me', password: 'CANARY' };
const found = (response) => response.writeHead(200, { 'docker-content-digest': DIGEST }).end();

async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => answer(response, request, requests.push(request)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}

function client({ host }, options) {
  const { signal } = new AbortController();
  const registries = new RegistryClient({
    insecure: [host],
    timeoutSeconds: 5,
    credentials: async () => [LOGIN],
    ...options,
  });
  return (name = 'app') =>
    currentDigest({ signal, clock: SYSTEM_CLOCK }, registries, parseReference(`${host}/${name}:1`));
}

test('a registry that does not serve HEAD is asked with GET, and its manifest hashed', async () => {
  const registry = await serve((response, { method }) => response.writeHead(method === 'HEAD' ? 405 : 200).end('{}'));

  expect(await client(registry)()).toBe(`sha256:${createHash('sha256').update('{}').digest('hex')}`);
});

test('a rate limit is waited out, unless it asks for more time than there is', async () => {
  const limited = (seconds) =>
    serve((response, _, count) =>
      count > 1 ? found(response) : response.writeHead(429, { 'retry-after': seconds }).end(),
    );

  expect(await client(await limited(1))()).toBe(DIGEST);
  await expect(client(await limited(3600))()).rejects.toMatchObject({
    kind: 'registry-unavailable',
    message: expect.stringContaining('429'),
  });
});

test('a 412 for one image, as Harbor gives for a vulnerable one, refuses only that image', async () => {
  const ask = client(
    await serve((response, { url }) => (/bad/.test(url) ? response.writeHead(412).end() : found(response))),
  );

  await expect(ask('bad')).rejects.toMatchObject({ kind: 'image-denied', message: expect.stringContaining('412') });
  expect(await ask('good')).toBe(DIGEST);
});

test('a registry is trusted if SSL_CERT_FILE names its authority, and only then', async () => {
  const cwd = folder({});
  const serveAs = async (name) => {
    const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt -addext subjectAltName=IP:127.0.0.1`;
    execFileSync('openssl', line.split(' '), { cwd, stdio: 'pipe' });
    const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(join(cwd, `${name}.${ending}`)));
    const server = createTlsServer({ cert, key }, (_, response) => found(response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return client({ host: `127.0.0.1:${server.address().port}` }, { insecure: [] });
  };
  const [askOwn, askStranger] = [await serveAs('own'), await serveAs('stranger')];
  vi.stubEnv('SSL_CERT_FILE', join(cwd, 'own.crt'));
  onTestFinished(() => vi.unstubAllEnvs());

  expect(await askOwn()).toBe(DIGEST);
  await expect(askStranger()).rejects.toThrow(/self.signed certificate/);
});

test('a silent registry is waited for once', async () => {
  const registry = await serve(() => {});
  const ask = client(registry, { timeoutSeconds: 0.5 });

  for (const name of ['first', 'second']) await expect(ask(name)).rejects.toThrow(/no answer within 0.5s/);
  expect(registry.requests).toHaveLength(1);
});

test('credentials do not follow a redirect, nor answer a challenge from where it leads', async () => {
  const other = await serve((response) => response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end());
  const redirect = (response) => response.writeHead(307, { location: `http://${other.host}/` }).end();
  const guarded = await serve((response, { headers }) =>
    headers.authorization
      ? redirect(response)
      : response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end(),
  );

  for (const registry of [guarded, await serve(redirect)])
    await expect(client(registry)()).rejects.toMatchObject({ kind: 'image-denied' });
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

test('a token challenge from where a redirect leads is answered without the login', async () => {
  const other = await serve((response, { url, headers }) => {
    if (url.startsWith('/token')) return response.end('{"token": "anonymous"}');
    if (headers.authorization === 'Bearer anonymous') return found(response);
    const challenge = `Bearer realm="http://${other.host}/token",scope="repository:elsewhere/app:pull"`;
    response.writeHead(401, { 'www-authenticate': challenge }).end();
  });
  const registry = await serve((response, { headers }) =>
    headers.authorization
      ? response.writeHead(307, { location: `http://${other.host}/v2/elsewhere/app` }).end()
      : response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end(),
  );

  expect(await client(registry)()).toBe(DIGEST);
  expect(other.requests.map(({ url, headers }) => [decodeURIComponent(url), headers.authorization])).toEqual([
    ['/v2/elsewhere/app', undefined],
    ['/token?scope=repository:elsewhere/app:pull', undefined],
    ['/v2/elsewhere/app', 'Bearer anonymous'],
  ]);
});

test('credentials never go from an HTTPS registry to a plain token service', async () => {
  const challenge = {
    url: new URL('https://r.test/v2/'),
    headers: { 'www-authenticate': 'Bearer realm="http://r.test/token"' },
  };

  expect(await authorize(challenge, 'app', LOGIN, expect.unreachable)).toBeUndefined();
});

test.for([
  ['https://index.docker.io/v1/', 'redis:7', true],
  ['https://r.test', 'r.test/a:1', true],
  ['r.test', 'r.test:5000/a:1', false],
  ['r.test', 'r.test.other.test/a:1', false],
  ['r.test', 'rxtest.test/a:1', false],
  ['*.r.test', 'eu.r.test/a:1', true],
  ['*.r.test', 'a.b.r.test/a:1', false],
  ['r.test/team', 'r.test/team/a:1', true],
  ['r.test/team', 'r.test/teamwork/a:1', false],
])('the login for %s is for %s: %s', ([key, image, matches]) => {
  expect(keyMatches(key, parseReference(image))).toBe(matches);
});

test('the Docker config gives logins from its credential helper and its file', async () => {
  const home = folder({
    'config.json': JSON.stringify({
      credHelpers: { 'r.test': 'mine' },
      auths: { 'r.test': { auth: btoa('me:a:b') }, 'other.test': { auth: btoa('x:y') } },
    }),
    'docker-credential-mine': '#!/bin/sh\necho "{\\"Username\\": \\"<token>\\", \\"Secret\\": \\"for $(cat)\\"}"',
  });
  vi.stubEnv('DOCKER_CONFIG', home);
  vi.stubEnv('PATH', `${home}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());

  expect(await dockerCredentials(parseReference('r.test/a:1'), new AbortController().signal)).toEqual([
    { kind: 'refresh-token', token: 'for r.test' },
    { kind: 'password', username: 'me', password: 'a:b' },
  ]);
});
