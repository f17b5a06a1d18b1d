// Today's build in a cluster as the first release left it, with only the rights that the release asked for.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { DEPLOYS, FIXTURES, NAMESPACE } from '../compatibility/cases.js';
import { fieldsOf, imagesOf } from '../compatibility/run.js';
import {
  cluster,
  eventually,
  expectNothingLeft,
  expectPulled,
  expectSkipped,
  expectStored,
  HELPER_IMAGE,
  pushImage,
  test,
  tokenFor,
} from './harness/index.js';

const RECORDED = readFileSync(join(FIXTURES, 'cluster.json'), 'utf8');

beforeAll(async () => {
  const images = new Set(Object.values(DEPLOYS).flatMap(({ images, next }) => [...images, ...next.images]));
  for (const image of images) await pushImage(image);
});

/** Creates the objects, and gives their fields back to the managers that had them. */
async function restore(scene, byResource) {
  for (const [resource, objects] of Object.entries(byResource)) {
    for (const object of objects) {
      const { name, managedFields } = object.metadata;
      await scene.objects.create(resource, object);
      const restored = await scene.objects.patch(resource, name, { metadata: { managedFields } });
      expect(restored.metadata.managedFields).toMatchObject(managedFields);
    }
  }
}

/** Creates what `rbac` printed, and gives a kubeconfig for its ServiceAccount. */
async function grant(scene, manifests) {
  for (const manifest of manifests) {
    const resource = `${manifest.kind.toLowerCase()}s`;
    const place = manifest.kind.startsWith('Cluster') ? cluster : scene.objects;
    await place.create(resource, manifest);
    if (place === cluster) scene.defer(() => cluster.delete(resource, manifest.metadata.name));
  }
  return scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'kube-prepull') } });
}

/** An image that two pullers hold is listed twice. */
function pulledBy(podSpecs) {
  const images = podSpecs.flatMap(({ containers }) => containers.map(({ image }) => image));
  return images.filter((image) => image !== HELPER_IMAGE).sort();
}

/** In the end, each image is in one DaemonSet and one pod, and no pull secret is spare. */
function expectOnePuller(scene, images) {
  return eventually(async () => {
    const templates = (await scene.ours('daemonsets')).map(({ spec }) => spec.template.spec);
    const pods = await scene.ours('pods');
    const used = templates.flatMap(({ imagePullSecrets = [] }) => imagePullSecrets.map(({ name }) => name));
    expect(pulledBy(templates), 'in DaemonSets').toEqual(images.toSorted());
    expect(pulledBy(pods.map(({ spec }) => spec)), 'in pods').toEqual(images.toSorted());
    expect(pods.map(({ status }) => status.phase)).toEqual(pods.map(() => 'Running'));
    expect(used).toEqual(expect.arrayContaining((await scene.ours('secrets')).map(({ metadata }) => metadata.name)));
  });
}

function expectResult({ code, report }, result) {
  expect({ code, result: report.result, problems: report.problems }).toEqual({ code: 0, result, problems: [] });
}

describe.each(Object.keys(DEPLOYS))('%s', (name) => {
  const deploy = DEPLOYS[name];
  const next = { ...deploy, ...deploy.next, options: { ...deploy.options, ...deploy.next.options } };
  const releasedIn = (scene) => JSON.parse(RECORDED.replaceAll(NAMESPACE, scene.namespace))[name];
  const recordIn = ({ record }) =>
    JSON.parse(record.configmaps[0].metadata.annotations[`kube-prepull/${deploy.record.id}`]);

  test("skips on the release's record, and pulls once an image changes", async ({ scene }) => {
    const released = releasedIn(scene);
    await restore(scene, released.record);
    const kubeconfig = await grant(scene, released.rbac.pull);

    expectSkipped(await scene.cli({ ...deploy.options, kubeconfig }));
    const run = await scene.cli({ ...next.options, kubeconfig });

    await expectPulled(scene, run, next);
    expect(run.report.previousChecksum).toBe(recordIn(released).checksum);
    expect(imagesOf(run.report).flatMap((image) => (image.new ? image.ref : []))).toEqual([next.images[0]]);
  });

  test("a first pull works with the release's rights, and reports the release's fields", async ({ scene }) => {
    const released = releasedIn(scene);

    const run = await scene.cli({ ...deploy.options, kubeconfig: await grant(scene, released.rbac.pull) });

    await expectPulled(scene, run, deploy);
    expect(fieldsOf(run.report)).toEqual(expect.arrayContaining(released.reportFields));
  });

  test("plan compares with the release's record", async ({ scene }) => {
    const released = releasedIn(scene);
    await restore(scene, released.record);

    const run = await scene.cli({
      ...deploy.options,
      mode: 'plan',
      kubeconfig: await grant(scene, released.rbac.plan),
    });

    expectResult(run, 'planned');
    expect(run.report).toMatchObject({ changed: false, groups: [{ nodes: deploy.nodes }] });
  });

  test("continuous updates the release's puller, and no second one remains", async ({ scene }) => {
    const released = releasedIn(scene);
    await restore(scene, released.puller);
    await expectOnePuller(scene, deploy.images);
    const kubeconfig = await grant(scene, released.rbac.continuous);

    for (const work of [deploy, next]) {
      expectResult(await scene.cli({ ...work.options, mode: 'continuous', kubeconfig }), 'installed');

      await expectStored(work);
      await expectOnePuller(scene, work.images);
      expect(await scene.ours('secrets')).toHaveLength(released.puller.secrets.length);
    }
  });

  test("continuous installs a first puller with the release's rights", async ({ scene }) => {
    const kubeconfig = await grant(scene, releasedIn(scene).rbac.continuous);

    expectResult(await scene.cli({ ...deploy.options, mode: 'continuous', kubeconfig }), 'installed');

    await expectOnePuller(scene, deploy.images);
  });

  test("remove takes the release's puller, pull secrets and record", async ({ scene }) => {
    const released = releasedIn(scene);
    await restore(scene, { ...released.record, ...released.puller });
    await expectOnePuller(scene, deploy.images);
    const kubeconfig = await grant(scene, released.rbac.remove);

    expectResult(await scene.cli({ ...deploy.options, mode: 'remove', kubeconfig }), 'removed');

    await expectNothingLeft(scene);
    expect(await scene.record(deploy.record)).toBeUndefined();
  });
});
