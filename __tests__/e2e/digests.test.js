import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import {
  expectFailed,
  expectPulled,
  expectSkipped,
  imagesOn,
  lab,
  pushImage,
  registryProxy,
  runLab,
  slowTest,
  test,
} from './harness/index.js';
import { tokenRegistry } from './harness/token-registry.js';

const asking = (registry) => ({ 'resolve-digests': 'true', 'insecure-registries': registry });
const writes = async (scene) => (await scene.requests()).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));

async function digestOn(node, image) {
  const row = (await runLab('ctr', node.slice('node-'.length), 'images', 'ls'))
    .split('\n')
    .find((line) => line.startsWith(`${image} `));
  return /sha256:\w+/.exec(row)?.[0];
}

slowTest.for([false, true])(
  'latest, pushed again, is a change and is refreshed on the node (an index: %s)',
  async (index, { scene }) => {
    const image = scene.reference(lab.registry).replace(/:1$/, ':latest');
    const work = await scene.work({ images: [image] });
    const options = { ...work.options, 'insecure-registries': lab.registry };
    await pushImage(image, { shell: false, index });
    await expectPulled(scene, await scene.cli(options), work);
    expectSkipped(await scene.cli(options));

    const digest = await pushImage(image, { shell: false, index });
    const run = await scene.action(options);

    await expectPulled(scene, run, work);
    expect(await digestOn(scene.node, image)).toBe(digest);
    expect(JSON.parse(run.outputs['pinned-images'])).toEqual({ [image]: image.replace(':latest', `@${digest}`) });
  },
);

slowTest(
  'an index that is pushed again around the same image is pulled, whichever digest the node reports',
  async ({ scene }) => {
    const work = await scene.work({ registry: lab.registry, index: true });
    const options = { ...work.options, ...asking(lab.registry) };
    await expectPulled(scene, await scene.cli(options), work);
    const url = `http://${work.images[0].replace('/', '/v2/').replace(/:1$/, '/manifests/1')}`;
    const type = 'application/vnd.oci.image.index.v1+json';
    const index = await (await fetch(url, { headers: { accept: type } })).json();
    const body = JSON.stringify({ ...index, annotations: { built: 'again' } });
    const digest = (await fetch(url, { method: 'PUT', headers: { 'content-type': type }, body })).headers.get(
      'docker-content-digest',
    );

    await expectPulled(scene, await scene.cli(options), work);

    expect(await digestOn(scene.node, work.images[0])).toBe(digest);
  },
);

test('a tag that moves between the plan and the pull is a failure, not a pull', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: lab.registry });
  // The helper comes first in the pod, so stalling it keeps the node from the image.
  const helper = await scene.image({ registry: registry.address, shell: true });
  registry.hold();
  const started = scene.startCli({ ...work.options, ...asking(lab.registry), 'helper-image': helper });
  await registry.holding(scene.node);
  await pushImage(work.images[0], { shell: false });
  registry.release();

  await expectFailed(scene, await started.done, work, 'digest-mismatch');
});

test.for([
  ['a missing tag', 'image-not-found', (scene) => scene.work({ images: [scene.reference(lab.registry)] })],
  [
    'an index of another platform',
    'wrong-platform',
    (scene) => scene.work({ registry: lab.registry, arch: 's390x', index: true }),
  ],
  ['an image of another platform', 'wrong-platform', (scene) => scene.work({ registry: lab.registry, arch: 's390x' })],
])('%s is refused before anything is created', async ([, cause, make], { scene }) => {
  const work = await make(scene);

  const run = await scene.cli({ ...work.options, ...asking(lab.registry) });

  expect(await expectFailed(scene, run, work, cause)).toMatchObject({ image: work.images[0], from: ['images'] });
  expect(await writes(scene)).toEqual([]);
});

test.for([
  ['basic', async () => lab.privateRegistry],
  ['token', tokenRegistry],
])('signs in with %s auth, from a pull secret or the Docker config', async ([, start], { scene }) => {
  const { registry, username, password } = await start(scene);
  const work = await scene.work({ registry, mb: 2 });
  const options = { ...work.options, ...asking(registry) };
  const config = (secret) => JSON.stringify({ auths: { [registry]: { auth: btoa(`${username}:${secret}`) } } });
  for (const [name, secret] of Object.entries({ old: 'expired', right: password })) {
    const stringData = { '.dockerconfigjson': config(secret) };
    await scene.objects.create('secrets', { metadata: { name }, type: 'kubernetes.io/dockerconfigjson', stringData });
  }
  await expectFailed(scene, await scene.cli({ ...options, 'image-pull-secrets': 'old' }), work, 'image-denied');

  const run = await scene.cli({ ...options, 'image-pull-secrets': ['old', 'right'] });
  await expectPulled(scene, run, work);
  expect(run.report.groups[0].images[0].digest).toBe(await digestOn(scene.node, work.images[0]));

  const path = `${scene.dir}/.docker/config.json`;
  mkdirSync(dirname(path));
  writeFileSync(path, config(password));
  const planned = await scene.cli({ ...options, mode: 'plan' });
  expect(planned.stdout).toContain('2.0 MB');
  expect(planned.report.reason).toMatch(/would skip/);
});

test('with auto, a registry that only the nodes can ask means a pull each time, and a warning', async ({ scene }) => {
  const image = scene.reference(lab.registry).replace(/:1$/, ':latest');
  const work = await scene.work({ images: [image] });

  for (const _ of ['first', 'again']) {
    const digest = await pushImage(image, { shell: false });
    const run = await scene.cli(work.options);

    await expectPulled(scene, run, work);
    expect(run.report.warnings).toEqual([expect.stringContaining('insecure-registries')]);
    expect(await imagesOn(scene.node)).toContain(image.replace(':latest', `@${digest}`));
  }
});
