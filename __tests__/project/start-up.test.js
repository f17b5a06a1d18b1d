import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createSocketServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, run, scratch } from './harness.js';

const DIST = join(ROOT, 'dist');
const CLI = join(DIST, 'cli.js');
const IMAGES = ['--images', 'redis:7', '--report', '-'];
const SOCKS_NO_LOGIN = Buffer.of(5, 0);
const SOCKS_CONNECTED = Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);
const PROBE = `process.on('exit', () => require('fs').writeFileSync('loaded.json', JSON.stringify({
  files: Object.keys(require.cache).filter((path) => path !== __filename),
  builtIn: process.moduleLoadList.map((entry) => entry.replace('NativeModule ', '')),
})));`;

/** Runs the command, and gives its report and what it loaded. */
async function probed(home, args) {
  writeFileSync(join(home, 'probe.cjs'), PROBE);
  const { stdout } = await run([process.execPath, '--require', './probe.cjs', CLI, ...args], home);
  return { report: JSON.parse(stdout), ...JSON.parse(readFileSync(join(home, 'loaded.json'), 'utf8')) };
}

/** An API server whose record is of `IMAGES`. As a proxy, it leads to itself. */
async function recordingServer(home) {
  const { checksum } = (await probed(home, ['plan', '--offline', ...IMAGES])).report;
  const annotations = { 'kube-prepull/default': JSON.stringify({ format: 1, checksum, complete: true }) };
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.headers.authorization);
    response.end(JSON.stringify({ metadata: { annotations } }));
  });
  server.on('connect', (_, socket) => {
    seen.push('CONNECT');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `http://127.0.0.1:${server.address().port}`, seen };
}

function kubeconfigOf(cluster, user) {
  return JSON.stringify({
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  });
}

test('a skip reads two files, and no built-in module that it has no use for', async () => {
  const home = scratch();
  const { address } = await recordingServer(home);
  const kubeconfig = kubeconfigOf({ server: address }, { token: 'a-token' });
  const { report, files, builtIn } = await probed(home, ['--kubeconfig', kubeconfig, ...IMAGES]);

  expect(report.result).toBe('skipped');
  expect(files).toHaveLength(2);
  expect(builtIn).toContain('tls');
  expect(builtIn.filter((name) => ['child_process', 'zlib', 'os', 'v8'].includes(name))).toEqual([]);
});

test('what a skip leaves unread is there for a proxy, a credential plugin and a kubeconfig in UTF-16', async () => {
  const home = scratch();
  const { address, seen } = await recordingServer(home);
  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: 'issued' } });
  const exec = { apiVersion, command: process.execPath, args: ['--print', JSON.stringify(credential)] };
  const kubeconfig = kubeconfigOf({ server: address, 'proxy-url': address }, { exec });
  writeFileSync(join(home, 'kubeconfig'), `\ufeff${kubeconfig}`, 'utf16le');

  expect((await probed(home, ['--kubeconfig', './kubeconfig', ...IMAGES])).report.result).toBe('skipped');
  expect(seen).toEqual(['CONNECT', 'Bearer issued']);
});

test('a SOCKS proxy works with the libraries that are loaded for it', async () => {
  const home = scratch();
  const { address } = await recordingServer(home);
  const proxy = createSocketServer(async (socket) => {
    for (const answer of [SOCKS_NO_LOGIN, SOCKS_CONNECTED]) {
      await once(socket, 'data');
      socket.write(answer);
    }
    pipeline(socket, connect(new URL(address).port, '127.0.0.1'), socket, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  const kubeconfig = kubeconfigOf({ server: address, 'proxy-url': `socks5://127.0.0.1:${proxy.address().port}` }, {});
  const { report, files } = await probed(home, ['--kubeconfig', kubeconfig, '--api-wait', '1s', ...IMAGES]);

  expect(report).toMatchObject({ result: 'skipped' });
  expect(files).toContain(join(DIST, 'optional.js'));
});

test('each file that is read late can be read', async () => {
  const late = readdirSync(DIST).filter((name) => /^(?!(?:action|post|cli|helm)\.js$).*\.js$/.test(name));
  const script = 'for (const path of process.argv.slice(1)) require(path)';

  expect(await run([process.execPath, '--eval', script, ...late.map((name) => `./${name}`)], DIST)).toMatchObject({
    code: 0,
    output: '',
  });
});
