// Compares a HelmRelease's values with those of `flux debug hr`, which reads its objects from a server.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { CannotRender } from '../../../src/sources/cannot-render.ts';
import { helmArgumentsFor, valuesOf } from '../../../src/sources/renderers/flux/release-values.ts';
import { file, forAllAsync, yaml } from '../../support.js';
import { configMap, fluxTest, release } from './repository.js';

const HELM = 'helm.toolkit.fluxcd.io/v2';
const resources = (groupVersion, name, kind) => ({ groupVersion, resources: [{ name, kind, namespaced: true }] });
const DISCOVERY = {
  '/api': { versions: ['v1'] },
  '/apis': { groups: [{ name: 'helm.toolkit.fluxcd.io', versions: [{ groupVersion: HELM, version: 'v2' }] }] },
  '/api/v1': resources('v1', 'configmaps', 'ConfigMap'),
  [`/apis/${HELM}`]: resources(HELM, 'helmreleases', 'HelmRelease'),
};

async function startFlux() {
  let objects;
  const server = createServer(({ url }, response) => {
    const { pathname } = new URL(url, 'http://server');
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(DISCOVERY[pathname] ?? objects[pathname.split('/').at(-2)]));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const kubeconfig = file({
    clusters: [{ name: 'a', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    'current-context': 'a',
  });
  return (helmreleases, configmaps) => {
    objects = { helmreleases, configmaps };
    return promisify(execFile)('flux', ['debug', 'hr', 'shop', '--show-values', '--kubeconfig', kubeconfig]).then(
      ({ stdout }) => load(stdout),
      ({ stderr }) => (stderr.includes('could not resolve') ? 'refused' : stderr),
    );
  };
}

function ours(body, data) {
  const context = { allSources: { getAll: () => [{ kind: 'ConfigMap', body: data }] } };
  try {
    return load(helmArgumentsFor(valuesOf({}, { kind: body.kind, body, source: '' }, context).values).text);
  } catch (error) {
    if (error instanceof CannotRender) return 'refused';
    throw error;
  }
}

const one = fc.constantFrom;
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const scalar = one('x', 'y z', 7, true, null, 'no');
const part = some({ a: scalar, b: some({ a: scalar, 'c.d': scalar }), list: one([], ['p', 'q'], [{ a: 1 }]) });
const layer = some({ one: part, two: part, top: scalar });
const step = one('a', 'a', 'b.a', 'b.c\\.d', 'b', 'list', 'list[0]', 'list[2].a', 'list[3][1]');
const entry = fc.oneof(
  layer.map((values) => ({ text: yaml(values) })),
  fc.record({
    targetPath: fc.tuple(one('one', 'two'), step).map((steps) => steps.join('.')),
    text: one(
      'v1',
      'v2\n',
      '12',
      '-3',
      '007',
      '1.10',
      'TRUE',
      'null',
      '"5"',
      "'a'",
      '{a,2}',
      'a\\,b',
      'a,top=b',
      'a=b',
    ),
  }),
);

fluxTest('the values are those that flux debug hr shows', async () => {
  const flux = await startFlux();
  const outcomes = [];
  const compare = async (values, entries) => {
    const valuesFrom = entries.map(({ targetPath }, at) => ({
      kind: 'ConfigMap',
      name: 'data',
      valuesKey: `k${at}`,
      targetPath,
    }));
    const data = configMap('data', Object.fromEntries(entries.map(({ text }, at) => [`k${at}`, text])));
    const body = release('shop', { values, valuesFrom });
    outcomes.push(await flux(body, data));
    expect(ours(body, data)).toEqual(outcomes.at(-1));
  };
  await forAllAsync([layer, fc.array(entry, { minLength: 2, maxLength: 5 })], compare, 40);

  expect(outcomes.filter((outcome) => outcome !== 'refused').length).toBeGreaterThan(25);
});

test.for([
  ['a', 'x,y', {}, 'refused'],
  ['a', '{x', {}, 'refused'],
  ['a[99999999]', 'x', {}, 'refused'],
  ['a', '{x,y}\\', { literal: true }, { a: '{x,y}\\' }],
  ['__proto__.a', 'x', {}, JSON.parse('{"__proto__": {"a": "x"}}')],
])('the targetPath %s with the text %s', ([targetPath, text, more, expected]) => {
  const body = release('shop', { valuesFrom: [{ kind: 'ConfigMap', name: 'data', targetPath, ...more }] });

  expect(ours(body, configMap('data', { 'values.yaml': text }))).toEqual(expected);
  expect({}.a).toBeUndefined();
});
