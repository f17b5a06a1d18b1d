import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { expectRefused, file, HELMS, helmTest, imagesFor } from '../../support.js';
import { app, application, applicationSet, HERE, planRepository, REPO, REPOSITORIES } from './repositories.js';

const list = (...elements) => ({ list: { elements } });

function setOf(spec, path = 'web') {
  const set = applicationSet({ generators: [list({ id: 'a' })], ...spec }, 'shop', { repoURL: REPO, path });
  return { 'web/pod.yaml': app('web:1'), 'root.yaml': set };
}

helmTest.for(HELMS)('Go templates give the same with Helm %s', async ([, helm]) => {
  const { files, images } = REPOSITORIES['Go templates have normalize and slugify, and let a missing key be tested'];

  expect(imagesFor(await planRepository(files(REPO), { 'helm-path': helm }))).toEqual([images]);
});

helmTest('Helm runs once for the templates of all the rows, and not at all for plain ones', async () => {
  const helm = file('#!/bin/sh\necho "$1" >> "$(dirname "$0")/calls"\nexec helm "$@"\n', 'counting-helm');
  const generators = [list(...Array.from({ length: 40 }, (_, id) => ({ id: `${id}`, dir: 'web' })))];
  const runs = [
    await planRepository(setOf({ generators, goTemplate: true }, '{{ .dir }}'), { 'helm-path': helm }, '.'),
    await planRepository(setOf({ generators }, '{{dir}}'), { 'helm-path': helm }),
  ];

  expect(runs.map((run) => imagesFor(run))).toEqual([['web:1'], ['web:1']]);
  expect(readFileSync(join(dirname(helm), 'calls'), 'utf8')).toBe('template\n');
});

helmTest('one Application of a set can be ignored by name', async () => {
  const set = applicationSet({ generators: [list({ id: 'web' }, { id: 'absent' })] }, '{{id}}', {
    repoURL: REPO,
    path: '{{id}}',
  });
  const run = await planRepository(
    { 'web/pod.yaml': app('web:1'), 'root.yaml': set },
    { 'ignore-kinds': 'Application/absent' },
  );

  expect(imagesFor(run)).toEqual(['web:1']);
  expect(run.groups[0].images[0].from[0]).toMatch(/^ApplicationSet\/set > Application\/web > Pod\/web/);
});

const many = list(...Array.from({ length: 80 }, (_, id) => ({ id: `${id}` })));

helmTest.for([
  ...['clusters', 'pullRequest', 'scmProvider', 'plugin', 'clusterDecisionResource'].map((type) => [
    `its ${type} generator needs`,
    { generators: [{ matrix: { generators: [list({ a: 'b' }), { [type]: {} }] } }] },
  ]),
  ['exactly one generator', { generators: [{ list: null, elements: [] }] }],
  ['two generators', { generators: [{ matrix: { generators: [list()] } }] }],
  [
    'have the same id',
    { generators: [{ merge: { mergeKeys: ['id'], generators: [list({ id: 'a' }, { id: 'a' }), list()] } }] },
  ],
  ['limit of 5000 rows', { generators: [{ matrix: { generators: [many, many] } }] }],
  ['past the limit of 5000 rows', { generators: Array.from({ length: 63 }, () => many) }],
  ['limit of 128 MiB', { generators: [many], templatePatch: `# ${'x'.repeat(2 ** 21)}` }],
  ['past the limit of 128 MiB', { generators: [list({ a: 'x'.repeat(2 ** 20) })] }, '{{a}}'.repeat(1000)],
  [
    'is not this checkout',
    { generators: [{ git: { repoURL: 'https://git.example.com/other', directories: [{ path: '*' }] } }] },
  ],
  ['its templatePatch:1 is not valid YAML', { templatePatch: 'a: [ }' }],
  ['"{{ .dir }}" uses a missing key', { goTemplate: true, goTemplateOptions: ['missingkey=error'] }, '{{ .dir }}'],
  ['"{{ nothing .id }}" fails: function "nothing" not defined', { goTemplate: true }, '{{ nothing .id }}'],
])('a set is refused by name: %s', async ([reason, spec, path]) => {
  expectRefused(await planRepository(setOf(spec, path)), /ApplicationSet\/set/, reason, /ignore-kinds/);
});

helmTest.for([
  ['{{ env "RUNNER_SECRET" }}', /"env" not defined/],
  ['{{ expandenv "$RUNNER_SECRET" }}', /"expandenv" not defined/],
  ['{{ .Files.Get "Chart.yaml" }}', /"<no value>" does not exist/],
  ['x{{ .Values }}', /"x<no value>" does not exist/],
])('the template %s sees only its parameters', async ([path, reason]) => {
  vi.stubEnv('RUNNER_SECRET', 'hunter2');
  onTestFinished(() => vi.unstubAllEnvs());
  const run = await planRepository(setOf({ goTemplate: true }, path));

  expectRefused(run, reason);
  expect(run.output).not.toContain('hunter2');
});

const cluster = (name, server, labels) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
  data: { name: btoa(name), server: btoa(server) },
});
const PROD = cluster('Prod_1', 'https://prod.example.com', { stage: 'prod' });

/** The Secrets come from another Application, and each row leads to the folder of its name. */
function fleet(secrets, clusters, path, more) {
  const set = applicationSet({ generators: [{ clusters }], ...more }, path, { repoURL: REPO, path });
  set.spec.template.spec.destination = { server: more ? '{{.server}}' : '{{server}}' };
  return {
    'root.yaml': [set, application('clusters', { source: { repoURL: REPO, path: 'clusters' } })],
    'clusters/all.yaml': secrets,
    ...Object.fromEntries(['prod', 'prod-1', 'in-cluster'].map((name) => [`${name}/pod.yaml`, app(`${name}:1`)])),
  };
}

helmTest.for([
  [fleet([PROD], {}, '{{nameNormalized}}'), [], 'in-cluster:1'],
  [fleet([PROD], {}, '{{nameNormalized}}'), 'Prod_1', 'prod-1:1'],
  [
    fleet(
      [PROD],
      { values: { dir: '{{metadata.labels.stage}}' }, selector: { matchLabels: { stage: 'prod' } } },
      '{{values.dir}}',
    ),
    'Prod_1',
    'prod:1',
  ],
  [
    fleet([cluster('home', HERE.server, { stage: 'prod' })], {}, '{{.metadata.labels.stage}}', { goTemplate: true }),
    [],
    'prod:1',
  ],
])("the clusters generator goes by the clusters' Secrets in the sources: %#", async ([files, destination, image]) => {
  expect(imagesFor(await planRepository(files, { destination }))).toEqual([image]);
});

helmTest('a clusters generator is refused or named where this cluster may have a Secret elsewhere', async () => {
  const selecting = fleet([PROD], { selector: { matchLabels: { stage: 'dev' } } }, '{{name}}');

  expectRefused(await planRepository(fleet([PROD], {}, '{{name}}'), { destination: 'edge' }), /this cluster's Secret/);
  expect((await planRepository(selecting, { images: 'a:1' })).warnings).toEqual([
    expect.stringContaining('selects no Secret'),
  ]);
});
