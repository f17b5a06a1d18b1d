import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import {
  cluster,
  eventsGiveSizes,
  expectPulled,
  expectStored,
  registryProxy,
  test,
  tokenFor,
} from './harness/index.js';

const imagesOf = ({ groups }) => groups.flatMap(({ images }) => images);

test('status and progress follow a node from cold, through a pull, to warm', async ({ scene }) => {
  const [node, registry] = await Promise.all([scene.addNode('--label', 'pool=blue'), registryProxy(scene)]);
  const [quick, slow, never] = [
    await scene.image(),
    await scene.image({ registry: registry.address }),
    scene.reference(),
  ];
  const work = await scene.work({ images: [quick, slow], nodes: [node.name] });
  const status = (options) => scene.cli({ ...work.options, mode: 'status', ...options });

  const before = await status();
  expect([before.code, before.report.result, before.report.record]).toEqual([0, 'cold', null]);
  expect((await scene.requests()).filter(({ verb }) => verb !== 'get' && verb !== 'list')).toEqual([]);

  registry.hold();
  const started = scene.startCli({ ...work.options, 'pods-per-node': 1 });
  await started.says(`pulling ${slow} for `);
  const during = await status();
  expect(during.report).toMatchObject({ result: 'cold', pullers: [{ kind: 'pull', id: 'default', nodes: 1 }] });
  expect(started.output().trimEnd().split('\n').at(-1)).not.toContain(quick);
  registry.release();
  const pulled = await started.done;
  await expectPulled(scene, pulled, work);
  const timed = Object.fromEntries(imagesOf(pulled.report).map((image) => [image.ref, image]));
  expect(timed[slow].seconds).toBeGreaterThan(timed[quick].seconds);
  if (await eventsGiveSizes()) expect(timed[slow].bytes).toBeGreaterThan(0);
  else expect(timed[slow].bytes).toBeNull();

  // The node's status is still to list them.
  const after = await scene.action({ ...work.options, mode: 'status' });
  expect(after.outputs).toMatchObject({ result: 'warm', changed: 'false', 'nodes-ready': '1', 'missing-images': '[]' });
  expect(after.summary).toContain('>blue (1 node)</th>');

  const grown = await status({ images: [quick, slow, never] });
  expect([grown.code, grown.report.result, grown.report.changed]).toEqual([0, 'cold', true]);
  expect(grown.report.nodes).toMatchObject([{ name: node.name, pool: 'blue', missing: [never], unknown: [] }]);
  expect(grown.stdout).toMatch(new RegExp(`${never} +missing on 1`));
});

test("a continuous puller's pod proves its images, with the rights that rbac prints, and less is a warning", async ({
  scene,
}) => {
  const work = await scene.work();
  await scene.cli({ ...work.options, mode: 'continuous' });
  await expectStored(work);
  const asAccount = async (account) => {
    const kubeconfig = scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, account) } });
    return scene.cli({ ...work.options, mode: 'status', kubeconfig });
  };
  const printed = await scene.cli({ ...work.options, mode: 'rbac', 'rbac-for': 'status' });
  const manifests = loadAll(printed.stdout).filter(Boolean);
  for (const manifest of manifests) {
    const resource = `${manifest.kind.toLowerCase()}s`;
    const place = manifest.kind.startsWith('Cluster') ? cluster : scene.objects;
    await place.create(resource, manifest);
    if (place === cluster) scene.defer(() => cluster.delete(resource, manifest.metadata.name));
  }

  const [granted, bare] = [await asAccount('kube-prepull'), await asAccount('default')];

  expect(new Set(manifests.flatMap(({ rules = [] }) => rules.flatMap(({ verbs }) => verbs)))).toEqual(
    new Set(['get', 'list']),
  );
  expect(granted.report).toMatchObject({ result: 'warm', warnings: [], pullers: [{ kind: 'continuous', nodes: 1 }] });
  expect([bare.code, bare.report.result]).toEqual([0, 'cold']);
  for (const resource of ['nodes', 'configmaps', 'daemonsets', 'pods', 'events']) {
    expect(bare.report.warnings).toContainEqual(expect.stringMatching(`not allowed to \\w+ ${resource}`));
  }
});
