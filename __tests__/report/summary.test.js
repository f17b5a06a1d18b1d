import { expect, test } from 'vitest';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { OUTPUTS } from '../../src/report/outputs.ts';
import { EMPTY_REPORT, reportJson } from '../../src/report/report.ts';
import { jobSummary } from '../../src/report/summary.ts';

const image = (ref, rest) => ({ ref, from: ['images'], digest: null, new: false, bytes: null, seconds: null, ...rest });
const group = (...images) => ({ images, placement: ANYWHERE, nodes: null });
const ready = (count) =>
  Array.from({ length: count }, (_, n) => ({ name: `node-${n}`, state: 'ready', reason: null, seconds: 1 + (n % 97) }));

const phases = (pull, plan = 0.2) => [
  { name: 'Plan', seconds: plan },
  { name: 'Gate', seconds: 0.01 },
  { name: 'Pull', seconds: pull },
];
const unfolded = (summary) => summary.replace(/<details>.*?<\/details>/gs, '').trim();

test('a pull opens with one line and a picture of what took the time, and folds the rest away', () => {
  const groups = [group(image('r.test/a:1', { seconds: 3 }), image('r.test/b:1', { seconds: 24, bytes: 2e9 }))];
  const report = { ...EMPTY_REPORT, result: 'pulled', groups, nodes: ready(2), seconds: 30.2, phases: phases(30) };

  expect(unfolded(jobSummary({ ...report, reason: 'there is no record of an earlier pull' })).split('\n')).toEqual([
    '<p>✅ <b>kube-prepull</b> · Pulled 2 images on 2 nodes in 30.2s. Most of it went to r.test/b:1 (24s).</p>',
    '',
    '<pre>Plan          █ 0.2s',
    `Pull          ${'█'.repeat(30)} 30s`,
    `  r.test/b:1  ${'█'.repeat(24)} 24s, 2.0 GB`,
    '  r.test/a:1  ███ 3s</pre>',
  ]);
});

test.for([
  ['The longest phase was Plan (40s).', { phases: phases(3, 40) }],
  ['The slowest node, node-1, took 2s.', { phases: phases(3) }],
  ['Pull (30s), of which no node took more than 2s.', { phases: phases(30) }],
  ['Pull (30s), in which 1 node did not finish.', { phases: phases(30), nodes: [{ name: 'a', state: 'excused' }] }],
])('where no one image took the time, it says: %s', ([words, fields]) => {
  const groups = [group(image('r.test/a:1', { seconds: 1 }))];

  expect(jobSummary({ ...EMPTY_REPORT, result: 'pulled', groups, nodes: ready(2), ...fields })).toContain(words);
});

test('a skip is one line, and its warnings are still seen', () => {
  const skip = { ...EMPTY_REPORT, result: 'skipped', reason: 'nothing changed', groups: [group(image('r.test/a:1'))] };

  expect(jobSummary(skip)).toBe('<p>✅ <b>kube-prepull</b> · Skipped: nothing changed</p>\n');
  expect(unfolded(jobSummary({ ...skip, warnings: ['careful'] }))).toContain('<li>careful</li>');
});

test("a failure's problems and a plan's images are not folded away", () => {
  const report = { ...EMPTY_REPORT, groups: [group(image('r.test/a:1'))] };
  const problems = [{ cause: 'timeout', message: 'time is up', fix: 'wait', nodes: [], from: [] }];

  expect(unfolded(jobSummary({ ...report, problems }))).toMatch(/Failed: timeout.*time is up.*Fix:<\/b> wait/s);
  expect(unfolded(jobSummary({ ...report, result: 'planned' }))).toContain('r.test/a:1');
});

test('shows the result, what changed, the images and a bar for each of a few nodes', () => {
  const groups = [group(image('r.test/a:1', { new: true, bytes: 2.5e9 }))];
  const checksums = { changed: true, checksum: 'b'.repeat(64), previousChecksum: 'a'.repeat(64) };
  const summary = jobSummary({
    ...EMPTY_REPORT,
    ...checksums,
    result: 'pulled',
    reason: '1 image is new',
    groups,
    nodes: ready(2),
    seconds: 3,
  });

  expect(summary).toContain('Pulled 1 image on 2 nodes in 3s (1 new)');
  expect(summary).toContain('<summary>1 image, 1 new</summary><br><p>Checksum <code>aaaaaaaaaaaa</code> → ');
  expect(summary).toContain('<td><code>r.test/a:1</code></td><td>new</td><td>images</td><td>2.5 GB</td>');
  expect(summary).toContain(`node-1  ${'█'.repeat(30)} 2s\nnode-0  ${'█'.repeat(15)} 1s`);
});

test('stays short with 5000 nodes and 1000 images, and counts every node', () => {
  const images = Array.from({ length: 1000 }, (_, n) => image(`r.test/a:${n}`));
  const summary = jobSummary({ ...EMPTY_REPORT, result: 'pulled', groups: [group(...images)], nodes: ready(5000) });

  const bars = [...summary.matchAll(/█ (\d+) nodes/g)].map(([, count]) => Number(count));
  expect(bars.length).toBeLessThanOrEqual(12);
  expect(bars.reduce((sum, count) => sum + count)).toBe(5000);
  expect(summary.length).toBeLessThan(30_000);
});

test('text from users and servers stays text', () => {
  const text = '<img src=x>\n\n[link](http://x.test) ##[error] \x1b[31m';
  const report = {
    ...EMPTY_REPORT,
    reason: text,
    groups: [{ ...group(image(text, { from: [text] })), nodes: [text] }],
    leftOut: [{ image: text, from: text, reason: text }],
    nodes: [
      { name: text, state: 'ready', seconds: 1 },
      { name: text, state: 'excused', reason: text },
    ],
    problems: [{ cause: 'timeout', message: text, fix: text, nodes: [text], from: [text] }],
    warnings: [text],
  };

  expect(jobSummary(report)).not.toMatch(/<img|\[link|\[31m/);
  expect(jobSummary(report)).toContain('Fix:</b> &#60;img');
  expect(reportJson(report)).not.toContain('##[');
});

test('pinned-images has each reference whose digest is known', () => {
  const groups = [
    group(image('r.test:5000/a:1', { digest: 'sha256:1' }), image('r.test:5000/b@sha256:2'), image('r.test/c:1')),
  ];

  expect(OUTPUTS['pinned-images'].of({ ...EMPTY_REPORT, groups })).toEqual({
    'r.test:5000/a:1': 'r.test:5000/a@sha256:1',
    'r.test:5000/b@sha256:2': 'r.test:5000/b@sha256:2',
  });
});

test('the images of a pool at zero are not counted as pulled', () => {
  const groups = [
    { ...group(image('r.test/a:1')), nodes: ['node-0'] },
    { ...group(image('r.test/a:1'), image('r.test/b:1')), nodes: [] },
  ];

  expect(jobSummary({ ...EMPTY_REPORT, result: 'pulled', groups, nodes: ready(1) })).toContain('Pulled 1 image on');
});
