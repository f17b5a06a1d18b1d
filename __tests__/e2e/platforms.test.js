import { expect } from 'vitest';
import { deployment, expectFailed, expectPulled, lab, test } from './harness/index.js';

const ASKING = { 'insecure-registries': lab.registry };
const listOf = (scene, ...items) => scene.file('apps.json', { kind: 'List', items });

test('an image of another platform is refused by default, unless it is only mounted', async ({ scene }) => {
  const work = await scene.work({ registry: lab.registry, arch: 's390x' });
  await expectFailed(scene, await scene.cli({ ...work.options, ...ASKING }), work, 'wrong-platform');
  const images = [await scene.image()];
  const volumes = [{ name: 'model', image: { reference: work.images[0] } }];
  const manifests = listOf(scene, deployment({ images, nodes: work.nodes, spec: { volumes } }));

  const run = await scene.cli({ manifests, ...ASKING });

  await expectPulled(scene, run, { ...work, images: [...images, ...work.images] });
});

test('WebAssembly is for nodes of any architecture', async ({ scene }) => {
  const work = await scene.work({ registry: lab.registry, arch: 'wasm', shell: false });

  await expectPulled(scene, await scene.cli({ ...work.options, ...ASKING }), work);
});

test('a tag for a pool at zero is looked up, and is not counted as pulled', async ({ scene }) => {
  const work = await scene.work();
  const pull = (image) => {
    const elsewhere = deployment({ name: 'gpu', images: [image], spec: { nodeSelector: { pool: scene.namespace } } });
    return scene.cli({ manifests: listOf(scene, deployment(work), elsewhere), ...ASKING });
  };
  const missing = scene.reference(lab.registry);

  expect(await expectFailed(scene, await pull(missing), work, 'image-not-found')).toMatchObject({ image: missing });

  expect((await pull(await scene.image({ registry: lab.registry }))).output).toContain('Pulled 1 image on 1 node');
});
