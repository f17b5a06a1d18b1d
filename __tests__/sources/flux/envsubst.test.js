// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux's variables
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadSubstitution, Substitution } from '../../../src/sources/renderers/flux/envsubst.ts';
import { fluxTest } from './repository.js';

const VALUES = { TAG: 'v1.2.3-rc.1', REPO: 'Acme/tools/web', EMPTY: '', TWO: '2', ODD: '$&${TAG}' };

function envsubst(text, isComplete = true) {
  const byName = new Map(Object.entries({ ...VALUES, SEALED: null }).map(([name, value]) => [name, { value }]));
  return new Substitution({ byName, isComplete }, () => {}).run(text);
}

const flux = (input) =>
  spawnSync('flux', ['envsubst'], { input, encoding: 'utf8', env: { ...process.env, ...VALUES } });
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const one = fc.constantFrom;

const name = one('UNSET', ...Object.keys(VALUES));
const { expression } = fc.letrec((tie) => {
  const word = fc.oneof(
    { maxDepth: 2 },
    one('v', '1', '.', '*.', '-*', '.*', '?', 'web', 'A', '$x', '*'),
    tie('expression'),
  );
  const rest = fc.oneof(
    one('', '^', '^^', ',', ',,', ':x', ':1:x'),
    joined(
      one(':-', ':=', '=', ':+', ':?'),
      fc.array(word, { maxLength: 3 }).map((words) => words.join('')),
    ),
    joined(one(':0', ':2', ':40', ': -2', ':${TWO}'), one('', ':0', ':3', ':99')),
    joined(one('#', '##', '%', '%%'), fc.oneof(word, one('*/', '/*'))),
    joined(
      one('/', '//', '/#', '/%'),
      one('.', 'v', '1', '\\/', 'web', '${TWO}'),
      one('/'),
      one('', '_', 'a\\/b', '$$', '${TWO}'),
    ),
  );
  return { expression: fc.oneof(joined(one('${'), name, rest, one('}')), joined(one('${#'), name, one('}'))) };
});
const text = one('a: ', '$TAG ', '$$', '$${TAG}', '}', '{', '$ ', '\\/', 'é', '${UNSET:=x}', '${UNSET:-}');

fluxTest('gives what flux envsubst gives', () => {
  const line = fc.array(fc.oneof(expression, text), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
  const lines = fc.sample(line, { seed: 20261225, numRuns: 3000 });
  const { stdout, stderr } = flux(`${lines.join('\n')}\n`);
  const expected = stdout.split('\n');

  expect(stderr).toBe('');
  expect(lines.map((one, at) => [one, envsubst(one), expected[at]]).filter(([, a, b]) => a !== b)).toEqual([]);
});

fluxTest.for(['${', '${}', '${a.b}', '${TAG', '${TAG-x}', '${TAG/v}', '${TAG#}', '${TAG:=x', '${#}'])(
  '%s is refused, as Flux refuses it',
  (written) => {
    expect(flux(written).status).toBe(1);
    expect(() => envsubst(written)).toThrow(BadSubstitution);
  },
);

test.for([
  ['${UNSET}', '${UNSET}'],
  ['${UNSET%.*}', '${UNSET}'],
  ['${UNSET:=${OTHER}}', '${OTHER}'],
  ['${SEALED:=1}', '${SEALED}'],
  ['${PATH}', '${PATH}'],
])('%s cannot be known, and stays as %s', ([written, expected]) => {
  expect(envsubst(written, false)).toBe(expected);
});

test('long and deeply nested texts overflow nothing', () => {
  const long = 'x'.repeat(8_000_000);

  expect(envsubst(`${long}\${TWO}`) === `${long}2`).toBe(true);
  expect(() => envsubst('${A:='.repeat(100_000))).toThrow(/limit of 50 levels/);
});

test.for([
  ['replacements', `${'${TAG//1/'.repeat(45)}x${'}'.repeat(45)}`],
  ['a long pattern on a long value', `\${LONG##${'*x'.repeat(5000)}}`],
])('%s that would grow without bound are refused at the limit', ([, written]) => {
  const byName = new Map(Object.entries({ TAG: { value: '1111' }, LONG: { value: 'x'.repeat(100_000) } }));

  expect(() => new Substitution({ byName, isComplete: true }).run(written)).toThrow(/past the limit of 16 MiB/);
});
