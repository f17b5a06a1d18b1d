import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatReference, normaliseReference, parseReference } from '../../src/plan/reference.ts';
import { forAll } from '../support.js';

const DIGEST = `sha256:${'0f'.repeat(32)}`;

test.for([
  ['nginx', 'docker.io/library/nginx:latest'],
  ['docker.io/nginx:1', 'docker.io/library/nginx:1'],
  ['index.docker.io/team/app:1', 'docker.io/team/app:1'],
  ['localhost/app', 'localhost/app:latest'],
  ['Registry.Test:5000/a/b__c:V1.x', 'Registry.Test:5000/a/b__c:V1.x'],
  ['Docker.io/nginx:1', 'Docker.io/nginx:1'],
  ['[::1]:5000/app:1', '[::1]:5000/app:1'],
  ['registry.test:5000', 'docker.io/library/registry.test:5000'],
  [`app@${DIGEST}`, `docker.io/library/app@${DIGEST}`],
  [`app:1@${DIGEST}`, `docker.io/library/app:1@${DIGEST}`],
])('%s is %s', ([written, normal]) => {
  expect(normaliseReference(written)).toBe(normal);
});

test.for([
  '',
  'App',
  'Team/app',
  'app:',
  'app:1:2',
  'app@sha256:abc',
  'https://r.test/app',
  'a//b',
  'a b',
  '-a',
  'a:.1',
])('%j is no reference', (text) => {
  expect(parseReference(text)).toEqual(expect.any(String));
});

test('a normal form is its own normal form', () => {
  let valid = 0;
  forAll(
    [
      fc.string({
        unit: fc.constantFrom('a', 'b1', '/', '.', ':', '-', 'docker.io/', 'library/', `@${DIGEST}`),
        maxLength: 6,
      }),
    ],
    (text) => {
      const parsed = parseReference(text);
      if (typeof parsed === 'string') return;
      valid++;
      expect(parseReference(formatReference(parsed))).toEqual(parsed);
    },
    3000,
  );
  expect(valid).toBeGreaterThan(100);
});
