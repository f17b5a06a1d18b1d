import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { expectRefused, file, folder, HELMS, imagesFor, plan } from '../../support.js';
import { application, REPO } from '../argo-cd/repositories.js';
import { chartFiles, fluxTest, git, planIn, release, repository } from '../flux/repository.js';
import { k3sChart, packed } from './support.js';

const NEVER_MET = '{"required": ["absent"]}';

async function schemaServer() {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.end(NEVER_MET);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/schema.json`, requests };
}

fluxTest.for(HELMS)("with Helm %s, the schema of a repository's chart leads to no host or file", async ([, helm]) => {
  const { url, requests } = await schemaServer();
  const chart = {
    ...chartFiles('chart', { tags: { app: '{{ .Release.Name }}' } }),
    'chart/values.schema.json': JSON.stringify({ $ref: url }),
    ...chartFiles('chart/charts/sub', { name: 'sub', tags: { sub: '1' } }),
    'chart/charts/sub/values.schema.json': JSON.stringify({ $ref: `file://${file(NEVER_MET, 'schema.json')}` }),
  };
  const root = repository({
    ...chart,
    'cluster/kustomization.yaml': {
      resources: ['all.yaml'],
      helmGlobals: { chartHome: '..' },
      helmCharts: [{ name: 'chart', releaseName: 'kustomize' }],
    },
    'cluster/all.yaml': [
      release('flux'),
      application('argo', { source: { repoURL: REPO, path: 'chart' } }),
      k3sChart({ chartContent: readFileSync(packed(chart), 'base64') }),
    ],
  });
  git(root, 'remote', 'add', 'origin', REPO);
  const run = await planIn(root, 'cluster', { 'helm-path': helm });

  expect(imagesFor(run), run.output).toEqual(['app:argo', 'app:flux', 'app:k3s', 'app:kustomize', 'sub:1']);
  expect(requests).toEqual([]);

  const checked = await planIn(root, 'cluster', { 'helm-path': helm, 'helm-args': '--skip-schema-validation=false' });
  expectRefused(checked, /schema/);
  expect(requests).not.toEqual([]);
});

fluxTest('a Helm that cannot leave the schema unread is refused', async () => {
  const helm = file('#!/bin/sh\necho "Error: unknown flag: --skip-schema-validation" >&2\nexit 1\n', 'helm');
  const root = repository({ 'cluster/all.yaml': release('shop'), ...chartFiles() });

  expectRefused(await planIn(root, 'cluster', { 'helm-path': helm }), /install Helm 3\.16 or later/);
});

fluxTest("a repository's k3s HelmChart cannot name a chart on the runner", async () => {
  const root = repository({
    'cluster/kustomization.yaml': { resources: ['chart.yaml'] },
    'cluster/chart.yaml': k3sChart({ chart: join(folder(chartFiles()), 'chart') }),
  });

  expectRefused(await planIn(root), /has a path for its spec\.chart/);
});

fluxTest.for(HELMS)('with Helm %s, nor does that of chart, or of a plain k3s HelmChart', async ([, helm]) => {
  const { url, requests } = await schemaServer();
  const withSchema = (schema, at = 'chart') => ({ ...chartFiles(at), [`${at}/values.schema.json`]: schema });
  const archive = packed(withSchema(JSON.stringify({ $ref: url })));
  const inFolder = (files) => ({ chart: join(folder(files), 'chart'), release: 'r' });

  for (const options of [
    inFolder(withSchema(JSON.stringify({ properties: { tags: { $ref: url } } }))),
    inFolder(withSchema(`{"\\u0024ref": "${url}"}`)),
    inFolder(withSchema(JSON.stringify({ $schema: url }))),
    inFolder({ ...chartFiles('chart', { name: 'top' }), 'chart/charts/app-1.0.0.tgz': readFileSync(archive) }),
    { chart: archive, release: 'r' },
    { manifests: file(k3sChart({ chartContent: readFileSync(archive, 'base64') })) },
  ]) {
    expect(imagesFor(await plan({ ...options, 'helm-path': helm }))).toEqual(['app:chart']);
  }
  expect(requests).toEqual([]);
  expectRefused(await plan({ ...inFolder(withSchema(NEVER_MET)), 'helm-path': helm }), /absent/);
});
