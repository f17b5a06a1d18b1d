import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import {
  addressOf,
  cluster,
  eventually,
  expectFailed,
  expectPulled,
  imagesOn,
  lab,
  NODES,
  registryProxy,
  test,
} from '../harness/index.js';

test.for([
  { status: 401, count: 2 },
  { status: 404, count: 1 },
])(
  'one node that is answered $status once is pulled like the rest (of $count)',
  async ({ status, count }, { scene }) => {
    const registry = await registryProxy(scene);
    const work = await scene.work({ registry: registry.address, nodes: NODES.slice(0, count) });
    let firstAt;
    // One attempt is several requests.
    registry.intercept(({ from }, response) => {
      if (from !== addressOf(NODES[0])) return false;
      firstAt ??= Date.now();
      return Date.now() - firstAt < 2000 && response.writeHead(status).end();
    });

    await expectPulled(scene, await scene.cli(work.options), work);

    const events = await scene.objects.list('events', { fieldSelector: 'reason=Failed' });
    expect(events.map(({ message }) => message)).toContainEqual(expect.stringMatching(/^Failed to pull image/));
  },
);

test('a 404 that lasts a second does not stand while the only node is busy with another download', async ({
  scene,
}) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ images: await scene.images(2, { registry: registry.address }) });
  const refused = work.images[0].slice(registry.address.length, -':1'.length);
  let firstAt;
  registry.hold();
  registry.intercept(({ url, from }, response) => {
    if (from !== addressOf(scene.node) || !url.includes(refused)) return false;
    firstAt ??= Date.now();
    return Date.now() - firstAt < 1000 && response.writeHead(404).end();
  });

  const started = scene.startCli({ ...work.options, 'pods-per-node': 1 });
  await started.says(/:1 for (?:1[7-9]|[2-5]\d)s on 1 node/);
  registry.release();

  await expectPulled(scene, await started.done, work);
});

async function layerOf(registry, image) {
  const base = `http://${lab.registry}/v2/${image.slice(registry.address.length + 1, -':1'.length)}`;
  const headers = { accept: 'application/vnd.oci.image.manifest.v1+json' };
  const [{ digest }] = (await (await fetch(`${base}/manifests/1`, { headers })).json()).layers;
  return { digest, layer: Buffer.from(await (await fetch(`${base}/blobs/${digest}`)).arrayBuffer()) };
}

test('a download that ends short on two nodes is tried again', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address, nodes: NODES.slice(0, 2) });
  const { digest, layer } = await layerOf(registry, work.images[0]);
  let isMended = false;
  registry.intercept(
    ({ url }, response) => !isMended && url.includes(digest) && response.end(layer.subarray(0, layer.length >> 1)),
  );

  const started = scene.startCli(work.options);
  await eventually(async () => {
    const events = await scene.objects.list('events', { fieldSelector: 'reason=Failed' });
    const failed = events.filter(({ message }) => /^Failed to pull/.test(message));
    expect(new Set(failed.map(({ source }) => source.host)).size).toBe(2);
  });
  isMended = true;

  await expectPulled(scene, await started.done, work);
});

test('an image in a format that the runtime has dropped fails at its first attempt', async ({ scene, skip }) => {
  const { status } = await cluster.get('nodes', scene.node);
  skip(status.nodeInfo.containerRuntimeVersion.startsWith('containerd://1.'), 'containerd 1 still reads schema 1');
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  const { digest } = await layerOf(registry, work.images[0]);
  const content = { schemaVersion: 1, fsLayers: [{ blobSum: digest }], history: [] };
  const signed = JSON.stringify({ formatLength: JSON.stringify(content).length - 1, formatTail: 'fQ' });
  const manifest = JSON.stringify({
    ...content,
    signatures: [{ protected: Buffer.from(signed).toString('base64url') }],
  });
  const headers = {
    'Content-Type': 'application/vnd.docker.distribution.manifest.v1+prettyjws',
    'Content-Length': manifest.length,
    'Docker-Content-Digest': `sha256:${createHash('sha256').update(JSON.stringify(content)).digest('hex')}`,
  };
  registry.intercept(
    ({ url }, response) => url.includes('/manifests/') && response.writeHead(200, headers).end(manifest),
  );

  const run = await scene.cli({ ...work.options, timeout: '40s' });

  expect((await expectFailed(scene, run, work, 'wrong-platform')).message).toMatch(/format/);
});

test('a layer that a proxy corrupts fails as that', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  const { digest, layer } = await layerOf(registry, work.images[0]);
  layer[layer.length >> 1] ^= 1;
  registry.intercept(({ url }, response) => url.includes(digest) && response.end(layer));

  const run = await scene.cli(work.options);

  expect((await expectFailed(scene, run, work, 'digest-mismatch')).message).toMatch(/corrupt layer/);
  expect(await imagesOn(scene.node)).not.toContain(work.images[0]);
});
