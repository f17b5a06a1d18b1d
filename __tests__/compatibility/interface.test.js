// Every name that the first release gave its users still works. Names may be added.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { afterAll, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/commands.js';
import { ENDINGS, FIXTURES, NAMESPACE } from './cases.js';
import { fieldsOf, flagsOf, imagesOf, runCli, runNode, startStub } from './run.js';

const DIST = join(ROOT, 'dist');
const read = (...path) => readFileSync(join(...path), 'utf8');
const released = JSON.parse(read(FIXTURES, 'interface.json'));
const action = load(read(ROOT, 'action.yml'));
const workflow = load(read(ROOT, '.github/workflows/prepull.yml')).on.workflow_call;

/** Defaults that may differ from the release's, since nobody has to change anything for them. */
const NEWER_DEFAULTS = {
  'min-ready': 'every',
  'pods-per-node': 'auto',
  'helper-image': 'docker.io/library/busybox:1.37.0-musl',
};

const stub = await startStub();
const folder = stub.home;
afterAll(stub.stop);

function write(name, content) {
  writeFileSync(join(folder, name), content, { mode: 0o700 });
  return join(folder, name);
}

const RENDERED =
  '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: "registry.test/chart:1"}]}}';
const HELM = `#!/bin/sh
case "$1" in
version) echo v4.2.0 ;;
template) echo '${RENDERED}' ;;
pull) for word; do case "$word" in --destination=*) cd "\${word#*=}" && mkdir app && echo 'version: 1.2.3' >app/Chart.yaml ;; esac; done ;;
esac
`;

/** A value for each option, which together make an offline plan of `PLANNED`. */
const EVERY_OPTION = {
  mode: 'plan',
  images: ['registry.test/app:1', 'registry.test/excluded:1', 'elsewhere.test/app:1'],
  chart: 'app',
  release: 'app',
  'chart-repo': 'https://charts.test',
  'chart-version': '1.2.3',
  values: 'inputs/profiles.yaml',
  set: 'first=1',
  'set-string': 'second=2',
  'helm-args': '--no-hooks',
  'helm-path': write('helm', HELM),
  manifests: ['inputs/gpus.yaml', 'inputs/affinity.yaml'],
  include: 'registry.test/*',
  exclude: ['*/excluded:*', '*/pinned:*'],
  'ignore-kinds': 'Job',
  workloads: 'all',
  placement: 'workload',
  'node-selector': 'pool=a',
  tolerations: 'spot',
  'image-pull-secrets': 'login',
  'pod-overrides': 'metadata: {labels: {team: a}}',
  'helper-image': 'registry.test/helper:1',
  kubeconfig: stub.kubeconfig,
  context: 'stub',
  namespace: NAMESPACE,
  'create-namespace': true,
  'api-wait': '10s',
  'wait-for-jobs': 'app=build',
  gate: 'off',
  id: 'mine',
  configmap: 'records',
  'resolve-digests': 'false',
  'insecure-registries': 'registry.test',
  offline: true,
  timeout: '1h30m',
  'pod-scheduling-wait': 'never',
  'min-ready': '70%',
  'straggler-wait': '90',
  'pods-per-node': '2',
  'max-parallel-nodes': '10',
  'on-no-nodes': 'fail',
  'fail-on-error': false,
  report: join(folder, 'report.json'),
  'service-account': 'deployer',
  'rbac-for': 'continuous',
};
const PLANNED = ['registry.test/app:1', 'registry.test/chart:1', 'registry.test/zoned:1'];

function environmentOf(variableFor, names) {
  return Object.fromEntries(names.map((name) => [variableFor(name), [EVERY_OPTION[name]].flat().join('\n')]));
}

function expectPlanned({ code, stdout, stderr }) {
  expect(code, stdout + stderr).toBe(0);
  const report = JSON.parse(read(EVERY_OPTION.report));
  rmSync(EVERY_OPTION.report);
  expect(report.result, stdout + stderr).toBe('planned');
  expect([...new Set(imagesOf(report).map(({ ref }) => ref))].sort()).toEqual(PLANNED);
  return report;
}

test('the command takes every flag', async () => {
  const options = Object.fromEntries(released.options.map((name) => [name, EVERY_OPTION[name]]));

  expectPlanned(await runNode([join(DIST, 'cli.js'), ...flagsOf(options)], stub.env));
});

test('the action takes every input, and sets every output', async () => {
  const env = { GITHUB_ACTIONS: 'true', GITHUB_OUTPUT: write('output', ''), GITHUB_STATE: write('state', '') };
  const inputs = environmentOf((name) => `INPUT_${name.toUpperCase()}`, released.options);

  const { checksum } = expectPlanned(await runNode([join(ROOT, action.runs.main)], { ...stub.env, ...env, ...inputs }));

  const written = [...read(env.GITHUB_OUTPUT).matchAll(/^(.+?)<<(.+)\n([\s\S]*?)\n\2$/gm)];
  const outputs = Object.fromEntries(written.map(([, name, , value]) => [name, value]));
  expect(Object.keys(outputs)).toEqual(expect.arrayContaining(released.action.outputs));
  expect(outputs).toMatchObject({ result: 'planned', checksum, images: JSON.stringify(PLANNED), 'nodes-total': '0' });
});

test('the Helm stand-in takes every variable', async () => {
  const env = environmentOf((name) => released.variables[name], Object.keys(released.variables));

  expectPlanned(await runNode([join(DIST, 'helm.js'), 'install', 'app', 'app'], { ...stub.env, ...env }));
});

test('the package installs the same commands', () => {
  expect(JSON.parse(read(ROOT, 'package.json')).bin).toMatchObject(released.commands);
});

test.for([
  ['the action', action, released.action],
  ['the reusable workflow', workflow, released.workflow],
])('%s declares every name, and requires none', ([, today, before]) => {
  for (const [part, names] of Object.entries(before)) {
    expect(Object.keys(today[part]), part).toEqual(expect.arrayContaining(names));
    expect(Object.keys(today[part]).filter((name) => today[part][name].required)).toEqual([]);
  }
});

test("the reusable workflow's inputs keep their types", () => {
  expect(workflow.inputs).toMatchObject(released.workflowInputs);
});

test.for(Object.entries(released.defaults))('%s keeps its default', ([name, before]) => {
  const { description, default: declared } = action.inputs[name];
  const today = declared ?? /Default: (\S+?)[.,:;]?(?: |$)/.exec(description)?.[1];

  expect([before, NEWER_DEFAULTS[name] ?? before]).toContain(String(today));
});

const CHOICES = Object.entries(released.choices).flatMap(([name, values]) => values.map((value) => [name, value]));

test.for(CHOICES)('%s may be %s', async ([name, value]) => {
  const options = { images: 'registry.test/app:1', 'insecure-registries': 'registry.test', [name]: value };

  const { report } = await runCli(DIST, options, { answer: 403 });

  // Input is checked first, so only a run that was accepted gets as far as the stub's refusal.
  const outcome = report.problems[0]?.cause ?? report.result;
  if (name === 'gate' && value === 'chart') expect(report.problems[0].message).toMatch(/JupyterHub/);
  else expect(outcome, report.reason).toBe(value === 'rbac' ? 'planned' : 'forbidden');
});

test.for(Object.keys(ENDINGS))('%s ends with the same exit code, cause and report fields', async (name) => {
  const { options, ...behaviour } = ENDINGS[name];
  const { fields, ...before } = released.endings[name];

  const { code, report } = await runCli(DIST, options, behaviour);

  expect({ code, result: report.result, causes: report.problems.map(({ cause }) => cause) }).toEqual(before);
  expect(fieldsOf(report)).toEqual(expect.arrayContaining(fields));
  expect(Object.keys(report)).toEqual(expect.arrayContaining(released.reportKeys));
  expect(report.format).toBe(1);
});

test('the reference still lists every cause', () => {
  const reference = read(ROOT, 'docs/reference.md');

  expect(released.causes.filter((cause) => !reference.includes(`\`${cause}\``))).toEqual([]);
});
