import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { isInstalled } from '../../../scripts/lib/commands.js';
import { SYSTEM_CLOCK } from '../../../src/clock.ts';
import { expectRefused, file, folder, HELMS, imagesFor, plan, helmTest as test } from '../../support.js';
import { release, source } from '../flux/repository.js';
import { basic, chartOf, chartRepository, k3sChart, ownHelmHome, podRunning } from './support.js';

const LOGIN = '--username me --password CANARY';
const needsLogin = { refuse: ({ login }) => login !== basic('me:CANARY') && 401 };
const from = ({ url }, more) => k3sChart({ repo: url, chart: 'app', ...more }, `port-${new URL(url).port}`);

function withoutWaits() {
  const sleep = vi.spyOn(SYSTEM_CLOCK, 'sleep').mockResolvedValue();
  onTestFinished(() => sleep.mockRestore());
}

describe.for(HELMS)('with Helm %s', { timeout: 120_000 }, ([, helm]) => {
  const run = (options) => plan({ 'helm-path': helm, ...options });
  const addRepository = (name, { url }) => promisify(execFile)(helm, ['repo', 'add', name, url, ...LOGIN.split(' ')]);

  test('the login of helm-args goes only to the repository that the options name', async () => {
    ownHelmHome();
    const stranger = await chartRepository('stranger');
    const own = await chartRepository('own', needsLogin);
    const archive = k3sChart({ chart: `${stranger.url}/app-1.0.0.tgz` });
    const manifests = file([from(own, { version: '1.0.0' }), from(stranger), archive]);

    const named = await run({ manifests, chart: 'app', 'chart-repo': own.url, release: 'r', 'helm-args': LOGIN });
    const byFlag = await run({ manifests, 'helm-args': `${LOGIN} --repo ${own.url}` });
    const unnamed = await run({ manifests, 'helm-args': LOGIN });

    expect(imagesFor(named)).toEqual(['own:1.0.0', 'own:1.2.0', 'stranger:1.0.0', 'stranger:1.2.0']);
    expect(imagesFor(byFlag)).toEqual(['own:1.0.0', 'stranger:1.0.0', 'stranger:1.2.0']);
    expectRefused(unnamed, /401/, /helm repo add/);
    expect(stranger.logins()).toEqual([]);
    expect(JSON.stringify([named, byFlag, unnamed])).not.toContain('CANARY');
  });

  test("Helm's own login reaches its repository, and not a host that the index names", async () => {
    ownHelmHome();
    const mirror = await chartRepository('mirror');
    const own = await chartRepository('own', needsLogin);
    const forwarding = await chartRepository('mirror', { ...needsLogin, chartsAt: mirror.url });
    await addRepository('own', own);
    await addRepository('forwarding', forwarding);
    const manifests = file([
      from({ url: `${own.url}/` }, { authSecret: { name: 'in-the-cluster' } }),
      from(forwarding),
      k3sChart({ chart: 'own/app', version: '1.0.0' }),
    ]);

    expect(imagesFor(await run({ manifests }))).toEqual(['mirror:1.2.0', 'own:1.0.0', 'own:1.2.0']);
    expect([mirror.requests.length, mirror.logins()]).toEqual([1, []]);
  });

  test("a manifest's plain HTTP, unchecked TLS or authority is used without any login", async () => {
    const [open, plain, tls] = [
      await chartRepository('open'),
      await chartRepository('plain', needsLogin),
      await chartRepository('tls', { ...needsLogin, isTls: true }),
    ];
    const loginTo = ({ host }) => JSON.stringify({ auths: { [host]: { auth: btoa('me:CANARY') } } });
    const home = ownHelmHome({
      'registry/config.json': loginTo(plain),
      'docker/config.json': loginTo(tls),
      'repositories.yaml': {
        repositories: [{ name: 'tls', url: tls.url, username: 'me', password: 'CANARY', caFile: file(tls.ca) }],
      },
    });
    vi.stubEnv('DOCKER_CONFIG', join(home, 'docker'));
    const ofFlux = ({ host }, name) => [
      source('OCIRepository', name, { url: `oci://${host}/app`, ref: { tag: '1.0.0' }, insecure: true }),
      release(name, { chartRef: { kind: 'OCIRepository', name } }),
    ];
    const manifests = file([
      ...ofFlux(open, 'open'),
      ...ofFlux(plain, 'plain'),
      k3sChart({ chart: `oci://${tls.host}/app`, version: '1.0.0', insecureSkipTLSVerify: true }, 'unchecked'),
      k3sChart({ chart: `oci://${tls.host}/other`, version: '1.0.0', repoCA: tls.ca }, 'authority'),
    ]);

    const planned = await run({ manifests, 'on-unread': 'warn' });

    expect([imagesFor(planned), plain.logins(), tls.logins()]).toEqual([['open:1.0.0'], [], []]);
    expect(planned.output).toContain('give --plain-http in helm-args');

    const allowed = file([...ofFlux(plain, 'plain'), from(tls, { insecureSkipTLSVerify: true })]);
    expect(imagesFor(await run({ manifests: allowed, 'helm-args': '--plain-http' }))).toEqual([
      'plain:1.0.0',
      'tls:1.2.0',
    ]);
  });

  test('an index is fetched once, and the version that a range stood for is shown', async () => {
    ownHelmHome();
    const { url, requests } = await chartRepository('own');
    const sourceRef = { kind: 'HelmRepository', name: 'charts' };
    const releases = ['1.0.0', '1.2.0', '1.x', '~1.0', '*', '>=1'].map((version, index) =>
      release(`r${index}`, {}, { chart: 'app', version, sourceRef }),
    );

    const planned = await run({ manifests: file([source('HelmRepository', 'charts', { url }), ...releases]) });

    expect(imagesFor(planned)).toEqual(['own:1.0.0', 'own:1.2.0']);
    expect(requests.filter((one) => one.url === '/index.yaml')).toHaveLength(1);
    expect(planned.output).toContain('The chart app 1.x is version 1.2.0');
    expect(planned.output).not.toContain('app 1.0.0 is version');
  });

  test.for(['/index.yaml', '/app-1.2.0.tgz'])('a 503 for %s is tried again, and is then an outage', async (path) => {
    withoutWaits();
    let failures;
    const own = await chartRepository('own', { refuse: ({ url }) => url === path && failures-- > 0 && 503 });

    for (const options of [{ manifests: file(from(own)) }, { chart: 'app', 'chart-repo': own.url, release: 'r' }]) {
      ownHelmHome();
      failures = 99;
      const failed = await run({ ...options, 'fail-on-error': false });
      expect(failed).toMatchObject({
        exitCode: 0,
        problems: [{ cause: 'registry-unavailable', message: expect.stringContaining('503') }],
      });
      failures = 1;
      expect(imagesFor(await run(options))).toEqual(['own:1.2.0']);
    }
  });

  test('chart gets the dependencies that it lacks, by path, name or lock, and its folder stays as it was', async () => {
    ownHelmHome();
    const own = await chartRepository('own', needsLogin);
    const locked = await chartRepository('locked');
    await addRepository('own', own);
    const on = (repository, alias) => ({ name: 'app', version: '1.x', repository, alias });
    const root = folder({
      '.git/HEAD': '',
      ...chartOf(podRunning('part:1'), 'part'),
      ...chartOf('', 'by-path', { name: 'top', dependencies: [on('file://../part')] }),
      ...chartOf('', 'by-name', { name: 'top', dependencies: [on('@own')] }),
      ...chartOf('', 'by-lock', { name: 'top', dependencies: [on('alias:gone')] }),
      'by-lock/Chart.lock': { dependencies: [{ name: 'app', version: '1.0.0', repository: locked.url }] },
      ...chartOf('', 'unknown', { name: 'top', dependencies: [on('@gone')] }),
    });
    const render = (name) => run({ chart: join(root, name), release: 'r' });

    expect(imagesFor(await render('by-path'))).toEqual(['part:1']);
    expect(imagesFor(await render('by-name'))).toEqual(['own:1.2.0']);
    expect(imagesFor(await render('by-lock'))).toEqual(['locked:1.0.0']);
    expectRefused(await render('unknown'), /no repository "gone"/, /helm repo add/);
    expect(readdirSync(join(root, 'by-name')).sort()).toEqual(['Chart.yaml', 'templates']);
  });

  test.skipIf(!isInstalled('helmfile'))("helmfile has Helm's settings, and leaves them as they were", async () => {
    withoutWaits();
    const home = ownHelmHome();
    const own = await chartRepository('own', needsLogin);
    const other = await chartRepository('other', { refuse: (_, count) => count === 1 && 503 });
    for (const name of ['taken', 'kept']) await addRepository(name, own);
    const settings = () =>
      readdirSync(home, { recursive: true }).map((path) => [
        path,
        /\./.test(path) && readFileSync(join(home, path), 'utf8'),
      ]);
    const before = settings();
    const releases = ['taken', 'kept'].map((name) => ({ name, chart: `${name}/app` }));

    const planned = await run({ helmfile: file({ repositories: [{ name: 'taken', url: other.url }], releases }) });

    expect(imagesFor(planned)).toEqual(['other:1.2.0', 'own:1.2.0']);
    expect([settings(), other.logins()]).toEqual([before, []]);
  });
});

test("a dependency on @name is found through Argo CD's Secret for that repository", async () => {
  ownHelmHome();
  const { url } = await chartRepository('own');
  const labels = { 'argocd.argoproj.io/secret-type': 'repository' };
  const root = folder({
    '.git/HEAD': '',
    ...chartOf('', 'chart', { name: 'top', dependencies: [{ name: 'app', version: '1.0.0', repository: '@own' }] }),
    'all.yaml': [
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'own', labels }, stringData: { name: 'own', url } },
      release('shop'),
    ],
  });

  expect(imagesFor(await plan({ manifests: join(root, 'all.yaml') }))).toEqual(['own:1.0.0']);
});
