import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fingerprint } from '../../src/plan/checksum.ts';
import { parseRecord } from '../../src/record/record.ts';
import { forAll } from '../support.js';

const STORED = {
  format: 1,
  checksum: 'a'.repeat(64),
  complete: true,
  chartChecksum: 'b'.repeat(64),
  images: ['284b017f59e1'],
};

test('a record of format 1 is read whole, and its fingerprints still name its images', () => {
  expect(parseRecord(JSON.stringify(STORED))).toEqual(STORED);
  expect(STORED.images).toEqual([fingerprint('docker.io/library/redis:7', null)]);
});

test('a record with a damaged format, checksum or complete is no record', () => {
  forAll([fc.constantFrom('format', 'checksum', 'complete'), fc.jsonValue()], (field, value) => {
    fc.pre(value !== 1 && typeof value !== 'boolean');
    expect(parseRecord(JSON.stringify({ ...STORED, [field]: value }))).toBeUndefined();
  });
});

test('a record that is cut short is no record', () => {
  const text = JSON.stringify(STORED);
  for (let length = 0; length < text.length; length++) expect(parseRecord(text.slice(0, length))).toBeUndefined();
});
