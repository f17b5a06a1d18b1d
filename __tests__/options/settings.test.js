import { expect, test } from 'vitest';
import { readArguments } from '../../src/options/argv.ts';
import { helpText } from '../../src/options/help.ts';
import { readSettings } from '../../src/options/settings.ts';
import { OPTIONS } from '../../src/options/table.ts';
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
  [{ values: 'x' }, /values is set without chart/],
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

test('the help names every option, in 100 columns', () => {
  const help = helpText();
  for (const name of [...OPTIONS.keys()].filter((one) => one !== 'mode'))
    expect(help).toMatch(new RegExp(`--(\\[no-\\])?${name} `));
  expect(help.split('\n').filter((line) => line.length > 100)).toEqual([]);
});
