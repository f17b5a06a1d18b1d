import { expect, test } from 'vitest';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { OUTPUTS } from '../../src/report/outputs.ts';
import { EMPTY_REPORT, reportJson } from '../../src/report/report.ts';
import { jobSummary } from '../../src/report/summary.ts';
import { warmthLines } from '../../src/report/warmth.ts';

const group = (refs, nodes) => ({
  images: refs.map((ref) => ({ ref, from: ['images'], digest: null, new: false, bytes: null, seconds: null })),
  placement: ANYWHERE,
  nodes: nodes.map(({ name }) => name),
});

function node(name, pool, missing = [], unknown = []) {
  const isWarm = missing.length + unknown.length === 0;
  return { name, pool, missing, unknown, state: isWarm ? 'ready' : 'pending', whyUnknown: 'a doubt' };
}

const cold = (groups, nodes) => ({ ...EMPTY_REPORT, result: 'cold', changed: false, pullers: [], groups, nodes });

test('shows images against pools, the coldest first, and names the cold nodes', () => {
  const gpus = [node('g1', 'gpu', ['r.test/cuda:1']), node('g2', 'gpu', [], ['r.test/cuda:1'])];
  const nodes = [...gpus, node('w1', 'web')];
  const report = cold([group(['r.test/app:1'], nodes), group(['r.test/app:1', 'r.test/cuda:1'], gpus)], nodes);

  expect(warmthLines({ ...report, record: { checksum: 'a'.repeat(64), complete: false } })).toEqual([
    'Record: aaaaaaaaaaaa, matches these sources; its pull left out some nodes',
    'Pullers: none',
    '',
    '               gpu                         web',
    'IMAGE          (2 nodes)                   (1 node)',
    'r.test/cuda:1  missing on 1, unknown on 1  -',
    'r.test/app:1   held                        held',
    '',
    'g1: missing r.test/cuda:1',
    'g2: unknown r.test/cuda:1 (a doubt)',
    '',
  ]);
  expect(OUTPUTS['missing-images'].of(report)).toEqual(['r.test/cuda:1']);
  expect(jobSummary(report)).toContain('<td>❌ missing on 1, unknown on 1</td><td>-</td>');
});

test('5000 nodes in 40 pools and 200 images fit on a screen, and the one cold node is not lost', () => {
  const refs = Array.from({ length: 200 }, (_, n) => `r.test/app:${n}`);
  const nodes = Array.from({ length: 5000 }, (_, n) => node(`n${n}`, `pool-${n % 40}`, n === 4999 ? [refs[199]] : []));
  const report = cold([group(refs, nodes)], nodes);

  const lines = warmthLines(report);

  expect(lines.length).toBeLessThan(40);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThan(100);
  expect(lines[3]).toMatch(/^ +pool-39 .* 35 other pools$/);
  expect(lines[5]).toMatch(/^r.test\/app:199 +missing on 1 .* held$/);
  expect(lines).toContain('and 175 more images, none missing or unknown');
  expect(jobSummary(report).length).toBeLessThan(30_000);
});

test('past 50,000 names the longest lists of the file are cut, and say by how much', () => {
  const refs = Array.from({ length: 1000 }, (_, n) => `r.test/app:${n}`);
  const nodes = Array.from({ length: 5000 }, (_, n) => node(`n${n}`, 'all', n === 0 ? refs.slice(0, 3) : refs));
  const report = cold([group(refs, nodes)], nodes);

  const written = JSON.parse(reportJson(report));

  expect(written.truncated).toBe(true);
  expect(written.nodes[0]).toEqual(nodes[0]);
  expect(written.nodes[1]).toMatchObject({ missing: refs.slice(0, 10), omitted: { missing: 990 } });
  expect(written.groups).toEqual(report.groups);
  expect(JSON.parse(reportJson({ ...report, nodes: nodes.slice(0, 50) })).truncated).toBe(false);
});

test("a pool's, a node's and a puller's name stay text in the summary", () => {
  const text = '<img src=x> [link](http://x.test)';
  const nodes = [node(text, text, [text])];
  const pullers = [{ name: text, kind: 'pull', nodes: 1 }];

  expect(jobSummary({ ...cold([group([text], nodes)], nodes), pullers })).not.toMatch(/<img|\[link/);
});
