import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../src', import.meta.url));

/** A folder may import only from those before it. */
const ORDER =
  'base plan options cluster sources stand-in resolve record gate puller awaiter report modes entries'.split(' ');
const ONLY_IN = {
  '@kubernetes/client-node': /^cluster\//,
  '@actions/core': /^(?:action|report\/actions)\.ts$/,
  '@actions/exec': /^sources\/helm\//,
};

const layerOf = (path) => ORDER.indexOf(path.includes('/') ? path.split('/')[0] : 'entries');
const imports = readdirSync(SRC, { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .flatMap((path) =>
    [
      ...readFileSync(join(SRC, path), 'utf8').matchAll(
        /(?:^(?:import|export|\}) [^;]*?from |^import |import\()'([^']+)'/gm,
      ),
    ].map(([, name]) => ({ path, name })),
  );

test('imports point one way, from the entries to the base', () => {
  const local = imports.filter(({ name }) => /^\..*\.ts$/.test(name));
  const isWrong = ({ path, name }) => layerOf(path) < 0 || layerOf(join(dirname(path), name)) > layerOf(path);

  expect(local.length).toBeGreaterThan(100);
  expect(local.filter(isWrong)).toEqual([]);
});

test.for(Object.entries(ONLY_IN))('%s is used, and only in its own place', ([library, place]) => {
  const users = imports.filter(({ name }) => name.startsWith(library)).map(({ path }) => path);

  expect(users).not.toEqual([]);
  expect(users.filter((path) => !place.test(path))).toEqual([]);
});

test('the planner does no input or output', () => {
  expect(
    imports.filter(({ path, name }) => path.startsWith('plan/') && /^node:|files|http|program/.test(name)),
  ).toEqual([]);
});
