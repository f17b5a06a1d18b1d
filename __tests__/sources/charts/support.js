// Chart repositories on loopback, and Helm settings that belong to one test.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { basename, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { folder } from '../../support.js';

export const k3sChart = (spec, name = 'k3s') => ({
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name },
  spec,
});

export const podRunning = (image, name = 'app') =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}}\nspec:\n  containers:\n  - name: c\n    image: ${image}\n`;

/** The files of a chart at `at`, with one template. */
export function chartOf(template, at = 'chart', metadata = {}) {
  return {
    [`${at}/Chart.yaml`]: { apiVersion: 'v2', name: 'app', version: '1.0.0', ...metadata },
    [`${at}/templates/all.yaml`]: template,
  };
}

/** The path of the archive of the files' `chart`. */
export function packed(files, into = folder({})) {
  const said = execFileSync('helm', ['package', join(folder(files), 'chart'), '--destination', into]);
  return /to: (.*)/.exec(said)[1];
}

/** Returns the folder that holds Helm's settings and caches until the test ends. */
export function ownHelmHome(files = {}) {
  const home = folder(files);
  for (const kind of ['CACHE', 'CONFIG']) vi.stubEnv(`HELM_${kind}_HOME`, home);
  onTestFinished(() => vi.unstubAllEnvs());
  return home;
}

export const basic = (login) => `Basic ${Buffer.from(login).toString('base64')}`;

function selfSigned() {
  const cwd = folder({});
  const line =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', line.split(' '), { cwd, stdio: 'pipe' });
  return { key: readFileSync(join(cwd, 'key')), cert: readFileSync(join(cwd, 'cert'), 'utf8') };
}

/** Lays out version 1.0.0 as a registry serves it. */
function addArtifact(root) {
  const blob = (mediaType, content) => {
    const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
    writeFileSync(join(root, digest), content);
    return { mediaType, digest, size: content.length };
  };
  const config = blob('application/vnd.cncf.helm.config.v1+json', '{"name":"app","version":"1.0.0"}');
  const layers = [
    blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', readFileSync(join(root, 'app-1.0.0.tgz'))),
  ];
  const text = JSON.stringify({ schemaVersion: 2, config, layers });
  writeFileSync(join(root, '1.0.0'), text);
  return blob('application/vnd.oci.image.manifest.v1+json', text);
}

/**
 * Serves the chart `app`, whose image is `NAME:VERSION`, in two versions. `refuse(request, count)` may give a status,
 * and `chartsAt` is where its index says that the archives are. It is an OCI registry too.
 */
export async function chartRepository(name, { refuse = () => {}, chartsAt, isTls } = {}) {
  const root = folder({});
  for (const version of ['1.0.0', '1.2.0'])
    packed(chartOf(podRunning(`${name}:${version}`), 'chart', { version }), root);
  execFileSync('helm', ['repo', 'index', root, ...(chartsAt ? ['--url', chartsAt] : [])]);
  const manifest = addArtifact(root);
  const requests = [];
  const answer = ({ url, headers }, response) => {
    const request = { url, login: headers.authorization };
    const path = join(root, basename(url));
    const status = refuse(request, requests.push(request)) || (existsSync(path) ? 200 : 404);
    const content = status === 200 ? readFileSync(path) : '';
    const ofManifest = url.includes('/manifests/') && {
      'content-type': manifest.mediaType,
      'docker-content-digest': manifest.digest,
    };
    response.writeHead(status, {
      'www-authenticate': 'Basic realm="test"',
      'content-length': content.length,
      ...ofManifest,
    });
    response.end(content);
  };
  const tls = isTls && selfSigned();
  const server = tls ? createTlsServer(tls, answer) : createServer(answer);
  // Helm 3.18 and later 3.x fall back on plain HTTP by themselves, if a server answers TLS with HTTP.
  server.on('clientError', (_, socket) => socket.end('no TLS here'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const logins = () => requests.flatMap(({ login }) => login ?? []);
  const host = `127.0.0.1:${server.address().port}`;
  return { url: `${tls ? 'https' : 'http'}://${host}`, host, ca: tls?.cert, requests, logins };
}
