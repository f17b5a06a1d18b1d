// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux's variables
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { reportJson } from '../../../src/report/report.ts';
import { jobSummary } from '../../../src/report/summary.ts';
import { expectRefused, file, imagesFor, plan, yaml } from '../../support.js';
import { k3sChart, packed } from '../charts/support.js';
import {
  chartFiles,
  configMap,
  deployment,
  fluxTest,
  kustomization,
  planIn,
  release,
  repository,
  secret,
  source,
} from './repository.js';

const FROM_SECRET = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } };
const FAILING = { ...chartFiles(), 'chart/templates/check.yaml': '{{ fail (toJson .Values | printf "no %s") }}' };

function everythingShown(run) {
  return JSON.stringify(run) + jobSummary(run);
}

function planWithSecret(variables, objects, options) {
  const cluster = [kustomization('apps', './apps', FROM_SECRET), secret('vars', variables)];
  return planIn(repository({ 'cluster/all.yaml': cluster, 'apps/all.yaml': objects, ...FAILING }), 'cluster', options);
}

fluxTest.for(['warn', 'fail'])(
  "a Secret's variable is hidden wherever it lands, with on-unread %s",
  async (onUnread) => {
    const names = ['HELM', 'PATH', 'NAME', 'IMAGE', 'POOL', 'VERSION', 'PATCH', 'CUT'];
    const variables = {
      ...Object.fromEntries(names.map((name, index) => [name, `CANARY${index}f3a`])),
      WORD: 'canaryword',
      URL: 'http://user:CANARYpass1@127.0.0.1:1/CANARYpath2/',
      LONG: `CANARY${'7f3a'.repeat(80)}`,
    };
    const run = await planWithSecret(
      variables,
      [
        release('helm', { releaseName: '${NAME,,}', values: { name: '${HELM}', tag: '${WORD}', type: '${CUT:0:8}' } }),
        release('fetch', {}, { chart: 'a', version: '${VERSION}', sourceRef: { kind: 'HelmRepository', name: 'far' } }),
        source('HelmRepository', 'far', { url: '${URL}' }),
        kustomization('path', './${PATH}'),
        kustomization('long', './${LONG}'),
        kustomization('patch', './apps', { patches: [{ patch: yaml(deployment('${PATCH}', 'a')) }] }),
        deployment('web-${NAME,,}', 'web:${IMAGE}', { nodeSelector: { pool: '${POOL}', '${POOL}': 'a' } }),
      ],
      // A repository that does not answer ends the run before the other objects are named.
      { 'on-unread': onUnread, 'ignore-kinds': onUnread === 'fail' ? 'HelmRelease/fetch' : [] },
    );

    if (onUnread === 'warn') expect(run.output).toMatch(/could not fetch/);
    for (const words of [/could not render/, /does not exist/, /Kustomize failed/]) {
      expect(run.output).toMatch(words);
    }
    expect(run.groups.length > 0).toBe(onUnread === 'warn');
    expect(everythingShown(run)).not.toMatch(/canary/i);
  },
);

fluxTest("a Secret's variable that is also an image's name leaves the plan whole", async () => {
  const database = deployment('db', 'postgres:16', {}, { annotations: { user: '${USER}' } });

  expect(imagesFor(await planWithSecret({ USER: 'postgres', UNUSED: 'postgres:16' }, database))).toEqual([
    'postgres:16',
  ]);
});

fluxTest('what valuesFrom takes from a Secret is hidden, except for the images that it names', async () => {
  const valuesFrom = [
    { kind: 'Secret', name: 'values' },
    { kind: 'Secret', name: 'values', valuesKey: 'one', targetPath: 'db.name' },
  ];
  const values = { owner: 'canary-7f3a', password: 'CANARY8f3a', app: 'kube-state', image: 'kube-state:v1.2.3' };
  const template = yaml(deployment('{{ .Values.owner }}-{{ .Values.db.name }}', '{{ .Values.image }}'));
  const root = repository({
    'cluster/all.yaml': [
      release('fails', { valuesFrom }),
      release('works', { valuesFrom }, { chart: './works' }),
      secret('values', { 'values.yaml': yaml(values), one: 'CANARY9f3a' }),
    ],
    ...FAILING,
    ...chartFiles('works'),
    'works/templates/pod.yaml': template,
  });
  const run = await planIn(root, 'cluster', { 'on-unread': 'warn' });

  expect(imagesFor(run)).toEqual(['kube-state:v1.2.3']);
  expect(run.output).toMatch(/could not render HelmRelease\/fails/);
  expect(everythingShown(run)).not.toMatch(/canary/i);
});

const inEveryField = (value) => {
  const workload = deployment(`web-${value}`, 'web:1', { priorityClassName: value, schedulerName: value });
  const { template } = workload.spec;
  template.metadata = { labels: { owner: value, [value]: 'a' }, annotations: { 'a/version': value, [value]: 'a' } };
  const env = [{ name: 'IMAGE', value: `registry.test/${value}:1` }];
  Object.assign(template.spec.containers[0], { name: value, env, ports: [{ name: value, containerPort: 80 }] });
  return [workload, configMap(`files-${value}`, { a: 'b' })];
};

const ROUTES = ['substituteFrom', 'valuesFrom', 'valuesSecrets'];

function planWithValue(route, objects) {
  const valuesFrom = [{ kind: 'Secret', name: 'vars', valuesKey: 'IT', targetPath: 'backup.owner' }];
  const chart = {
    ...chartFiles('chart', { tags: { web: '1' } }),
    'chart/templates/more.yaml': objects('{{ .Values.backup.owner }}'),
  };
  const valuesSecrets = [{ name: 'vars', keys: ['values'] }];
  const k3s = k3sChart({ chartContent: readFileSync(packed(chart), 'base64'), valuesSecrets });
  const user = {
    substituteFrom: kustomization('apps', './apps', FROM_SECRET),
    valuesFrom: release('shop', { valuesFrom }),
    valuesSecrets: { ...k3s, metadata: { name: 'k3s', namespace: 'flux-system' } },
  }[route];
  const vars = secret('vars', { IT: 'canary-7f3a', values: 'backup: {owner: canary-7f3a}' });
  return planIn(repository({ ...chart, 'cluster/all.yaml': [user, vars], 'apps/all.yaml': objects('${IT}') }));
}

fluxTest.for(ROUTES)('a value of %s is in no field of a saved plan', async (route) => {
  const run = await planWithValue(route, inEveryField);

  expect(everythingShown(run)).not.toMatch(/canary/i);
  expect(run.leftOut).toHaveLength(1);
  expect(await plan({ 'from-plan': file(reportJson(run)) })).toMatchObject({ exitCode: 0, checksum: run.checksum });
});

fluxTest.for(ROUTES)('nor is one of %s that a pull would need', async (route) => {
  const run = await planWithValue(route, (value) =>
    deployment(
      'web',
      'web:1',
      { serviceAccountName: value, imagePullSecrets: [{ name: value }] },
      { namespace: value },
    ),
  );

  expect(everythingShown(run)).not.toMatch(/canary/i);
  expectRefused(await plan({ 'from-plan': file(reportJson(run)) }), /came from a Secret/);
});

fluxTest("a Secret's plain word is hidden in a pod's names, labels and annotations", async () => {
  const [workload] = inEveryField('${IT}');
  Object.assign(workload.spec.template.spec, { priorityClassName: 'high', schedulerName: 'own' });

  expect(everythingShown(await planWithSecret({ IT: 'canaryword' }, workload))).not.toMatch(/canary/i);
});

function planChart(postBuild, values, defaults, template) {
  return planIn(
    repository({
      'cluster/apps.yaml': kustomization('apps', './apps', { postBuild }),
      'apps/release.yaml': release('shop', { values }),
      ...chartFiles(),
      'chart/values.yaml': { tags: { app: '1' }, ...defaults },
      'chart/templates/more.yaml': template,
    }),
  );
}

const workload = (image) => yaml(deployment('more', image));

fluxTest('a variable that is known to be unset is empty, and is named', async () => {
  const template = `{{ if not .Values.host }}\n${workload('db:1')}{{ end }}`;
  const run = await planChart({ substitute: { OTHER: 'x' } }, { host: '${HOST}' }, {}, template);

  expect(imagesFor(run)).toEqual(['app:1', 'db:1']);
  expect(run.warnings).toEqual([expect.stringContaining('no value is given for ${HOST} in Kustomization/apps')]);
});

fluxTest.for([
  ['a list', { it: [] }, '{{ range .Values.it }}# {{ . }}{{ end }}'],
  ['a list without a default', {}, '{{ range .Values.it }}# {{ . }}{{ end }}'],
  ['a map', { it: { a: 1 } }, '# {{ .Values.it.a }}'],
  ['a number', { it: 1 }, '# {{ gt .Values.it 1.0 }}'],
])('a variable from outside that fills %s, and decides no image, is planned', async ([, defaults, template]) => {
  const required = '{{ $_ := required "no password" .Values.password }}';
  const values = { it: '${IT}', password: '${PASSWORD}' };
  const run = await planChart(FROM_SECRET.postBuild, values, { password: '', ...defaults }, required + template);

  expect(imagesFor(run)).toEqual(['app:1']);
});

fluxTest.for([
  ['a list of tags', 'it', `{{ range .Values.it }}\n${workload('db:{{ . }}')}{{ end }}`, /holds .*\$\{IT\}/],
  ['a list of sidecars', 'sidecars', `{{ range .Values.sidecars }}\n${workload('{{ .image }}')}{{ end }}`, /vars/],
])('a variable from outside that fills %s is refused', async ([, key, template, words]) => {
  expectRefused(await planChart(FROM_SECRET.postBuild, { [key]: '${IT}' }, { [key]: [] }, template), words);
});

fluxTest('a variable that makes a tag a number is refused though it is quoted, and the advice works', async () => {
  const planWith = (tag) =>
    planIn(
      repository({
        'cluster/all.yaml': kustomization('apps', './apps', {
          postBuild: { substitute: { NAME: '1.10', quote: '"' } },
        }),
        'apps/all.yaml': release('web', { values: { tags: { imagetag: tag } } }),
        ...chartFiles(),
      }),
    );

  expectRefused(await planWith('${NAME}'), /write \$\{quote\}\$\{NAME\}\$\{quote\}/);
  expect(imagesFor(await planWith('${quote}${NAME}${quote}'))).toContain('imagetag:1.10');
});
