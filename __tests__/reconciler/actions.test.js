import { expect, test } from 'vitest';
import { PULLED, waiting, world } from '../status/world.js';

const THROTTLED = waiting('ErrImagePull', 'pull QPS exceeded');
const refsOf = ({ spec }) => spec.images.map(({ ref }) => ref);

test('a throttled pod is replaced by one with only the unproven images, and a node that joins gets them all', async () => {
  const run = world({ images: ['r.test/a:1', 'r.test/b:1', 'r.test/c:1'] }).begin({ a: [PULLED, THROTTLED, {}] });
  expect((await run.step()).replace).toEqual([]);

  run.pod('a', [PULLED, THROTTLED, PULLED]);
  const narrowed = await run.step();
  expect([narrowed.replace, narrowed.apply.map(refsOf)]).toEqual([['p0-0-a'], [['r.test/b:1']]]);
  expect(await run.step()).toEqual({ apply: [], replace: [] });

  run.node('new');
  run.pod('new', [PULLED], { held: narrowed.apply[0].spec.images });
  const widened = await run.step();
  expect([widened.replace, refsOf(widened.apply[0]).length]).toEqual([['p0-0-new'], 3]);
});

test('120 images are split over pods, each image in one', () => {
  const images = Array.from({ length: 120 }, (_, index) => `r.test/a:${index}`);
  const { pullers } = world({ images });

  expect(pullers.map((puller) => puller.images.length)).toEqual([40, 40, 40]);
  expect(pullers.flatMap((puller) => puller.images.map(({ ref }) => ref)).sort()).toEqual(images.sort());
});
