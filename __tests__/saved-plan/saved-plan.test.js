import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reportJson } from '../../src/report/report.ts';
import { expectRefused, file, forAllAsync, HUB_CHART, helmTest, imagesFor, plan, pod, running } from '../support.js';

const saved = (report) => file(reportJson(report), 'plan.json');
const essentials = ({ checksum, chartChecksum, groups, saved, problems }) => ({
  checksum,
  chartChecksum,
  groups,
  saved: JSON.stringify(saved),
  problems,
});
const requirement = { key: 'zone', operator: 'In', values: ['b', 'a'] };
const PLACED = {
  nodeSelector: { pool: 'gpu' },
  tolerations: [{ key: 'dedicated', value: 'ml', effect: 'NoSchedule' }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [requirement] }] },
    },
  },
  imagePullSecrets: [{ name: 'login' }],
  runtimeClassName: 'sandboxed',
  containers: [{ name: 'main', image: 'cuda:1', resources: { limits: { 'nvidia.com/gpu': 1 } } }],
};
const manifests = () => file([pod(PLACED, { name: 'train', namespace: 'ml' }), pod(running('web:1', 'cache:1'))]);

test('a saved plan gives what its sources gave, and still asks the cluster for a RuntimeClass', async () => {
  const first = await plan({ manifests: manifests(), images: 'extra:1', 'node-selector': 'tier!=edge' });

  const again = await plan({ 'from-plan': saved(first) });

  expect(essentials(again)).toMatchObject({ checksum: first.checksum, groups: first.groups, problems: [] });
  expect(again.saved.needs.flatMap(({ secrets }) => secrets)).toEqual([{ name: 'login', namespace: 'ml' }]);
  expect(again.warnings).toEqual([expect.stringContaining('RuntimeClass/sandboxed')]);
});

helmTest("a hub's saved plan has the chart's key, and needs no Helm", async () => {
  const first = await plan({ chart: HUB_CHART, release: 'hub' });

  const again = await plan({ 'from-plan': saved(first), 'helm-path': '/no/helm', gate: 'chart' });

  expect(first.chartChecksum).toHaveLength(64);
  expect(essentials(again)).toEqual(essentials(first));
});

helmTest("a plan that was narrowed does not come to record the chart's key", async () => {
  const first = await plan({ chart: HUB_CHART, release: 'hub', 'node-selector': 'pool=a' });

  expect((await plan({ 'from-plan': saved(first) })).warnings).toEqual([expect.stringContaining('narrowed the plan')]);
});

test('include, exclude and other sources apply', async () => {
  const path = saved(await plan({ manifests: manifests() }));

  expect(imagesFor(await plan({ 'from-plan': path, exclude: 'web:*', images: 'more:1' }))).toEqual([
    'cache:1',
    'more:1',
  ]);
  expect(imagesFor(await plan({ 'from-plan': path, include: 'web:*' }))).toEqual(['web:1']);
});

test('it holds no secret, environment, command or volume', async () => {
  const container = { name: 'main', image: 'web:1', command: ['canary'], env: [{ name: 'A', value: 'canary' }] };
  const annotations = {
    'mesh.test/inject': 'true',
    'checks.test/db': '{"password":"canary"}',
    'a.test/token': 'canary',
    'a.test/client-secret': 'canary',
    'a.test/notify': 'https://hooks.test/services/T01/canary',
    'a.test/licence': 'canary5f2b9c',
    'mesh.test/proxyImage': 'r.test/proxy:1.2',
  };
  const spec = {
    containers: [container],
    volumes: [{ name: 'v', hostPath: { path: '/canary' } }],
    imagePullSecrets: [{ name: 'login' }],
  };
  const login = JSON.stringify({ auths: { 'r.test': { username: 'user', password: 'canary' } } });
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': login },
  };

  const run = await plan({ manifests: file([pod(spec, { name: 'app', annotations }), secret]) });

  expect(reportJson(run)).not.toMatch(new RegExp(`canary|${btoa(login).slice(0, 20)}`));
  expect(run.saved.pods[0].annotations).toEqual({
    'mesh.test/inject': 'true',
    'mesh.test/proxyImage': 'r.test/proxy:1.2',
  });
});

test('what is written into it by hand does not get past the reading', async () => {
  const report = JSON.parse(reportJson(await plan({ manifests: manifests() })));
  Object.assign(report.saved.pods[0].spec, {
    volumes: [{ name: 'canary', hostPath: { path: '/' } }],
    hostPID: 'canary',
  });
  Object.assign(report.saved.pods[0].spec.containers[0], { command: ['canary'] });
  Object.assign(report.saved.placements[0], { nodeName: 'canary', offeredBy: { 'nvidia.com/gpu': ['canary'] } });

  const run = await plan({ 'from-plan': saved(report) });

  expect([run.exitCode, run.checksum]).toEqual([0, report.checksum]);
  expect(reportJson(run)).not.toContain('canary');
});

test.for([
  ['a manifest', () => 'apiVersion: v1\nkind: Pod', /is no JSON report/],
  ['an empty file', () => '', /is no JSON report/],
  ["a failed run's report", (report) => ({ ...report, result: 'failed' }), /a run that failed/],
  ["a pull's report", (report) => ({ ...report, result: 'pulled' }), /another mode than plan/],
  ["an older release's report", (report) => ({ ...report, saved: undefined }), /has no saved plan/],
  [
    'a need with no placement',
    (report) => ({ ...report, saved: { ...report.saved, placements: [] } }),
    /saved\.needs\[0\]\.placement of/,
  ],
  ['a hidden image', (report) => JSON.stringify(report).replaceAll('web:1', 'web:***'), /came from a Secret/],
])('%s is refused', async ([, change, words]) => {
  const changed = change(await plan({ manifests: manifests() }));
  const path = file(typeof changed === 'string' ? changed : JSON.stringify(changed));

  expectRefused(await plan({ 'from-plan': path }), /from-plan: /, words);
});

test('the base of a saved plan does not hide an image that replaces one of its own', async () => {
  const path = saved({ ...(await plan({ manifests: manifests() })), diff: { added: [], removed: [], moved: [] } });

  expect((await plan({ 'from-plan': path })).diff).not.toBeNull();
  expect((await plan({ 'from-plan': path, 'replace-images': 'web:2' })).diff).toBeNull();
});

test('base is for the run that makes the plan', async () => {
  expectRefused(await plan({ 'from-plan': 'plan.json', base: 'HEAD' }), /base .* from-plan/);
});

test('any one damaged field is planned or refused as bad input', async () => {
  const text = reportJson(await plan({ manifests: manifests() }));
  const fieldsOf = (value) =>
    typeof value === 'object' && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])])
      : [];

  await forAllAsync(
    [fc.nat(), fc.jsonValue({ maxDepth: 2 })],
    async (index, value) => {
      const report = JSON.parse(text);
      const fields = fieldsOf(report.saved);
      const [holder, key] = fields[index % fields.length];
      holder[key] = value;
      const run = await plan({ 'from-plan': file(JSON.stringify(report)) });
      expect([0, 2], run.output).toContain(run.exitCode);
    },
    200,
  );
});
