import fc from 'fast-check';
import { expect, test } from 'vitest';
import { containerName } from '../../src/puller/names.ts';
import { EMPTY_REPORT } from '../../src/report/report.ts';
import { slownessOf } from '../../src/report/slowness.ts';
import { jobSummary } from '../../src/report/summary.ts';
import { PullActivity } from '../../src/status/activity.ts';
import { progressOf } from '../../src/status/progress.ts';
import { readPullEvent } from '../../src/status/pull-events.ts';
import { forAll } from '../support.js';
import { PULLED, world } from './world.js';

const pulledIn = (ref, time = '2s') =>
  `Successfully pulled image "${ref}" in ${time} (9m0s including waiting). Image size: 1234 bytes.`;

/** Nodes whose pods' statuses say nothing yet, as while a kubelet works through its pulls. */
function kubelets(names, count = 2) {
  const run = world({ images: Array.from({ length: count }, (_, n) => `r.test/a:${n}`), schedulingWait: 0 });
  const { images } = run.begin(Object.fromEntries(names.map((name) => [name, []]))).pullers[0];
  const activity = new PullActivity(images);
  const containers = ['helper', ...images.map(containerName)].map((name) => ({ name }));
  const self = {
    images,
    activity,
    run,
    /** When each container started, the helper first. */
    status(nodeName, starts) {
      const containerStatuses = starts.map((at, index) => ({
        ...containers[index],
        restartCount: 0,
        state: { running: { startedAt: new Date(at * 1000).toISOString() } },
      }));
      activity.onPod({ metadata: { name: nodeName }, spec: { nodeName, containers }, status: { containerStatuses } });
    },
    event(name, image, reason, message, now = 0) {
      const fieldPath = `spec.containers{${image ? containerName(image) : 'helper'}}`;
      activity.onEvent({ reason, message, involvedObject: { name, fieldPath } }, now);
    },
    pulling: (name, image, now) => self.event(name, image, 'Pulling', `Pulling image "${image?.ref}"`, now),
    pulled: (name, image, time) => self.event(name, image, 'Pulled', pulledIn(image?.ref, time)),
    line: (now = 0) => progressOf(run.compute(), activity, now).line,
    seconds: () => images.map((image) => activity.timings.get(image)?.seconds),
  };
  for (const name of names) self.status(name, []);
  return self;
}

test('an excused node is not counted as done', () => {
  const { run, line } = kubelets(['a', 'b', 'c']);
  run.pod('a', [PULLED, PULLED]);
  run.node('b', { ready: false });

  expect(line()).toBe('1/3 nodes done, 1 excused; c: working through the images');
});

test('names what is being pulled now, on how many nodes and for how long', () => {
  const { images, pulling, pulled, line } = kubelets(['a', 'b', 'c']);
  pulling('a', images[0], 0);
  pulled('a', images[0]);
  pulling('a', images[1], 5);
  pulling('b', images[1], 60);

  expect(line(80)).toBe(
    '0/3 nodes done; pulling r.test/a:1 for 1m15s on 2 nodes (a, b); c: working through the images',
  );
});

test('an image whose pull failed is no longer being pulled', () => {
  const { images, pulling, event, line } = kubelets(['a']);
  pulling('a', images[0]);
  event('a', images[0], 'Failed', 'Failed to pull image "r.test/a:0": 503');

  expect(line()).not.toContain('r.test/a:0');
});

test('never names a finished image, although a kubelet drops all events after its 25th', () => {
  forAll(
    [fc.array(fc.boolean(), { minLength: 2, maxLength: 15 })],
    (held) => {
      const { images, pulling, pulled, line } = kubelets(['a'], held.length - 1);
      let sent = 0;
      for (const [index, image] of [undefined, ...images].entries()) {
        if (!held[index] && ++sent <= 25) pulling('a', image);
        if (!held[index] && image && sent < 25) expect(line()).toContain(`pulling ${image.ref} `);
        if (++sent <= 25) pulled('a', image);
        sent += 2;
        expect(line()).not.toContain('r.test');
      }
    },
    60,
  );
});

test('an image that admission renamed is known by its container', () => {
  const { images, event, line } = kubelets(['a']);
  event('a', images[1], 'Pulling', 'Pulling image "mirror.test/a:1"');

  expect(line()).toContain('pulling r.test/a:1');
});

test("an image's time is the slowest node's, from its event or else from when its container started", () => {
  const { images, pulled, status, seconds, activity } = kubelets(['a', 'b']);
  pulled('a', images[0], '1m2.5s');
  pulled('b', images[0], '300ms');
  status('a', [100, 170, 177]);
  status('b', [100, 101, 103]);

  expect([seconds(), activity.timings.get(images[0]).bytes]).toEqual([[62.5, 7], 1234]);
});

test('what a continuous puller pulled before this run is not timed', () => {
  const { status, seconds } = kubelets([]);
  for (const _ of [1, 2]) status('a', [100, 170, 177]);

  expect(seconds()).toEqual([undefined, undefined]);
});

test.for([
  [pulledIn('a', '1h2m3s'), { seconds: 3723, bytes: 1234 }],
  [pulledIn('a', '250ms'), { seconds: 0.25 }],
  ['Successfully pulled image "a" in 1.5s', { seconds: 1.5, bytes: undefined }],
  ['Container image "a" already present on machine', { seconds: 0, bytes: undefined }],
  [`(combined from similar events): ${pulledIn('a')}`, { seconds: 2, isCombined: true }],
])('reads %s', ([message, told]) => {
  expect(readPullEvent({ reason: 'Pulled', message, involvedObject: {} })).toMatchObject({ ref: 'a', ...told });
});

test.for([
  ['a kubelet that queued a pull', [[50, 5, 45]], /r.test\/a:0 waited 40s .*serializeImagePulls/],
  [
    'nodes that fetched at once',
    [
      [60, 60],
      [61, 60],
      [70, 65],
    ],
    /3 nodes fetched r.test\/a:0 \(2.0 GB\) at once, in up to 1m0?5s/,
  ],
  [
    'nothing if they took turns',
    [
      [60, 60],
      [120, 60],
      [180, 60],
    ],
    /^$/,
  ],
  [
    'nothing if it was quick',
    [
      [9, 8, 9],
      [9, 8],
      [9, 8],
    ],
    /^$/,
  ],
])('as the reason for a slow pull, the summary names %s', ([, pulls, words]) => {
  const { images, event, activity } = kubelets(['0', '1', '2']);
  for (const [node, [at, seconds, whole = seconds]] of pulls.entries()) {
    const message = `Successfully pulled image "${images[0].ref}" in ${seconds}s (${whole}s including waiting). Image size: 2000000000 bytes.`;
    event(String(node), images[0], 'Pulled', message, at);
  }

  const summary = jobSummary({ ...EMPTY_REPORT, result: 'pulled', slowness: slownessOf(activity.timings, false) });

  expect(summary.split('\n').slice(1).join('')).toMatch(words);
});
