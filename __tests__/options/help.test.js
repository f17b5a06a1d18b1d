import { expect, test } from 'vitest';
import { readArguments } from '../../src/options/argv.ts';
import { helpText } from '../../src/options/help.ts';
import { readSettings } from '../../src/options/settings.ts';
import { MODES, OPTIONS } from '../../src/options/table.ts';
import { useCommands } from '../command.js';

const start = useCommands();
const optionsIn = (help) => [...help.matchAll(/^ {2}(?:-n, )?--(?:\[no-\])?([\w-]+)/gm)].map(([, name]) => name);

test('the help names every option and both short flags, in 100 columns', () => {
  const help = helpText();

  expect(optionsIn(help).sort()).toEqual([...OPTIONS.keys(), 'version'].filter((name) => name !== 'mode').sort());
  expect(help).toMatch(/-n, --namespace NAME[\s\S]*-f FILE/);
  expect(help.split('\n').filter((line) => line.length > 100)).toEqual([]);
});

test('a flag that is not off by default shows how to turn it off', () => {
  expect(helpText().match(/--\[no-\][\w-]+/g)).toEqual([
    '--[no-]workload-namespaces',
    '--[no-]disk-check',
    '--[no-]fail-on-error',
  ]);
});

test.for([
  ['pull', 'seed-nodes', 'offline'],
  ['plan', 'offline', 'min-ready'],
  ['status', 'manifests', 'helper-image'],
  ['continuous', 'min-ready', 'seed-nodes'],
  ['remove', 'id', 'images'],
  ['rbac', 'rbac-for', 'straggler-wait'],
  ['rbac', 'manifests', 'api-wait'],
])('the help of mode %s has --%s and not --%s', ([mode, own, other]) => {
  expect(optionsIn(helpText(mode))).toContain(own);
  expect(optionsIn(helpText(mode))).not.toContain(other);
});

test.for(Object.keys(MODES))('the examples of mode %s are valid, and use only the options that it shows', (mode) => {
  const help = helpText(mode);
  const examples = [...help.matchAll(/^ {2}(?:.*\| )?kube-prepull ([^|\n]*)/gm)].map(([, line]) => line.trim());

  expect(examples).not.toEqual([]);
  for (const example of examples) {
    const { given, mistake } = readArguments(example.split(' '));
    expect(readSettings(given, mistake).mode).toBe(mode);
    expect([...optionsIn(help), 'mode']).toEqual(expect.arrayContaining([...given.keys()]));
  }
});

test.for(['plan --help', 'help plan', 'plan --images a -h'])(
  'kube-prepull %s prints the help of plan',
  async (line) => {
    expect(await start(`$CLI ${line}`)).toEqual({ code: 0, stdout: helpText('plan'), stderr: '' });
  },
);
