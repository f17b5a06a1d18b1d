import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { SYSTEM_CLOCK } from '../../src/clock.ts';
import { parseReference } from '../../src/plan/reference.ts';
import { Resolver } from '../../src/registry/resolver.ts';
import { testContext } from '../context.js';

const digest = (letter) => `sha256:${letter.repeat(64)}`;
const entry = (letter, architecture, os = 'linux') => ({ digest: digest(letter), platform: { os, architecture } });
const layer = (letter, size) => ({ digest: digest(letter), size });
const MANIFESTS = {
  multi: { manifests: [entry('c', 'amd64', 'windows'), entry('a', 'amd64'), entry('b', 'arm64')] },
  [digest('a')]: { layers: [layer('1', 100), layer('2', 20), layer('2', 20)] },
  [digest('b')]: { layers: [layer('3', 7)] },
  single: { layers: [layer('4', 5)] },
  garbage: 'no manifest',
};

async function registry({ isSilent = false, resolveDigests = 'auto' } = {}) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const manifest = MANIFESTS[url.split('/').at(-1)];
    if (!isSilent) response.writeHead(manifest ? 200 : 404).end(JSON.stringify(manifest));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const { layers } = new Resolver({ resolveDigests, apiWait: 30, insecureRegistries: [host], credentials: () => [] });
  const image = (tag) => ({ ref: tag, reference: parseReference(`${host}/app:${tag}`) });
  return { layers, image, requests };
}

test('sizes are those of each architecture, are asked for once, and are unknown where the registry has none', async () => {
  const { layers, image, requests } = await registry();
  const ctx = { ...testContext(), clock: SYSTEM_CLOCK };
  const [tags, architectures] = [
    ['multi', 'single', 'garbage', 'missing'],
    ['amd64', 'arm64', 's390x'],
  ];

  await layers.load(ctx, tags.map(image), architectures);
  await layers.load(ctx, tags.map(image), architectures);

  expect(tags.map((tag) => architectures.map((name) => layers.bytes(tag, name)))).toEqual([
    [120, 7, undefined],
    [5, 5, 5],
    Array(3).fill(undefined),
    Array(3).fill(undefined),
  ]);
  expect(layers.whyUnknown(image('missing'))).toContain('404');
  expect(requests).toHaveLength(6);
  expect(tags.map((tag) => layers.whyMissing(tag) !== undefined)).toEqual([false, false, false, true]);
  expect(ctx.lines).toEqual([]);
});

test('a silent registry is given up after one short wait, whatever api-wait allows digests', async () => {
  const { layers, image } = await registry({ isSilent: true, resolveDigests: 'true' });
  const ctx = testContext();

  for (const tag of ['multi', 'single']) await layers.load(ctx, [image(tag)], ['amd64']);

  expect(ctx.clock.sleeps).toEqual([1.5]);
  expect(layers.whyUnknown(image('single'))).toContain('did not answer');
});

test('with resolve-digests false no registry is asked', async () => {
  const { layers, image, requests } = await registry({ resolveDigests: 'false' });

  await layers.load(testContext(), [image('single')], ['amd64']);

  expect([requests, layers.whyUnknown(image('single'))]).toEqual([[], 'resolve-digests is false']);
});
