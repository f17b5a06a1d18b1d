import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { MODES } from '../src/options/table.ts';

const SRC = fileURLToPath(new URL('../src', import.meta.url));

/** A folder may import only from those before it. */
const ORDER =
  `leaves io yaml plan cluster helm sources admission saved-plan registry record puller status identity reconciler options
  report downloads run target base gate disk hold pull continuous modes entries`.split(/\s+/);
const ENTRIES = ['action.ts', 'post.ts', 'cli.ts', 'helm.ts'];
const ONLY_IN = {
  '@kubernetes/client-node': /^cluster\//,
  '@actions/core': /^(?:action|report\/actions)\.ts$/,
  '@actions/exec': /^(?:helm|io)\//,
};

function layerOf(path) {
  if (path.includes('/')) return ORDER.indexOf(path.split('/')[0]);
  return ORDER.indexOf(ENTRIES.includes(path) ? 'entries' : 'leaves');
}

const files = readdirSync(SRC, { recursive: true }).filter((path) => path.endsWith('.ts'));
const read = (path) => readFileSync(join(SRC, path), 'utf8');
const imports = files.flatMap((path) =>
  [...read(path).matchAll(/(?:^(?:import|export|\}) [^;]*?from |^import |import\()'([^']+)'/gm)].map(([, name]) => ({
    path,
    name,
  })),
);

test('imports point one way, from the entries to the leaves', () => {
  const local = imports.filter(({ name }) => /^\..*\.ts$/.test(name));
  const isWrong = ({ path, name }) => layerOf(path) < 0 || layerOf(join(dirname(path), name)) > layerOf(path);

  expect(local.length).toBeGreaterThan(100);
  expect(local.filter(isWrong)).toEqual([]);
});

test('no import goes in a circle, not even one of a type', () => {
  let left = imports
    .filter(({ name }) => /^\..*\.ts$/.test(name))
    .map(({ path, name }) => ({ from: path, to: join(dirname(path), name) }));
  // An import is on no circle if nothing leads to its file, or its target leads nowhere.
  for (let before; left.length !== before; ) {
    before = left.length;
    const [sources, targets] = [new Set(left.map(({ from }) => from)), new Set(left.map(({ to }) => to))];
    left = left.filter(({ from, to }) => targets.has(from) && sources.has(to));
  }

  expect(left.map(({ from, to }) => `${from} -> ${to}`)).toEqual([]);
});

test.for(Object.entries(ONLY_IN))('%s is used, and only in its own place', ([library, place]) => {
  const users = imports.filter(({ name }) => name.startsWith(library)).map(({ path }) => path);

  expect(users).not.toEqual([]);
  expect(users.filter((path) => !place.test(path))).toEqual([]);
});

test('the planner does no input or output', () => {
  expect(imports.filter(({ path, name }) => path.startsWith('plan/') && /^node:|\/io\//.test(name))).toEqual([]);
});

test('each file opens with a line that says what it is for', () => {
  expect(files.filter((path) => !/^\/\/ \S.{10,}\n/.test(read(path)))).toEqual([]);
});

test('modes/ holds a file for each mode, and their table', () => {
  expect(readdirSync(join(SRC, 'modes')).sort()).toEqual(
    [...Object.keys(MODES), 'index'].map((name) => `${name}.ts`).sort(),
  );
});

test('the status is never given a client that can write', () => {
  const status = files.filter((path) => path.startsWith('status/'));

  expect(status.filter((path) => /\bClusterReader\b/.test(read(path)))).not.toEqual([]);
  expect(status.filter((path) => /\b(?:Cluster|Transport)\b/.test(read(path)))).toEqual([]);
});
