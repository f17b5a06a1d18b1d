import fc from 'fast-check';
import { expect, test } from 'vitest';
import { globMatches } from '../../src/globs.ts';
import { matchesNode } from '../../src/plan/match.ts';
import { expectRefused, file, forAll, imagesFor, plan, pod, running } from '../support.js';

const images = ['redis:7', 'quay.io/team/a/b:1', 'team/app:2'];

test.for([
  [{ include: 'quay.io/*' }, ['quay.io/team/a/b:1']],
  [{ include: 'docker.io/library/*' }, ['redis:7']],
  [{ exclude: ['redis:*', '*/b:?'] }, ['team/app:2']],
  [{ include: '*team*', exclude: 'quay*' }, ['team/app:2']],
])('%j keeps %j and lists the rest', async ([options, kept]) => {
  const run = await plan({ images, ...options });

  expect(imagesFor(run)).toEqual(kept);
  expect(run.leftOut).toHaveLength(images.length - kept.length);
  expect(run.warnings).toEqual([]);
});

test('a pattern that matches nothing warns', async () => {
  expect((await plan({ images, exclude: 'ghcr.io/*' })).warnings).toEqual(['exclude: "ghcr.io/*" matches no image']);
});

test('a registry host keeps its capitals, and a pattern in lower case finds it', async () => {
  const run = await plan({ images: ['Quay.io/a:1', 'quay.io/a:1', 'GHCR.io/c:1'], exclude: 'ghcr.io/*' });

  expect([imagesFor(run), run.warnings]).toEqual([['Quay.io/a:1', 'quay.io/a:1'], []]);
});

test('no image at all is an error that says where they went', async () => {
  expectRefused(await plan({ images, exclude: '*' }), /no image to pull.*excluded by \*/);
});

test('an excluded placeholder is no error', async () => {
  expect(imagesFor(await plan({ images: 'a:1 b:${TAG}', exclude: 'b:*' }))).toEqual(['a:1']);
});

test("node-selector narrows a workload's own selector, and never widens it", async () => {
  const manifests = file(pod({ ...running('a:1'), nodeSelector: { pool: 'cpu' } }));
  const [other, zoned] = [
    await plan({ manifests, 'node-selector': 'pool=gpu' }),
    await plan({ manifests, 'node-selector': 'zone' }),
  ];

  for (const pool of ['cpu', 'gpu']) expect(imagesFor(other, { labels: { pool } })).toEqual([]);
  expect(imagesFor(zoned, { labels: { pool: 'cpu' } })).toEqual([]);
  expect(imagesFor(zoned, { labels: { pool: 'cpu', zone: 'x' } })).toEqual(['a:1']);
});

test('more than 1000 images are refused', async () => {
  const many = Array.from({ length: 1001 }, (_, index) => `a:${index}`);

  expectRefused(await plan({ images: many }), /limit of 1000 images/);
  expect(imagesFor(await plan({ images: many.slice(1) }))).toHaveLength(1000);
});

test('a password in an image name is not repeated', async () => {
  const run = await plan({ images: 'me:CANARY@r.test/a:1' });

  expectRefused(run, /not a valid image name/);
  expect(JSON.stringify(run)).not.toContain('CANARY');
});

test('a glob matches what its regular expression does', () => {
  const text = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  forAll(
    [text('ab/*?'), text('ab/')],
    (glob, name) => {
      expect(globMatches(glob, name)).toBe(
        new RegExp(`^${glob.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name),
      );
    },
    3000,
  );
});

test('where pod-overrides puts the pods is part of the plan', async () => {
  const overridden = await plan({
    images,
    'pod-overrides': 'spec: {nodeSelector: {pool: a}, tolerations: [{key: gpu, operator: Exists}]}',
  });

  expect(overridden.checksum).toBe((await plan({ images, 'node-selector': 'pool=a', tolerations: 'gpu' })).checksum);
});

test('reading stops as soon as there are far too many images', async () => {
  const many = Array.from({ length: 5001 }, (_, index) => JSON.stringify(pod(running(`a:${index}`))));

  expectRefused(await plan({ manifests: file(`${many.join('\n')}\n{not: [yaml`) }), /input\.yaml:5001.*limit/);
});

test('an include that matches only a probable image says what it drops', async () => {
  const manifests = file(
    pod({ containers: [{ name: 'c', image: 'acme/operator:1', args: ['--image=quay.io/a/worker:1'] }] }),
  );

  expect((await plan({ manifests, include: '*/worker:*' })).warnings).toEqual([
    expect.stringContaining('acme/operator:1'),
  ]);
  expect((await plan({ manifests, include: ['*/worker:*', 'acme/*'] })).warnings).toEqual([]);
});

test('a toleration with Gt or Lt compares numbers', async () => {
  const placed = (operator) =>
    plan({ manifests: file(pod({ ...running('a:1'), tolerations: [{ key: 'sla', operator, value: '900' }] })) });
  const node = (value) => ({
    name: 'n',
    labels: { 'kubernetes.io/os': 'linux' },
    resources: [],
    taints: [{ key: 'sla', value, effect: 'NoSchedule' }],
  });
  const fitting = ({ groups }) =>
    ['899', '900', '1000', 'high', undefined].filter((value) => matchesNode(groups[0].placement, node(value)));
  const [above, below] = [await placed('Gt'), await placed('Lt')];

  expect([fitting(above), fitting(below)]).toEqual([['1000'], ['899']]);
  expect(above.warnings).toEqual([expect.stringMatching(/Gt .*Pod\/app/)]);
});
