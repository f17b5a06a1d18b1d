import { once } from 'node:events';
import { expect, test } from 'vitest';
import { sourceOptionsOf } from '../../src/run/source-options.ts';
import { Expansion } from '../../src/sources/expand.ts';
import { KindTable } from '../../src/sources/kinds.ts';
import { parseObjects } from '../../src/sources/objects.ts';
import { readExpansion } from '../../src/sources/read-expansion.ts';
import { Workspace } from '../../src/sources/workspace.ts';
import { pod, running, settingsOf, yaml } from '../support.js';

const bundle = (name) => ({ apiVersion: 'render.test/v1', kind: 'Bundle', metadata: { name } });
const app = (image) => pod(running(image));
const output = (...objects) => [{ objects: parseObjects(yaml(...objects), 'test') }];

/** Expands the objects with one renderer, for Bundles, and gives the images in order. */
async function expand(objects, renderer) {
  const table = new KindTable([{ kinds: [{ group: 'render.test', kind: 'Bundle' }], ...renderer }]);
  const options = sourceOptionsOf(settingsOf({ images: 'unused' }), 'home');
  const ctx = { signal: new AbortController().signal };
  const expansion = new Expansion(options, table, new Workspace(), { kind: 'read' });
  const { needs } = await readExpansion(ctx, expansion, [async () => output(...objects)]);
  return needs.map((need) => need.image);
}

test('objects are rendered side by side, and their images come in input order', async () => {
  const events = new EventTarget();
  const chains = [];
  const images = await expand([bundle('slow'), bundle('fast'), app('root')], {
    async render(_, { name }, { rendering }) {
      chains.push([...rendering.chain.map((object) => object.name), name].join(' > '));
      if (name === 'slow') await once(events, 'fast');
      else setImmediate(() => events.dispatchEvent(new Event(name)));
      return name === 'slow' ? output(app(name), bundle('inner')) : output(app(name));
    },
  });

  expect(images).toEqual(['root', 'slow', 'inner', 'fast']);
  expect(chains).toEqual(['slow', 'fast', 'slow > inner']);
});

test('a cycle ends at an identity that was met before, and is refused without one', async () => {
  const render = async (_, { name }) => output(app(name), bundle(name === 'a' ? 'b' : 'a'));

  expect(await expand([bundle('a')], { render, identity: ({ name }) => name })).toEqual(['a', 'b']);
  await expect(expand([bundle('a')], { render })).rejects.toThrow(/more than 20 renderings deep/);
});

test('objects that multiply are refused', async () => {
  const render = async () => output(...Array.from({ length: 100 }, () => bundle('again')));

  await expect(expand([bundle('a')], { render })).rejects.toThrow(/limit of 5000 objects to render/);
});

test('the first failure in input order is reported, and ends the other renders', async () => {
  let hanging;
  const expanding = expand([bundle('late'), bundle('hangs'), bundle('early')], {
    async render({ signal }, { name }) {
      if (name === 'hangs') {
        hanging = signal;
        await once(signal, 'abort');
      }
      if (name === 'late') await new Promise(setImmediate);
      throw new Error(name);
    },
  });

  await expect(expanding).rejects.toThrow('late');
  expect(hanging.aborted).toBe(true);
});
