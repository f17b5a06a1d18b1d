import { expect, test } from 'vitest';
import { choosePriority } from '../../src/pull/preemption.ts';

const one = (name, value, rest) => ({ metadata: { name }, value, ...rest });
const SYSTEM = one('system-node-critical', 2e9);
const NEVER = { preemptionPolicy: 'Never' };

test.for([
  ['nothing lower', [one('web', 100)], []],
  ['lower classes', [one('batch', -1), one('spare', -10)], ['spare']],
  ['a default that outranks another', [one('usual', 100, { globalDefault: true }), one('low', 10)], ['low']],
  ['a default that never preempts', [one('usual', 0, { globalDefault: true, ...NEVER }), one('low', -1)], []],
  [
    'one that never preempts',
    [one('spare', -10), one('polite', 0, NEVER), one('vip', 1000, NEVER)],
    ['polite', 'spare'],
  ],
])('a cluster with %s lends a class or not', ([, classes, names]) => {
  expect(choosePriority([SYSTEM, ...classes], []).harmlessClasses).toEqual(names);
});

test('a class that was given is a reason for one pod only if it outranks some other', () => {
  const classes = [SYSTEM, one('puller', -5), one('placeholder', -10), one('vip', 1000, NEVER)];

  const risks = ['puller', 'placeholder', 'vip'].map((name) => choosePriority(classes, [name]).risk);

  expect(risks).toEqual([expect.stringContaining('puller'), undefined, undefined]);
});

test('no class is borrowed, and so none is blamed for a refusal, where every puller has its own', () => {
  const classes = [SYSTEM, one('puller', -5), one('placeholder', -10)];
  const borrowed = (...given) => choosePriority(classes, given).harmlessClasses;

  expect(borrowed('puller')).toEqual([]);
  expect(borrowed('puller', undefined)).toEqual(['placeholder']);
  expect(borrowed('not-there-yet')).toEqual(['placeholder']);
});
