import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import {
  cluster,
  deployment,
  EXTRA_TAINT,
  eventually,
  expectNoDownload,
  expectSkipped,
  HELPER_IMAGE,
  imagesOn,
  mutatePods,
  NODES,
  objects,
  pushImage,
  RUNNABLE,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const MESHED = { mesh: 'on' };
const add = (path, value) => ({ op: 'add', path, value });
const mutateMeshed = (scene, patchOf) => mutatePods(scene, (pod) => (pod.metadata.labels?.mesh ? patchOf(pod) : []));
const refsOf = ({ report }) => report.groups.flatMap(({ images }) => images.map(({ ref }) => ref)).sort();
const nodesOf = ({ report }) => report.groups.flatMap(({ nodes }) => nodes).sort();
const manifestsOf = (scene, ...items) => scene.file('app.json', { apiVersion: 'v1', kind: 'List', items });

test('a sidecar that a webhook adds is pulled, and a skip is still one request', async ({ scene }) => {
  const [image, proxy] = await scene.images(2, RUNNABLE);
  await mutateMeshed(scene, () => [add('/spec/containers/0', { name: 'proxy', image: proxy })]);
  const app = deployment({ images: [image], nodes: [scene.node], labels: MESHED });
  const manifests = manifestsOf(scene, app);

  const run = await scene.cli({ manifests });

  expect(run.report).toMatchObject({
    result: 'pulled',
    warnings: [],
    admission: { changes: [{ from: 'Deployment/app', added: [proxy], rewritten: [], placement: null }], unasked: [] },
  });
  expect(run.output).toContain(`Admission adds ${proxy}`);
  expect((await expectNoDownload(scene, app)).pods[0].spec.containers).toHaveLength(2);
  const before = (await scene.requests()).length;
  expectSkipped(await scene.cli({ manifests }));
  expect((await scene.requests()).slice(before)).toMatchObject([{ verb: 'get', resource: 'configmaps' }]);
  expect((await scene.cli({ manifests, mode: 'plan', offline: true })).report.checksum).toBe(run.report.checksum);
  expect(refsOf(await scene.cli({ manifests, mode: 'plan', exclude: proxy }))).toEqual([image]);
});

test('a rewritten image is pulled in place of the written one, in every mode', async ({ scene }) => {
  const [written, mirrored] = [scene.reference(), await scene.image(RUNNABLE)];
  await mutateMeshed(scene, () => [add('/spec/containers/0/image', mirrored)]);
  const app = deployment({ images: [written], nodes: [scene.node], labels: MESHED });
  const options = { manifests: manifestsOf(scene, app), include: written };

  const run = await scene.cli(options);

  expect(run.report.admission.changes).toMatchObject([{ rewritten: [{ image: written, to: mirrored }] }]);
  await expectNoDownload(scene, app);
  await eventually(async () => expect((await scene.cli({ ...options, mode: 'status' })).report.result).toBe('warm'));
  const continuous = await scene.cli({ ...options, mode: 'continuous' });
  expect([continuous.report.result, refsOf(continuous)]).toEqual(['installed', [mirrored]]);
  expect(refsOf(await scene.cli({ ...options, mode: 'plan', gate: 'nodes' }))).toEqual([mirrored]);
});

const inMirror = (image) => image.replace('/', '/mirror/');

/** Has a webhook add a prefix to every image in the scene's namespace. Gives an image that has both names. */
async function prefixImages(scene) {
  const written = await scene.image(RUNNABLE);
  await pushImage(inMirror(written), RUNNABLE);
  await mutatePods(scene, ({ spec }) =>
    spec.containers.flatMap(({ image }, at) =>
      image === HELPER_IMAGE ? [] : add(`/spec/containers/${at}/image`, inMirror(image)),
    ),
  );
  return written;
}

test("a rewrite that also meets the puller's pod is made once", async ({ scene }) => {
  const written = await prefixImages(scene);
  const app = deployment({ images: [written], nodes: [scene.node] });

  const run = await scene.cli({ manifests: manifestsOf(scene, app) });

  expect(run.report.result).toBe('pulled');
  expect(refsOf(run)).toEqual([inMirror(written)]);
  await expectNoDownload(scene, app);
});

slowTest("so is one in the workload's namespace, where the puller goes for its login", async ({ scene, newScene }) => {
  const shop = await newScene();
  const images = [await prefixImages(shop)];
  await shop.objects.create('secrets', { metadata: { name: 'login' } });
  const spec = { imagePullSecrets: [{ name: 'login' }] };
  const app = deployment({ namespace: shop.namespace, images, nodes: [scene.node], spec });

  expect((await scene.cli({ manifests: manifestsOf(scene, app) })).report.result).toBe('pulled');

  await expectNoDownload(scene, app);
});

slowTest("a rewrite in the run's namespace alone does not change what is pulled", async ({ scene, newScene }) => {
  const [{ namespace }, image] = await Promise.all([newScene(), prefixImages(scene)]);
  const app = deployment({ namespace, images: [image], nodes: [scene.node] });

  expect((await scene.cli({ manifests: manifestsOf(scene, app) })).report.result).toBe('pulled');

  await expectNoDownload(scene, app);
});

test('a selector and a toleration that a webhook adds take the image to that node alone', async ({ scene }) => {
  const [image, node] = await Promise.all([scene.image(RUNNABLE), scene.addNode()]);
  await mutateMeshed(scene, () => [
    add('/spec/nodeSelector', { 'kubernetes.io/hostname': node.name }),
    add('/spec/tolerations/-', { key: EXTRA_TAINT, operator: 'Exists' }),
  ]);
  const app = deployment({ images: [image], labels: MESHED });

  expect(nodesOf(await scene.cli({ manifests: manifestsOf(scene, app) }))).toEqual([node.name]);

  await expectNoDownload(scene, app);
  expect(await imagesOn(scene.node)).not.toContain(image);
});

test("a gateway's image auto is what the webhook makes of it", async ({ scene }) => {
  const proxy = await scene.image(RUNNABLE);
  const app = deployment({ images: ['auto'], nodes: [scene.node], labels: MESHED });
  const manifests = manifestsOf(scene, app);
  expect((await scene.cli({ manifests })).report).toMatchObject({
    result: 'skipped',
    warnings: [expect.stringContaining('has the image auto')],
  });
  await mutateMeshed(scene, () => [add('/spec/containers', [{ name: 'main-0', image: proxy }])]);

  expect((await scene.cli({ manifests })).report).toMatchObject({ result: 'pulled', warnings: [], leftOut: [] });

  await expectNoDownload(scene, app);
});

test('templates that the cluster will not try are pulled as written, with one line', async ({ scene }) => {
  const images = [await scene.image()];
  const app = (name, more) => deployment({ name, images, nodes: [scene.node], ...more });
  const firstInstall = Array.from({ length: 100 }, (_, index) => app(`app-${index}`, { namespace: 'not-there' }));
  const manifests = manifestsOf(
    scene,
    ...firstInstall,
    app('new', { spec: { restartPolicy: 'Sometimes' } }),
    app('old'),
  );

  const run = await scene.cli({ manifests });

  expect(run.report).toMatchObject({ result: 'pulled', warnings: [], admission: { changes: [] } });
  expect(run.report.admission.unasked).toHaveLength(101);
  expect(run.output.match(/^.*dry run.*$/gm)).toEqual([expect.stringMatching(/does not exist yet.*Sometimes/)]);
  const tries = (await scene.requests()).filter(({ verb, resource }) => verb === 'create' && resource === 'pods');
  expect(tries.length).toBeLessThan(20);
});

test('a sidecar is seen though the account and the class are still to come, and the quota is used up', async ({
  scene,
}) => {
  const [proxy, resources] = [scene.reference(), { requests: { memory: '1Mi' } }];
  await mutateMeshed(scene, () => [add('/spec/initContainers', [{ name: 'proxy', image: proxy, resources }])]);
  await scene.objects.patch('serviceaccounts', 'default', { imagePullSecrets: [{ name: 'not-its-own' }] });
  await scene.objects.create('resourcequotas', { metadata: { name: 'tight' }, spec: { hard: { memory: '8Mi' } } });
  await eventually(async () => expect((await scene.objects.get('resourcequotas', 'tight')).status.used).toBeDefined());
  const containers = [{ name: 'main', image: scene.reference(), resources: { requests: { memory: '1Gi' } } }];
  const spec = { containers, serviceAccountName: 'new', priorityClassName: 'new' };

  const run = await scene.cli({
    manifests: manifestsOf(scene, deployment({ images: [], labels: MESHED, spec })),
    mode: 'plan',
  });

  expect(run.report.admission).toMatchObject({
    changes: [{ added: [proxy], pullSecrets: [], placement: null }],
    unasked: [],
  });
});

test('500 templates are each asked about once, and a broken webhook is not waited for', async ({ scene }) => {
  const images = [scene.reference()];
  const apps = Array.from({ length: 500 }, (_, index) => deployment({ name: `app-${index}`, images, labels: MESHED }));
  const options = { mode: 'plan', manifests: [manifestsOf(scene, ...apps), manifestsOf(scene, ...apps)] };

  const run = await scene.cli(options);

  expect(run.report.admission).toEqual({ changes: [], unasked: [] });
  expect((await scene.requests()).filter(({ verb }) => verb === 'create')).toHaveLength(500);
  // The API server answers a broken webhook with a 500, as it does one that is down.
  await mutateMeshed(scene, () => 'broken');
  const { report, output } = await scene.cli(options);
  expect([report.result, report.admission.unasked[0].reason]).toEqual(['planned', expect.stringMatching(/webhook/)]);
  expect(output).not.toContain('Waiting for the API server');
});

test("a custom resource's pods are tried too, though it names no container", async ({ scene }) => {
  const spec = { kafka: { image: scene.reference() } };
  const kafka = { apiVersion: 'kafka.strimzi.io/v1beta2', kind: 'Kafka', metadata: { name: 'events' }, spec };
  const proxy = scene.reference();
  await mutatePods(scene, () => [add('/spec/containers/-', { name: 'proxy', image: proxy })]);

  const run = await scene.cli({ manifests: manifestsOf(scene, kafka), mode: 'plan' });

  expect(run.report.admission).toMatchObject({ changes: [{ added: [proxy] }], unasked: [] });
});

const servesDevices = Number(process.env.LAB_KUBERNETES?.split('.')[1] ?? 34) >= 34;

/** A class whose driver has a device on the scene's node. */
async function addDeviceClass(scene, spec) {
  const [name, driver] = [scene.namespace, `${scene.namespace}.lab.test`];
  const selectors = [{ cel: { expression: `device.driver == '${driver}'` } }];
  await cluster.create('deviceclasses', { metadata: { name }, spec: { selectors, ...spec } });
  scene.defer(() => cluster.delete('deviceclasses', name));
  const addSlice = async () => {
    const pool = { name, generation: 1, resourceSliceCount: 1 };
    const slice = { driver, pool, nodeName: scene.node, devices: [{ name: 'gpu' }] };
    await cluster.create('resourceslices', { metadata: { name }, spec: slice });
    scene.defer(() => cluster.delete('resourceslices', name));
  };
  return { name, addSlice };
}

function claiming(image, deviceClassName) {
  const template = {
    apiVersion: 'resource.k8s.io/v1',
    kind: 'ResourceClaimTemplate',
    metadata: { name: 'gpu' },
    spec: { spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName } }] } } },
  };
  const resourceClaims = [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }];
  return { template, app: deployment({ images: [image], spec: { resourceClaims } }) };
}

test.runIf(servesDevices)(
  'the image of a pod with a claim goes to the nodes that have the device',
  async ({ scene }) => {
    const [image, deviceClass] = await Promise.all([scene.image(RUNNABLE), addDeviceClass(scene)]);
    const { template, app } = claiming(image, deviceClass.name);
    const manifests = manifestsOf(scene, template, app);
    const plain = deployment({ name: 'plain', images: [await scene.image()], nodes: [scene.node] });
    const both = { manifests: [manifests, manifestsOf(scene, plain)] };
    expect((await scene.cli(both)).report.warnings).toEqual([expect.stringContaining(deviceClass.name)]);
    await deviceClass.addSlice();

    expect((await scene.cli(both)).report).toMatchObject({ result: 'pulled', changed: false, warnings: [] });

    for (const node of NODES) expect((await imagesOn(node)).includes(image)).toBe(node === scene.node);
    await scene.objects.create('resourceclaimtemplates', template);
    expect(nodesOf(await scene.cli({ manifests: manifestsOf(scene, app), mode: 'plan' }))).toEqual([scene.node]);
    // No driver runs here to prepare the device, so the pod is scheduled and does not start.
    await scene.objects.create('deployments', app);
    await eventually(async () => {
      const pods = await scene.objects.list('pods', { labelSelector: 'app=app' });
      expect(pods.map(({ spec }) => spec.nodeName)).toEqual([scene.node]);
    });
  },
);

test.runIf(servesDevices)(
  'the account that rbac prints may ask all that a pod with a claim needs',
  async ({ scene }) => {
    const deviceClass = await addDeviceClass(scene);
    const { template, app } = claiming(scene.reference(), deviceClass.name);
    await Promise.all([deviceClass.addSlice(), scene.objects.create('resourceclaimtemplates', template)]);
    const manifests = manifestsOf(scene, app);
    for (const object of loadAll((await scene.cli({ manifests, mode: 'rbac' })).stdout).filter(Boolean)) {
      const [resource, { name, namespace }] = [`${object.kind.toLowerCase()}s`, object.metadata];
      await objects(namespace).create(resource, object);
      if (!namespace) scene.defer(() => cluster.delete(resource, name));
    }
    const kubeconfig = scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'kube-prepull') } });

    const run = await scene.cli({ manifests, mode: 'plan', kubeconfig });

    expect([nodesOf(run), run.report.admission.unasked, run.report.warnings]).toEqual([[scene.node], [], []]);
  },
);

test.runIf(servesDevices)('devices that cannot be placed widen the pull, with a warning', async ({ scene }) => {
  const deviceClass = await addDeviceClass(scene, { selectors: [] });
  const { template, app } = claiming(scene.reference(), deviceClass.name);

  const run = await scene.cli({ manifests: manifestsOf(scene, template, app), mode: 'plan' });

  expect(nodesOf(run)).toEqual(NODES);
  expect(run.report.warnings).toEqual([expect.stringMatching(/may lack their devices.*names no single driver/)]);
});

test.runIf(servesDevices)('an extended resource that a DeviceClass provides finds its nodes', async ({ scene }) => {
  const extendedResourceName = `lab.test/${scene.namespace}`;
  const [image, deviceClass] = await Promise.all([scene.image(), addDeviceClass(scene, { extendedResourceName })]);
  await deviceClass.addSlice();
  const containers = [{ name: 'main', image, resources: { limits: { [extendedResourceName]: 1 } } }];

  const run = await scene.cli({ manifests: manifestsOf(scene, deployment({ images: [], spec: { containers } })) });

  expect([run.report.result, nodesOf(run), run.report.warnings]).toEqual(['pulled', [scene.node], []]);
  expect(await imagesOn(scene.node)).toContain(image);
});
