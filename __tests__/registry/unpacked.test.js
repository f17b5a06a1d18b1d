// Layers and blob stores of kinds that the lab's registry does not have.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { SYSTEM_CLOCK } from '../../src/clock.ts';
import { parseReference } from '../../src/plan/reference.ts';
import { Resolver } from '../../src/registry/resolver.ts';
import { unpackedBytes } from '../../src/registry/unpacked.ts';
import { testContext } from '../context.js';

const GIB = 2 ** 30;
const TAR = 'application/vnd.oci.image.layer.v1.tar';

/** So many kibibytes of noise, which zeros pad to `ratio` times that. */
const content = (kib, ratio) =>
  Buffer.concat(
    Array.from({ length: kib }, () => Buffer.concat([randomBytes(1024), Buffer.alloc(1024 * (ratio - 1))])),
  );

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

function sendRange(blob, { headers }, response) {
  const [start, end] = headers.range.match(/\d+/g).map(Number);
  response.writeHead(206).end(blob.subarray(start, end + 1));
}

/** Inspects an image of one layer, whose registry redirects to a blob store. */
async function inspect(blob, { type = '+gzip', store = sendRange, config = {} } = {}) {
  const layer = {
    mediaType: TAR + type,
    digest: `sha256:${createHash('sha256').update(blob).digest('hex')}`,
    size: blob.length,
  };
  const manifest = { config: { digest: `sha256:${'c'.repeat(64)}` }, layers: [layer] };
  const storeHost = await serve((request, response) => store(blob, request, response));
  const host = await serve(({ url }, response) =>
    url.endsWith(layer.digest)
      ? response.writeHead(307, { location: `http://${storeHost}/` }).end()
      : response.end(JSON.stringify(url.includes('/blobs/') ? config : manifest)),
  );
  const { layers } = new Resolver({ resolveDigests: 'auto', insecureRegistries: [host], credentials: () => [] });
  const [one, other] = ['1', '2'].map((ref) => ({ ref, reference: parseReference(`${host}/app:${ref}`) }));
  const ctx = { ...testContext(), clock: SYSTEM_CLOCK };
  await layers.inspect(ctx, [one], ['amd64']);
  await layers.load(ctx, [other], ['amd64']);
  expect(layers.bytes('2', 'amd64'), 'manifests are still read').toBe(blob.length);
  return { unpacked: layers.unpackedBytes(layers.of('1', 'amd64')[0]), architectures: layers.architectures('1') };
}

test.for([1, 7, 200])('a gzip layer that unpacks to %i times its download is measured to the byte', async (ratio) => {
  const tar = content(100, ratio);

  expect((await inspect(gzipSync(tar))).unpacked).toBe(tar.length);
});

const TAR_OF_7 = content(600, 7);
const members = (size) =>
  Array.from({ length: TAR_OF_7.length / size }, (_, n) => gzipSync(TAR_OF_7.subarray(n * size, (n + 1) * size)));
/** A frame's header, and blocks of 128 KiB that claim to be compressed to a seventh. */
const zstdBlock = Buffer.alloc(3 + 18_725);
zstdBlock.writeUIntLE((18_725 << 3) | (2 << 1), 0, 3);
const ZSTD_OF_7 = Buffer.concat([Buffer.from('28b52ffd0458', 'hex'), ...Array(33).fill(zstdBlock)]);

test.for([
  ['has many gzip members', Buffer.concat(members(71_680)), {}],
  ['ends in an empty member, as eStargz does', Buffer.concat([...members(71_680), gzipSync('')]), {}],
  ['is zstd', ZSTD_OF_7, { type: '+zstd' }],
  [
    'comes from a store that ignores Range, and never ends',
    gzipSync(TAR_OF_7),
    { store: (blob, _, response) => response.write(blob) },
  ],
])('a layer that %s is judged by its start', async ([, blob, how]) => {
  expect((await inspect(blob, how)).unpacked / TAR_OF_7.length).toBeCloseTo(1, 1);
});

test.for([403, 416, 501])('a blob store that answers %i leaves the usual guess', async (status) => {
  const blob = gzipSync(TAR_OF_7);

  expect((await inspect(blob, { store: (_blob, _, response) => response.writeHead(status).end() })).unpacked).toBe(
    2 * blob.length,
  );
});

test('a layer that is not compressed is as large as its download', async () => {
  expect((await inspect(TAR_OF_7, { type: '' })).unpacked).toBe(TAR_OF_7.length);
});

test.for([
  ['model weights', 5, 5.25, 1],
  ['CUDA libraries', 3, 7.25, 2],
  ['a layer whose trailer is less than its download', 2, 5, 2],
  ['a layer that does not wrap, though its start compresses well', 1, 2.5, 9],
  ['mostly zeros', 0.25, 4.125, 20],
])("a gzip trailer's wrap at 4 GiB is undone: %s", async ([, download, unpacked, ratioAtStart]) => {
  const trailer = Buffer.alloc(4);
  trailer.writeUInt32LE((unpacked * GIB) % 2 ** 32);
  const read = async (start) => (start === 0 ? gzipSync(content(100, ratioAtStart)) : trailer);

  expect(await unpackedBytes({ bytes: download * GIB, mediaType: `${TAR}+gzip` }, read)).toBe(unpacked * GIB);
});

test.for([
  [{ os: 'linux', architecture: 'arm64' }, ['arm64']],
  [{ os: 'windows', architecture: 'amd64' }, []],
  [{}, undefined],
])('an image without an index whose config is %j is built for %j', async ([config, architectures]) => {
  expect((await inspect(gzipSync(''), { config })).architectures).toEqual(architectures);
});
