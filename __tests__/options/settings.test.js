import { expect, test } from 'vitest';
import { readArguments } from '../../src/options/argv.ts';
import { readSettings } from '../../src/options/settings.ts';
import { readInputs, readVariables } from '../../src/options/variables.ts';
import { expectRefused, plan } from '../support.js';

const read = ({ given, mistake }) => readSettings(given, mistake);
const fixOf = ({ mistake }) => mistake.problems[0].fix;

test('flags, inputs and variables give the same settings', () => {
  const flags = read(readArguments('plan --images a --images=b --no-fail-on-error --offline --timeout 1m'.split(' ')));
  const values = { MODE: 'plan', IMAGES: 'a\nb', 'FAIL-ON-ERROR': 'false', OFFLINE: 'True', TIMEOUT: '60', GATE: ' ' };
  const named = (name) => Object.fromEntries(Object.entries(values).map(([key, value]) => [name(key), value]));

  expect(flags).toMatchObject({ mode: 'plan', images: ['a', 'b'], 'fail-on-error': false, offline: true, timeout: 60 });
  expect(read(readInputs(named((key) => `INPUT_${key}`)))).toEqual(flags);
  expect(read(readVariables(named((key) => `KUBE_PREPULL_${key.replaceAll('-', '_')}`)))).toEqual(flags);
});

test('an unknown name is refused with the nearest one', () => {
  expect(fixOf(readArguments(['--imags', 'a']))).toContain('--images');
  expect(fixOf(readInputs({ INPUT_NODE_SELECTOR: 'a' }))).toContain('node-selector');
  expect(fixOf(readVariables({ KUBE_PREPULL_TIMOUT: '1' }))).toContain('KUBE_PREPULL_TIMEOUT');
});

test.for(['REF', 'PATH', 'NAME', 'DATE', 'NODE', 'TAG', 'TOKEN', 'IMAGE', 'VALUE', 'CONTENT', 'CHART_REF', 'VERSION'])(
  "INPUT_%s in the job's environment is passed over",
  (name) => {
    expect(read(readInputs({ INPUT_IMAGES: 'a', [`INPUT_${name}`]: 'x' }))).toEqual(
      read(readArguments(['--images=a'])),
    );
  },
);

test.for([
  ['IMAGS', 'images'],
  ['TIMEUOT', 'timeout'],
  ['NAMESPCE', 'namespace'],
  ['IMAGE_PULL_SECRET', 'image-pull-secrets'],
])('the input %s is refused as a typo of %s', ([name, option]) => {
  expect(fixOf(readInputs({ [`INPUT_${name}`]: 'x' }))).toBe(`did you mean ${option}?`);
});

test.for([
  ['-n ns --images a', { namespace: 'ns' }],
  ['-n=ns --images a', { namespace: 'ns' }],
  ['-nns --images a', { namespace: 'ns' }],
  ['-namespace ns -images a -no-fail-on-error', { namespace: 'ns', 'fail-on-error': false }],
  ['-f a -f=b -fc -f -', { manifests: ['a', 'b', 'c', '-'], values: [] }],
  ['-f a,b,*.{yml,json}', { manifests: ['a', 'b', '*.{yml,json}'] }],
  ['-f a --values b -f c --chart x --release r', { manifests: [], values: ['a', 'b', 'c'] }],
])('%s is read as kubectl and Helm users mean it', ([line, expected]) => {
  expect(read(readArguments(line.split(' ')))).toMatchObject(expected);
});

test('the short flags need a value', () => {
  expect(readArguments(['-n', '-f', 'a']).mistake.message).toBe('-n has no value');
});

test.for(['a=one\ntwo', 'a=x=1\ny=2', 'a=one\n\n# two \\\n  three', 'a=one\\'])(
  '--set-string %j is one value',
  (value) => {
    const settings = read(readArguments(['--chart=x', '--release=r', '--set-string', value]));

    expect(settings['set-string']).toEqual([value]);
  },
);

test.for([
  ['a=1\r\n\n# note\n  b=2\n', ['a=1', 'b=2']],
  ['key=BEGIN\nYQ==\n\nEND\nb=2', ['key=BEGIN\nYQ==\n\nEND', 'b=2']],
  ['a=x=1\\\ny=2\nb=2', ['a=x=1\ny=2', 'b=2']],
])('the set-string input %j is %j', ([value, expected]) => {
  const settings = read(readInputs({ INPUT_CHART: 'x', INPUT_RELEASE: 'r', 'INPUT_SET-STRING': value }));

  expect(settings['set-string']).toEqual(expected);
});

test('a flag without its value does not swallow the next flag', () => {
  expect(readArguments(['--namespace', '--images', 'a']).mistake.message).toBe('--namespace has no value');
});

test.for([
  [{ mode: 'plna' }, /mode.*"plna"[\s\S]*did you mean plan/],
  [{ 'create-namespace': 'yes' }, /create-namespace.*true, false/],
  [{ timeout: '0' }, /timeout/],
  [{ 'min-ready': '120%' }, /min-ready/],
  [{ namespace: '../kube-system' }, /namespace/],
  [{ namespace: '${NS}' }, /placeholder \$\{NS\}/],
  [{ tolerations: 'a:NoSchedul' }, /did you mean NoSchedule/],
  [{ chart: 'x' }, /release/],
  [{ values: 'x' }, /values needs chart/],
  [{ mode: 'pull' }, /offline/],
  [{ gate: 'chart' }, /gate is chart/],
  [{ images: '# none' }, /nothing to pull/],
  [{ 'helper-image': 'Busybox' }, /helper-image/],
  [{ 'pod-overrides': 'priorityClassName: x' }, /spec: \{priorityClassName/],
  [{ 'pod-overrides': 'container: {command: [sh]}' }, /command/],
  [{ manifests: ['-', '-'] }, /standard input/],
])('%j is bad input', async ([options, pattern]) => {
  expectRefused(await plan({ images: 'a:1', 'fail-on-error': false, ...options }), pattern);
});

test.for([
  ['--dry-run', /mode plan/],
  ['--verbose', /--report -/],
  ['-v', /--version/],
  ['--kube-context prod', /--context NAME/],
  ['--chart x --version 1.2.3', /--chart-version/],
  ['--node node-1', /--node-selector/],
  ['--kube-version 1.34.0', /--helm-args/],
  ['--token abc', /--kubeconfig/],
  ['--frobnicate', /^kube-prepull --help/],
  ['--it x', /^kube-prepull --help/],
  ['--timeuot 1m', /^did you mean --timeout\?/],
  ['redis:7', /^write --images redis:7$/],
  ['plan deploy/', /^write --manifests deploy\/$/],
  ['plan app.yaml', /^write --manifests app.yaml$/],
  ['plan deploy', /--manifests/],
  ['delete', /mode remove/],
])('kube-prepull %s is answered with %s', ([line, fix]) => {
  expect(fixOf(readArguments(line.split(' ')))).toMatch(fix);
});

test('a value that is near no choice gets no guess', async () => {
  expectRefused(await plan({ images: 'a:1', gate: 'always' }), /checksum, chart, nodes, off[\s\S]*one of those/);
});

test("the action refuses a kubeconfig that is given but empty, where it would fall back on the runner's own", () => {
  const inputs = (kubeconfig, more) => readInputs({ INPUT_IMAGES: 'a', INPUT_KUBECONFIG: kubeconfig, ...more });

  for (const empty of ['', ' \n']) expect(fixOf(inputs(empty))).toContain("the secret's name");
  expect(read(inputs('auto')).kubeconfig).toBeUndefined();
  expect(read(inputs('', { INPUT_MODE: 'plan', INPUT_OFFLINE: 'true' })).offline).toBe(true);
});
