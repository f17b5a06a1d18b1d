import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { normalizeUrl } from '../../src/sources/checkout.ts';
import { expectRefused, file, folder, imagesFor, plan, yaml } from '../support.js';
import { chartFiles, deployment, fluxTest, fromsOf, git, planIn, repository } from './flux/repository.js';

const COMPONENT = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component' };
const POOL = [{ op: 'add', path: '/spec/template/spec/nodeSelector', value: { pool: 'a' } }];
const OVERLAY = {
  'base/Kustomization': { resources: ['web.yaml'] },
  'base/web.yaml': deployment('web', 'web:1'),
  'base/unlisted.yaml': deployment('unlisted', 'unlisted:1'),
  'parts/used/kustomization.yaml': { ...COMPONENT, resources: ['db.yaml'] },
  'parts/used/db.yaml': deployment('db', 'db:1'),
  'parts/unused/kustomization.yaml': { ...COMPONENT, resources: ['debug.yaml'] },
  'parts/unused/debug.yaml': deployment('debug', 'debug:1'),
  'prod/kustomization.yml': {
    resources: ['../base/'],
    components: ['../parts/used'],
    images: [{ name: 'web', newTag: '2' }],
    transformers: ['pool.yaml'],
    configMapGenerator: [{ name: 'versions', envs: ['versions.env'], files: ['again=versions.env'] }],
    replacements: [
      {
        source: { kind: 'ConfigMap', fieldPath: 'data.DB' },
        targets: [{ select: { name: 'db' }, fieldPaths: ['spec.template.spec.containers.0.image'] }],
      },
    ],
  },
  'prod/versions.env': 'DB=db:7\n',
  'prod/pool.yaml': {
    apiVersion: 'builtin',
    kind: 'PatchTransformer',
    metadata: { name: 'pool' },
    path: 'pool.json',
    target: { name: 'web' },
  },
  'prod/pool.json': JSON.stringify(POOL),
};

function withOnlyOnPath(...programs) {
  const bin = folder({});
  for (const program of programs)
    symlinkSync(execFileSync('which', [program], { encoding: 'utf8' }).trim(), join(bin, program));
  vi.stubEnv('PATH', bin);
  onTestFinished(() => vi.unstubAllEnvs());
}

fluxTest('an overlay gives what kustomize build gives, however it is named or found', async () => {
  const root = repository({ ...OVERLAY, ...chartFiles() });
  const built = await plan({ manifests: file(execFileSync('kustomize', ['build', join(root, 'prod')])) });

  expect(imagesFor(built, { labels: { pool: 'a' } })).toEqual(['db:7', 'web:2']);
  for (const path of ['prod', 'prod/kustomization.yml', '.', '*/*']) {
    const run = await planIn(root, path);
    expect({ path, checksum: run.checksum, warnings: run.warnings }, run.output).toEqual({
      path,
      checksum: built.checksum,
      warnings: [],
    });
    expect(fromsOf(run)).toContain('Kustomization/prod > Deployment/web');
  }
});

fluxTest('a remote resource is fetched, also offline', async () => {
  const server = createServer((_, response) => response.end(yaml(deployment('web', 'web:1')))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const resources = [`http://127.0.0.1:${server.address().port}/web.yaml`];
  const root = repository({ 'kustomization.yaml': { resources, images: [{ name: 'web', newTag: '2' }] } });

  expect(imagesFor(await planIn(root, '.'))).toEqual(['web:2']);
});

/** Serves the repositories in a folder with Git's own CGI program. */
async function gitServer(root) {
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, 'http://localhost');
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: await buffer(request) });
    const end = stdout.indexOf('\r\n\r\n');
    const lines = String(stdout.subarray(0, end)).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(Number.parseInt(Status, 10), headers).end(stdout.subarray(end + 4));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

fluxTest('a remote Git base is fetched at its ref, and cannot lead to this machine', async () => {
  const outside = repository({
    'kustomization.yaml': { resources: ['a.yaml'] },
    'a.yaml': deployment('a', 'outside:1'),
  });
  const served = folder({
    'acme/app.git/base/kustomization.yaml': { resources: ['web.yaml'] },
    'acme/app.git/base/web.yaml': deployment('web', 'web:1'),
    'acme/app.git/prod/kustomization.yaml': { resources: ['../base'] },
    'acme/app.git/by-url/kustomization.yaml': { resources: [`file://${outside}`] },
    'acme/app.git/by-path/kustomization.yaml': { resources: [`${'../'.repeat(12)}${outside}`] },
  });
  const remote = join(served, 'acme/app.git');
  const commit = (root) => {
    git(root, 'add', '.');
    git(root, 'commit', '--quiet', '--message', 'Change');
  };
  git(remote, 'init', '--quiet');
  for (const root of [outside, remote]) commit(root);
  git(remote, 'tag', 'v1');
  writeFileSync(join(remote, 'base/web.yaml'), yaml(deployment('web', 'web:2')));
  commit(remote);
  const host = await gitServer(served);
  const url = `http://${host}/acme/app.git`;
  const planWith = (base) => {
    const images = [{ name: 'web', newName: 'mirror/web' }];
    return planIn(repository({ 'kustomization.yaml': { resources: [base], images } }), '.');
  };

  expect(imagesFor(await planWith(`${url}//prod?ref=v1`))).toEqual(['mirror/web:1']);
  expect(imagesFor(await planWith(`git::${url}/base`))).toEqual(['mirror/web:2']);
  const missing = await planWith(`http://user:hunter2@${host}/acme/app.git//prod?ref=v9`);
  expectRefused(missing, /couldn't find remote ref v9/);
  expect(missing.output).not.toContain('hunter2');
  expectRefused(await planWith(`${url}//by-url`), /'file' not allowed/);
  expectRefused(await planWith(`${url}//by-path`), /security/);
});

fluxTest('a local path that looks like an address is read', async () => {
  const root = repository({
    'kustomization.yaml': { resources: ['app@v1/web.yaml'] },
    'app@v1/web.yaml': deployment('web', 'web:1'),
  });

  expect(imagesFor(await planIn(root, '.'))).toEqual(['web:1']);
});

fluxTest("Kustomize's own Helm generator is refused, with what to write instead", async () => {
  const generator = {
    apiVersion: 'builtin',
    kind: 'HelmChartInflationGenerator',
    metadata: { name: 'a' },
    name: 'app',
  };
  const root = repository({ 'kustomization.yaml': { generators: ['chart.yaml'] }, 'chart.yaml': generator });

  expectRefused(await planIn(root, '.'), /list the chart under helmCharts/);
});

fluxTest('kubectl builds it where there is no kustomize', async () => {
  const root = repository(OVERLAY);
  withOnlyOnPath('kubectl');

  expect(imagesFor(await planIn(root, 'prod'))).toEqual(['db:7']);
});

test('with neither program, the message says how to install one', async () => {
  const root = repository(OVERLAY);
  withOnlyOnPath();

  expectRefused(await planIn(root, 'prod', { 'on-unread': 'warn' }), /neither kustomize nor kubectl/, /install/);
});

fluxTest('helmCharts are rendered, and then edited', async () => {
  const helmCharts = [{ name: 'app', releaseName: 'shop', valuesInline: { tags: { more: 'inline' } } }];
  const root = repository({
    'kustomization.yaml': { helmCharts, images: [{ name: 'app', newName: 'mirror/app' }] },
    ...chartFiles('charts/app'),
  });

  expect(imagesFor(await planIn(root, '.'))).toEqual(['mirror/app:chart', 'more:inline']);
});

fluxTest.for([
  ['a file', (up) => ({ resources: [`${up}/web.yaml`] })],
  ['a folder', (up) => ({ bases: [up] })],
  ['a field in another case', (up) => ({ Resources: [up] })],
  ['an absolute path', (_, outside) => ({ resources: [join(outside, 'web.yaml')] })],
  ['a link to a file', () => ({ resources: ['link/web.yaml'] })],
  ['a link to a folder', () => ({ components: ['link'] })],
  ["a generator's file", (up) => ({ configMapGenerator: [{ name: 'a', files: [`key=${up}/web.yaml`] }] })],
  ['a patch', (up) => ({ patches: [{ path: `${up}/web.yaml` }] })],
  ["a chart's home", (up) => ({ helmGlobals: { chartHome: up }, helmCharts: [{ name: 'chart' }] })],
  ['a repository on this machine', (_, outside) => ({ resources: [`file://${outside}`] }), /does not exist/],
  [
    'a field that only Kustomize knows as a path',
    (_, outside) => ({
      transformers: [
        yaml({
          apiVersion: 'builtin',
          kind: 'PatchTransformer',
          metadata: { name: 'a' },
          Path: join(outside, 'web.yaml'),
        }),
      ],
    }),
    /security/,
  ],
])('%s cannot lead out of the repository', async ([, fields, reason = /leads outside/]) => {
  const outside = repository({
    'kustomization.yaml': { resources: ['web.yaml'] },
    'web.yaml': deployment('web', 'outside:1'),
    ...chartFiles(),
  });
  const root = repository({ 'kustomization.yaml': fields(`../${basename(outside)}`, outside) });
  symlinkSync(outside, join(root, 'link'));
  const run = await planIn(root, '.');

  expectRefused(run, reason);
  expect(run.output).not.toContain('outside:1');
});

fluxTest('links inside the repository are followed', async () => {
  const root = repository({ ...OVERLAY, 'test/kustomization.yaml': { resources: ['base', 'db.yaml'] } });
  symlinkSync('../base', join(root, 'test/base'));
  symlinkSync('../parts/used/db.yaml', join(root, 'test/db.yaml'));

  expect(imagesFor(await planIn(root, 'test'))).toEqual(['db:1', 'web:1']);
});

fluxTest('an exec function is refused, and not run', async () => {
  const marker = join(folder({}), 'ran');
  const program = file(`#!/bin/sh\ntouch ${marker}\ncat\n`, 'function');
  const annotations = { 'config.kubernetes.io/function': `exec: {path: ${program}}` };
  const root = repository({
    'kustomization.yaml': { generators: ['function.yaml'] },
    'function.yaml': { apiVersion: 'example.com/v1', kind: 'Function', metadata: { name: 'a', annotations } },
  });

  expectRefused(await planIn(root, '.'), /plugin or function/);
  expect(existsSync(marker)).toBe(false);
});

fluxTest("a cycle and a bad literal are refused, without the secret's text", async () => {
  const root = repository({
    'a/kustomization.yaml': { resources: ['../b'] },
    'b/kustomization.yaml': { resources: ['../a'] },
    'c/kustomization.yaml': { secretGenerator: [{ name: 'a', literals: ['key=hunter2', 'hunter3'] }] },
  });
  const run = await planIn(root, '.');

  expectRefused(run, /cycle/, /Kustomization\/c/);
  expect(run.output).not.toMatch(/hunter/);
});

test('among plain manifests, a Component and a chart without templates are read as they always were', async () => {
  const root = folder({
    'part/kustomization.yaml': { ...COMPONENT, resources: ['db.yaml'] },
    'part/db.yaml': deployment('db', 'db:1'),
    'static/Chart.yaml': { name: 'static' },
    'static/templates/web.yaml': deployment('{{ .Release.Name }}', 'web:1'),
    ...chartFiles(),
  });
  const run = await plan({ manifests: root });

  expect(imagesFor(run)).toEqual(['db:1', 'web:1']);
  expect(run.output).toMatch(/nothing installs the chart in \S+chart,/);
});

test.for([
  'git@example.com:acme/fleet.git',
  'ssh://git@example.com:2222/acme/fleet',
  'https://user:pw@Example.com/Acme/fleet.git/',
  'example.com/acme/fleet',
])('%s is the same repository', (url) => {
  expect(normalizeUrl(url)).toBe('example.com/acme/fleet');
});

fluxTest("a base's chart gets the nearest namespace of each overlay that uses it", async () => {
  const root = repository({
    'all/kustomization.yaml': { namespace: 'outer', resources: ['../a', '../b'] },
    'a/kustomization.yaml': { namePrefix: 'a-', namespace: 'inner', resources: ['../base'] },
    'b/kustomization.yaml': { namePrefix: 'b-', resources: ['../base'] },
    'base/kustomization.yaml': { helmCharts: [{ name: 'app' }], resources: ['db.yaml'] },
    'base/db.yaml': deployment('db', 'db:1'),
    ...chartFiles('base/charts/app', { tags: { app: '{{ .Release.Namespace }}' } }),
  });

  expect(imagesFor(await planIn(root, 'all'))).toEqual(['app:inner', 'app:outer', 'db:1']);
});
