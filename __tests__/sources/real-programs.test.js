// Holds what is imitated of Kustomize and Flux to the programs themselves, on generated kustomizations.
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect } from 'vitest';
import { file, forAllAsync, imagesFor, plan } from '../support.js';
import { deployment, fluxTest, kustomization, planIn, repository } from './flux/repository.js';

const one = fc.constantFrom;
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const rarely = (usual, odd) => fc.oneof({ weight: 7, arbitrary: usual }, { weight: 1, arbitrary: odd });

/** The program and the plan give the same images, or both refuse. */
async function expectSame(root, path, [program, ...args]) {
  const real = spawnSync(program, args, { cwd: root, encoding: 'utf8' });
  const ours = await planIn(root, path);

  expect(ours.exitCode, real.stderr + ours.output).toBe(real.status === 0 ? 0 : 2);
  if (real.status === 0) expect(imagesFor(ours)).toEqual(imagesFor(await plan({ manifests: file(real.stdout) })));
}

const spelt = (name) => rarely(one(name), one(name.toUpperCase(), name.toLowerCase()));
const field = (name, value) => fc.tuple(spelt(name), value);
const mapOf = (...fields) => fc.tuple(...fields).map((entries) => Object.fromEntries(entries.filter(Boolean)));
const maybe = (entry) => fc.option(entry, { freq: 2 });

const DIGEST = `sha256:${'ab'.repeat(32)}`;
const image = mapOf(
  field('name', one('web', 'db')),
  maybe(field('newName', one('acme/web', 'db'))),
  maybe(field('newTag', rarely(one('2', 'v3'), one(4)))),
  rarely(one(null), field('digest', one(DIGEST))),
);
const written = mapOf(
  field('resources', one(['all.yaml'])),
  field('images', rarely(fc.array(image, { maxLength: 2 }), image)),
  maybe(
    field(
      'patches',
      rarely(
        mapOf(field('path', one('patch.yaml'))).map((patch) => [patch]),
        one('patch.yaml'),
      ),
    ),
  ),
  rarely(one(null), one(['imagez', []])),
);
const APP = {
  'app/all.yaml': [deployment('web', 'web:1'), deployment('db', 'db:1')],
  'app/patch.yaml': deployment('web', 'web:patched'),
};

fluxTest('a kustomization gives what kustomize build gives', async () => {
  const check = (own) =>
    expectSame(repository({ ...APP, 'app/kustomization.yaml': own }), 'app', ['kustomize', 'build', 'app']);

  await forAllAsync([written], check, 30);
});

fluxTest('a Flux Kustomization gives what flux build gives', async () => {
  const version = /\d+\.\d+/.exec(spawnSync('flux', ['--version'], { encoding: 'utf8' }).stdout)[0];
  const instance = {
    apiVersion: 'fluxcd.controlplane.io/v1',
    kind: 'FluxInstance',
    spec: { distribution: { version } },
  };
  const override = fc.tuple(one('web', 'db'), some({ newName: one('mirror/web'), newTag: one('9') }));
  const check = (own, overrides) => {
    const images = overrides.map(([name, fields]) => ({ name, ...fields }));
    const cluster = { 'cluster/app.yaml': kustomization('app', './app', { images }), 'cluster/flux.yaml': instance };
    const root = repository({ ...APP, 'app/kustomization.yaml': own, ...cluster });
    const command = 'flux build kustomization app --path app --kustomization-file cluster/app.yaml --dry-run';
    return expectSame(root, 'cluster', command.split(' '));
  };

  await forAllAsync([written, fc.array(override, { maxLength: 2 })], check, 30);
});

const CHART = {
  'charts/app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'charts/app/values.yaml': { a: 'chart', b: null, deep: { a: 'chart', list: ['chart'] } },
  'charts/app/templates/pod.yaml': deployment('app', 'app:{{ toJson .Values | sha1sum }}'),
};

fluxTest('helmCharts have the values that Kustomize gives them', async () => {
  const values = (word) => {
    const leaf = one(word, null, false);
    return some({
      a: leaf,
      b: leaf,
      c: leaf,
      deep: rarely(some({ a: leaf, b: leaf, list: one([word], [], null) }), one(null)),
    });
  };
  const entry = some({
    valuesFile: one('file.yaml'),
    valuesMerge: rarely(one('override', 'merge', 'replace'), one('mix')),
    additionalValuesFiles: one(['more.yaml']),
  });
  const check = (fields, valuesInline, key, inFile, more) => {
    const helmCharts = [{ name: 'app', ...fields, [key]: valuesInline }];
    const root = repository({ ...CHART, 'kustomization.yaml': { helmCharts }, 'file.yaml': inFile, 'more.yaml': more });
    return expectSame(root, '.', ['kustomize', 'build', '--enable-helm']);
  };

  const key = rarely(spelt('valuesInline'), one('values'));
  await forAllAsync([entry, values('inline'), key, values('file'), values('more')], check, 30);
});
