import { expect, test } from 'vitest';
import { twinOf } from '../../src/puller/twin.ts';
import { digestKey } from '../../src/status/history.ts';
import { waiting, world } from './world.js';

const [RESOLVED, PRUNED] = ['1', '2'].map((digit) => `sha256:${digit.repeat(64)}`);
const reports = (digest) => ({ imageID: `r.test/a@${digest}` });

function reportingPruned(options) {
  const run = world({ digests: { 'r.test/a:1': RESOLVED }, ...options }).begin({ a: [reports(PRUNED)] });
  const [image] = run.pullers[0].images;
  run.history.digestMatches.set(digestKey(image, PRUNED), 'absent');
  return { run, image };
}

test.for([
  ['the same id', reports(PRUNED), 'pulled'],
  ['another id', reports(RESOLVED), 'failed'],
  ['that it is missing', waiting('ErrImagePull', 'manifest unknown'), 'failed'],
  ['nothing yet', {}, 'waiting'],
])('a node with a pruned digest is asked for the resolved one too, and answers %s', async ([, twin, kind]) => {
  const { run, image } = reportingPruned();
  expect(await run.step()).toMatchObject({ replace: ['p0-0-a'], apply: [{ spec: { compared: [image] } }] });

  run.pod('a', [reports(PRUNED), twin], { name: 'new', held: [image, twinOf(image)] });

  expect([run.status().kind, (await run.step()).replace]).toEqual([kind, []]);
});

test("where pods cannot be replaced, the node's list of images decides", () => {
  const { run } = reportingPruned({ arePermanent: true });
  expect(run.kindsAt(44, 45)).toEqual(['waiting', 'failed']);
  expect(run.status().problems).toMatchObject([{ cause: 'digest-mismatch', fix: expect.stringMatching(/Spegel/) }]);

  run.node('a', { images: [{ names: [`r.test/a@${PRUNED}`, `r.test/a@${RESOLVED}`, 'r.test/a:1'] }] });

  expect(run.status().kind).toBe('pulled');
});
