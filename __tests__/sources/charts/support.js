// Chart repositories on loopback, and Helm settings that belong to one test.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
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

/**
 * Serves the chart `app`, whose image is `NAME:VERSION`, in two versions. `refuse(request, count)` may give a status,
 * and `chartsAt` is where its index says that the archives are.
 */
export async function chartRepository(name, { refuse = () => {}, chartsAt } = {}) {
  const root = folder({});
  for (const version of ['1.0.0', '1.2.0'])
    packed(chartOf(podRunning(`${name}:${version}`), 'chart', { version }), root);
  execFileSync('helm', ['repo', 'index', root, ...(chartsAt ? ['--url', chartsAt] : [])]);
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    const request = { url, login: headers.authorization };
    const status = refuse(request, requests.push(request)) || (existsSync(join(root, url)) ? 200 : 404);
    response.writeHead(status).end(status === 200 ? readFileSync(join(root, url)) : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const logins = () => requests.flatMap(({ login }) => login ?? []);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, logins };
}
