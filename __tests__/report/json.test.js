import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sanitize } from '../../src/format.ts';
import { jsonPieces } from '../../src/report/json.ts';
import { forAll } from '../support.js';

const whole = (value) => JSON.stringify(value, (_, one) => (typeof one === 'string' ? sanitize(one) : one), 2);

test('the pieces of a report make up the JSON of it, with every text made plain', () => {
  const hostile = fc.constantFrom('::error::a', '##[group]', 'a\nb', '\x1b[31m', '\x7f', '\x85', '\u202e', 'é', '"');
  const leaf = fc.oneof(fc.string(), hostile, fc.integer(), fc.constantFrom(null, undefined, [], {}));
  const item = fc.oneof(leaf, fc.record({ name: leaf, list: fc.array(leaf, { maxLength: 2 }) }));
  const list = fc
    .tuple(fc.constantFrom(1, 100, 101, 200, 250), item, fc.nat())
    .map(([length, one, at]) => Array.from({ length }, (_, index) => (index === at % length ? one : { index })));
  const holder = (value) => fc.dictionary(fc.constantFrom('a', 'b', 'c'), value, { noNullPrototype: true });

  forAll([holder(fc.oneof(item, list, holder(fc.oneof(item, list, holder(list)))))], (report) => {
    expect([...jsonPieces(report)].join('')).toBe(whole(report));
  });
});

test('a large plan is never held as one text', () => {
  const pods = Array.from({ length: 10_000 }, (_, index) => ({ name: `pod-${index}` }));

  expect(Math.max(...[...jsonPieces({ saved: { pods } })].map(({ length }) => length))).toBeLessThan(10_000);
});

test('the characters that become a space are the controls, the line separators and the marks of direction', () => {
  const all = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));

  expect(all.filter((one) => one !== ' ' && sanitize(one) === ' ')).toEqual(
    all.filter((one) => /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(one)),
  );
});
