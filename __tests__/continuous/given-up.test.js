import { expect, test } from 'vitest';
import { checkIsUpdate, imagesGivenUp } from '../../src/continuous/given-up.ts';

test.for([
  ['new tags', 'shop:1 redis:7', 'shop:2 redis@sha256:0', {}, false],
  ['one more image', 'shop:1', 'shop:1 redis:7', {}, false],
  ['one image less', 'shop:1 redis:7', 'shop:1', {}, false],
  ['one of three renamed', 'shop:1 api:1 redis:7', 'store:1 api:1 redis:7', {}, false],
  ['other images', 'shop:1', 'blog:1', {}, true],
  ['other images and the same sidecar', 'shop:1 redis:7', 'blog:1 redis:7', {}, true],
  ['other images under a given id', 'shop:1', 'blog:1', { id: 'default' }, false],
  ['other images of a release', 'shop:1', 'blog:1', { release: 'shop' }, false],
])('an update with %s is refused or not', ([, before, after, settings, isRefused]) => {
  const refs = (text) => text.split(' ').map((name) => `r.test:5000/${name}`);
  const containers = [{ name: 'helper', image: 'busybox:1' }, ...refs(before).map((image) => ({ name: 'x', image }))];
  const existing = [{ spec: { template: { spec: { containers } } } }];

  const check = expect(() =>
    checkIsUpdate(
      { settings },
      existing,
      refs(after).map((ref) => ({ ref })),
    ),
  );

  (isRefused ? check : check.not).toThrow(/would give up r.test:5000\/shop$/);
});

test('a puller that asks for a rewritten image by its written name gives nothing up', () => {
  const existing = [{ spec: { template: { spec: { containers: [{ name: 'x', image: 'r.test/shop:1' }] } } } }];
  const needs = [{ ref: 'r.test/mirror/shop:1', written: 'r.test/shop:1' }];

  expect(() => checkIsUpdate({ settings: {} }, existing, needs)).not.toThrow();
  expect(imagesGivenUp(existing, needs)).toEqual([]);
});
