import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { connect, maskKubeconfig } from '../../src/cluster/connect.ts';
import { kubeconfig } from '../command.js';
import { testContext } from '../context.js';
import { folder } from '../support.js';

afterEach(() => vi.unstubAllEnvs());

/** A server whose certificate an intermediate authority signed. `stranger` is an authority that signed nothing. */
async function serverBehindIntermediate() {
  const cwd = folder({});
  const issue = (name, issuer, ...more) => {
    const signed = issuer ? `-CA ${issuer}.crt -CAkey ${issuer}.key` : '';
    const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${signed}`;
    execFileSync('openssl', [...line.trim().split(' '), ...more], { cwd, stdio: 'pipe' });
    return readFileSync(join(cwd, `${name}.crt`), 'utf8');
  };
  issue('root');
  issue('stranger');
  const middle = issue('middle', 'root');
  const cert = issue('server', 'middle', '-addext', 'subjectAltName=IP:127.0.0.1') + middle;
  const server = createServer({ cert, key: readFileSync(join(cwd, 'server.key')) }, (_, response) =>
    response.end('{"ok":1}'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { cwd, server: `https://127.0.0.1:${server.address().port}` };
}

async function ask(fields) {
  const ctx = testContext();
  const { cluster } = await connect(ctx, { kubeconfig: JSON.stringify(kubeconfig(fields)), apiWait: 3 });
  return cluster.getRaw(ctx, '/version', 'application/json');
}

test('an intermediate authority is enough, and another one is not', async () => {
  const { cwd, server } = await serverBehindIntermediate();
  const trusting = (name) => ask({ cluster: { server, 'certificate-authority': join(cwd, `${name}.crt`) } });
  vi.stubEnv('SSL_CERT_FILE', join(cwd, 'root.crt'));

  expect(await trusting('root')).toEqual({ ok: 1 });
  expect(await trusting('middle')).toEqual({ ok: 1 });
  await expect(trusting('stranger')).rejects.toThrow(/cannot be trusted/);
});

test.for([
  ['SSL_CERT_FILE', 'root.crt'],
  ['SSL_CERT_DIR', '.'],
  ['NODE_EXTRA_CA_CERTS', 'root.crt'],
])('with no authority, what %s names is trusted', async ([variable, name]) => {
  const { cwd, server } = await serverBehindIntermediate();
  await expect(ask({ cluster: { server } })).rejects.toThrow(/cannot be trusted/);

  vi.stubEnv(variable, join(cwd, name));

  expect(await ask({ cluster: { server } })).toEqual({ ok: 1 });
});

test('a plugin that hangs is not said to have had api-wait, when it had longer', async () => {
  const { server } = await serverBehindIntermediate();

  await expect(ask({ cluster: { server }, user: { exec: { command: 'sleep', args: ['600'] } } })).rejects.toThrow(
    /timed out after 5s \(the least that a plugin is given/,
  );
});

test.for([
  '>-\n      CANARY-first\n      CANARY-second',
  '|\n      CANARY-first\n      CANARY-second',
  '\n      CANARY-first\n      CANARY-second',
  '"CANARY-first\n      CANARY-second"',
])('the token %j is masked line by line', (token) => {
  const masked = [];

  maskKubeconfig(`users:\n- name: a\n  user:\n    token: ${token}\n`, (secret) => masked.push(secret));

  expect(masked).toEqual(['CANARY-first', 'CANARY-second']);
});

test('a folded token is masked in a kubeconfig that cannot be parsed', () => {
  const masked = [];

  maskKubeconfig('users: [\n    token: >-\n      CANARY-first\n', (secret) => masked.push(secret));

  expect(masked).toEqual(['CANARY-first']);
});

test('a connection names its context and namespace', async () => {
  const ctx = testContext();
  const given = kubeconfig({ cluster: { server: 'https://127.0.0.1:1' }, namespace: 'shop' });
  await connect(ctx, { kubeconfig: JSON.stringify(given), apiWait: 3 });

  expect(ctx.lines).toEqual(['Using the context one, namespace shop']);
});
