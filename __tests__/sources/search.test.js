import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isProbableImage } from '../../src/sources/search/probable-image.ts';
import { expectRefused, file, forAll, imagesFor, plan, pod, running } from '../support.js';

const DIGEST = `sha256:${'ab'.repeat(32)}`;
const APP = pod(running('app:1'));
const planWith = (objects, options) => plan({ manifests: file([APP, ...objects]), ...options });
const named = (run) => run.leftOut.map(({ image }) => image.replace(/^docker\.io\/(?:library\/)?/, '')).sort();
const custom = (spec, kind = 'Widget') => ({ apiVersion: 'acme.test/v1', kind, metadata: { name: 'w' }, spec });
const configMap = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data });
const operator = (fields) =>
  pod(
    { nodeSelector: { pool: 'system' }, containers: [{ name: 'c', image: 'operator:1', ...fields }] },
    { name: 'op' },
  );

test.for([
  ['quay.io/acme/a:edge', ''],
  ['registry.k8s.io/pause:3.10', ''],
  ['acme/a:v1.2', ''],
  ['10.0.0.5:5000/a:1.0', ''],
  [`a@${DIGEST}`, ''],
  ['postgres:16', 'DB_IMAGE'],
  ['busybox:stable', '--helper-image'],
  ['agent:1.2', 'RELATED_IMAGE_AGENT'],
  ['quay.io/acme/a', 'sidecarImage'],
  ['postgres:16', 'RELATED_IMAGE_DB'],
  ['docker.io/valkey/valkey:8.0.1', 'IMAGE_VALKEY'],
  ['ghcr.io/acme/a:v0.14.3', 'RELATED_IMAGE_EXTERNAL_SECRETS'],
  ['quay.io/prometheus/pushgateway:v1.9.0', 'PUSH_GATEWAY_IMAGE'],
  ['redis:alpine', 'IMAGE_REDIS'],
  ['amazonlinux:2023', 'BUILD_IMAGE'],
  ['python:3.12-slim', 'RUNTIME'],
  ['myregistry.test/runner:blue', ''],
  ['busybox', 'JOB_IMAGE'],
  ['nginx', 'defaultImage'],
  ['log-shipper', '--sidecar-image'],
  ['bitnami/kubectl', 'KUBECTL_IMAGE'],
])('%s under "%s" is probably an image', ([text, key]) => {
  expect(isProbableImage(text, key)).toBe(true);
});

test.for([
  ['https://acme.test/a:1.0', 'image'],
  ['thumbs:8080', 'image'],
  ['db.acme.test:5432', ''],
  ['10.0.0.0/8', 'image'],
  ['image/png', 'image'],
  ['cdn.acme.test/logo.png', 'image'],
  ['app.kubernetes.io/name', 'image'],
  ['acme.test/gpu:NoSchedule', 'imageTaint'],
  ['nvidia.com/gpu:1', ''],
  ['kube-system/dns:53', ''],
  ['quay.io/acme', 'imageRegistry'],
  ['16:9', 'image'],
  ['user:1.2', ''],
  ['admin/x:1.2', 'DB_PASSWORD'],
  ['quay.io/acme/built:1.0', '--destination'],
  [DIGEST, 'image'],
  ['always', 'SIDECAR_IMAGE_PULL_POLICY'],
  ['png', 'IMAGE_FORMAT'],
  ['false', 'WORKER_IMAGE'],
  ['ubuntu-22.04', 'workerImage'],
  ['ubuntu', 'VM_IMAGE'],
  ['projects/acme/global/images/node', 'image'],
  ['identicon', 'DEFAULT_IMAGE'],
  ['brand/summer', 'BANNER_IMAGE'],
  ['static/empty', 'DEFAULT_IMAGE'],
  ['image/png', 'DEFAULT_IMAGE'],
  ['stable', 'WORKER_IMAGE_TAG'],
  ['busybox', 'SHELL'],
  ['postgres:postgres', 'IMAGE_DB'],
  ['bitnami/redis:18.1.0', '--chart'],
  ['acme/llama:v3.1', 'OLLAMA_MODEL'],
  ['assets/prod:v1', 'IMAGE_BUCKET'],
  ['acme/a:${TAG}', 'image'],
])('%s under "%s" is no image', ([text, key]) => {
  expect(isProbableImage(text, key)).toBe(false);
});

test('no address and no host with a port is ever an image', () => {
  const key = fc.constantFrom('', 'image', 'IMAGE_SERVICE');
  const hostAndPort = fc.tuple(fc.domain(), fc.integer({ min: 1, max: 65535 })).map((parts) => parts.join(':'));
  forAll([fc.oneof(fc.webUrl(), hostAndPort), key], (text, label) => !isProbableImage(text, label));
});

test.for([
  ['a flag', operator({ args: ['--reloader=quay.io/acme/a:1', '--cache=redis:6379'] }), ['quay.io/acme/a:1']],
  ['the word after a flag', operator({ args: ['--init-image', 'busybox:1', 'cache:6379'] }), ['busybox:1']],
  ['a shell command', operator({ command: ['sh', '-c', 'run --job-image job:2 --db db:5432'] }), ['job:2']],
  [
    'a list in a variable',
    operator({ env: [{ name: 'KAFKA_IMAGES', value: '3.8=k/a:x\n3.9=k/a:y\n' }] }),
    ['k/a:x', 'k/a:y'],
  ],
  ['a list with commas', operator({ env: [{ name: 'IMAGES', value: 'web=w:1,db=d:2' }] }), ['d:2', 'w:1']],
  ['embedded YAML', configMap({ 'a.yaml': 'worker:\n  image: {repository: acme/w, tag: 1.10}\n' }), ['acme/w:1.10']],
  ['embedded JSON', configMap({ a: '{"init":{"image":"init:3"},"url":"http://a/b:1.0"}' }), ['init:3']],
  [
    'TOML',
    configMap({ 'a.toml': '[runner]\n# image = "old:1"\nimage = "ubuntu:24.04"\nhost = "db:5432"' }),
    ['ubuntu:24.04'],
  ],
  ['a template', configMap({ a: '{{ if .x }}\nimage: proxy:1.2\n{{ end }}\nimage: {{ .y }}' }), ['proxy:1.2']],
  ['a flag with a bare name', operator({ args: ['--sidecar-image=nginx', '--image-format=png'] }), ['nginx']],
  [
    'a variable with bare names',
    operator({ env: [{ name: 'JOB_IMAGES', value: 'busybox, a/b' }] }),
    ['a/b', 'busybox'],
  ],
  ['a script', configMap({ a: 'kubectl run x --image=alpine -- ls\njob_image = other\n' }), ['alpine']],
  ['an embedded container', configMap({ a: 'containers:\n- image: worker\nhero: {image: sunset}' }), ['worker']],
  ['XML', configMap({ a: '<pod>\n<image>agent:3</image>\n</pod>' }), ['agent:3']],
  ['properties', configMap({ a: 'spark.kubernetes.container.image spark:4\n' }), ['spark:4']],
  [
    'two variables',
    operator({
      env: [
        { name: 'RUNNER_IMAGE', value: 'acme/runner' },
        { name: 'RUNNER_IMAGE_TAG', value: '2.1' },
      ],
    }),
    ['acme/runner:2.1'],
  ],
  ['two keys', configMap({ worker_container_repository: 'acme/w', worker_container_tag: '2' }), ['acme/w:2']],
  [
    "Istio's values",
    configMap({ values: '{"global":{"hub":"gcr.io/istio","tag":"1.2","proxy":{"image":"proxyv2"}}}' }),
    ['gcr.io/istio/proxyv2:1.2'],
  ],
  ["parts, with another object's repository", custom({ a: { image: { repository: 'app', tag: '2' } } }), ['app:2']],
  ['a default version', configMap({ a: '{"image":"a/b","defaultImageVersion":"2"}' }), ['a/b:2']],
  ['a map of images', custom({ images: { web: 'web:1' } }), ['web:1']],
  ['parts', custom({ a: { repository: 'nvcr.io/acme', image: 'b', version: DIGEST } }), [`nvcr.io/acme/b@${DIGEST}`]],
  ['an image beside its version', custom({ image: 'quay.io/acme/db', version: '8.1' }), ['quay.io/acme/db:8.1']],
  ['a bare spec.image', custom({ image: 'ubuntu-24.04' }), ['ubuntu-24.04']],
])('an image in %s is named, with one warning, and is not pulled', async ([, object, expected]) => {
  const run = await planWith([object]);

  expect(named(run)).toEqual(expected);
  expect(imagesFor(run)).toEqual(['app:1']);
  expect(run.warnings).toEqual([expect.stringMatching(new RegExp(`^${expected.length} probable image`))]);
});

test.for([
  ['that is pulled anyway', operator({ env: [{ name: 'OWN_IMAGE', value: 'docker.io/library/app:1' }] })],
  ['in a Secret', { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { image: 'canary:1' } }],
  ['in an embedded Secret', configMap({ a: 'kind: Secret\nstringData: {image: "canary:1"}' })],
  ['in a block of examples', configMap({ _example: 'image: canary:1' })],
  ['as it was first asked for', pod({}, { name: 'p', annotations: { 'client.knative.dev/user-image': 'a/canary:1' } })],
  ['that a stream supports', custom({ tags: [{ annotations: { supports: 'a/canary:1.0,ruby:3.3' } }] })],
  ['in a Dockerfile', custom({ source: { dockerfile: 'FROM quay.io/a/canary:1' } })],
  [
    "that is a proxy's plug-in",
    { ...custom({ url: 'ghcr.io/a/canary:1' }, 'WasmPlugin'), apiVersion: 'extensions.istio.io/v1alpha1' },
  ],
  ['in a status', { ...custom({}), status: { image: 'canary:1' } }],
  [
    'in a change cause',
    pod({}, { name: 'p', annotations: { 'kubernetes.io/change-cause': 'set image a=a/canary:1.0' } }),
  ],
  ['that is an address', custom({ image: 'https://canary.test/disk.qcow2' })],
])('an image %s is not named', async ([, object]) => {
  const run = await planWith([object], { 'on-unread': 'fail' });

  expect([run.exitCode, run.leftOut, run.warnings]).toEqual([0, [], []]);
  expect(run.output).not.toContain('canary');
});

test.for(['Canonical:UbuntuServer:18.04-LTS:latest', 'arn:aws:imagebuilder:eu-west-1:1:image/a/1.0.0', '/disks/a'])(
  "the machine's image %s is named, and neither warns nor stops the run",
  async (image) => {
    const run = await planWith([custom({ image })]);

    expect([imagesFor(run), named(run), run.warnings]).toEqual([['app:1'], [image], []]);
  },
);

test.for([
  [{ repository: 'quay.io/acme/db', version: '2' }, 'quay.io/acme/db:2'],
  [{ repository: 'quay.io/acme', name: 'db', tag: '2' }, 'quay.io/acme/db:2'],
  [{ repository: 'quay.io/acme/db', name: 'db', tag: '2' }, 'quay.io/acme/db:2'],
  [{ repository: 'quay.io/acme', image: 'db', version: DIGEST }, `quay.io/acme/db@${DIGEST}`],
  [{ repository: 'quay.io/acme/db', tag: DIGEST }, `quay.io/acme/db@${DIGEST}`],
])('a spec.image of %j is pulled whole', async ([image, whole]) => {
  const run = await planWith([custom({ image })]);

  expect([imagesFor(run), run.leftOut]).toEqual([['app:1', whole], []]);
});

test("a spec.image also goes to the tainted nodes that its pod's patch tolerates", async () => {
  const podTemplate = { spec: { tolerations: [{ key: 'db', operator: 'Exists' }] } };
  const run = await planWith([custom({ image: 'db:1', podTemplate })]);

  expect(imagesFor(run, { taints: [{ key: 'db', effect: 'NoSchedule' }] })).toContain('db:1');
});

test("an operator's own parameter is filled in or warned of, and a shell's is still refused", async () => {
  const job = (...images) => custom({ args: [{ name: 'tag', value: 'v1' }], job: { spec: running(...images) } });
  const run = await planWith([job('test:{{args.tag}}', '${trial.image}')]);

  expect(imagesFor(run)).toEqual(['app:1', 'test:v1']);
  expect(run.warnings).toEqual([expect.stringMatching(/^Widget\/w takes an image from trial\.image/)]);
  expectRefused(await planWith([job('test:${TAG}')]), /placeholder/);
});

test.for([
  [{ version: '6.0', members: 3 }, 1],
  [{ version: '6.0', members: 3, db: { image: 'app:1' } }, 0],
  [{ version: '6.0', members: 3, image: { name: 'acme/db', tag: '6' } }, 0],
  [{ version: '6.0', members: 3, image: { tag: 'v1' } }, 1],
  [{ version: '6.0', members: 3, initContainers: [{ name: 'c', image: 'app:1' }] }, 1],
  [{ version: '6.0', members: 3, sidecars: [{ name: 'c', image: 'app:1' }] }, 1],
  [{ version: '6.0', members: 3, image: { repo: 'acme/db', tag: '6' } }, 0],
  [{ version: '6.0', members: 3, backups: { pgbackrest: { image: 'app:1' } } }, 1],
  [{ version: '6.0', members: 3, proxy: { pgBouncer: { image: 'app:1' } } }, 1],
  [{ version: '6.0', members: 3, db: { exporter: { image: 'app:1' } } }, 1],
  [{ version: 'v1' }, 0],
  [{ replicas: 3 }, 0],
])('an unknown kind with %j gives %i warnings that its operator picks the image', async ([spec, count]) => {
  const run = await planWith([custom(spec)]);

  expect(run.warnings).toEqual(Array(count).fill(expect.stringMatching(/^Widget\/w has no image/)));
});

test("the image that a Tekton task builds is named without a warning, unlike one in a step's variable", async () => {
  const step = { image: 'app:1', args: ['--destination=$(params.IMAGE)'], env: [{ name: 'DB_IMAGE', value: 'db:1' }] };
  const spec = { params: [{ name: 'IMAGE', default: 'acme/built:1' }], steps: [step] };
  const run = await planWith([{ ...custom(spec, 'Task'), apiVersion: 'tekton.dev/v1' }]);

  expect(named(run)).toEqual(['acme/built:1', 'db:1']);
  expect(run.warnings).toEqual([expect.stringMatching(/^1 probable image .*db:1/)]);
});

test("include pulls a probable image, on its own pod's nodes and not on its operator's", async () => {
  const template = 'kind: Pod\nspec:\n  nodeSelector: {pool: tasks}\n  containers: [{image: "worker:1"}]';
  const objects = [operator({ args: ['--job-image=job:1', '--other-image=other:1'] }), configMap({ template })];

  const run = await planWith(objects, { include: ['app:*', 'job:*', 'worker:*'] });

  expect(imagesFor(run)).toEqual(['app:1', 'job:1']);
  expect(imagesFor(run, { labels: { pool: 'tasks' } })).toEqual(['app:1', 'job:1', 'worker:1']);
  expect([named(run), run.warnings]).toEqual([['operator:1', 'other:1'], []]);
});

test('on-unread: fail refuses a probable image, until it is excluded', async () => {
  const objects = [configMap({ JOB_IMAGE: 'job:1' })];

  expectRefused(await planWith(objects, { 'on-unread': 'fail' }), /job:1 in ConfigMap\/c/, /image-path/);
  expect(await planWith(objects, { 'on-unread': 'fail', exclude: 'job:*' })).toMatchObject({
    exitCode: 0,
    warnings: [],
  });
});

test('image-path plans what it finds on the nodes of the fields around it, and warns if it finds nothing', async () => {
  const parts = [{ ref: 'plain' }, { ref: { repository: 'acme/big', tag: 'v2' }, nodeSelector: { pool: 'big' } }];

  const run = await planWith([custom({ parts })], {
    'image-path': ['widget:{.spec.parts[*].ref}', 'Widget:.spec.typo'],
  });

  expect(imagesFor(run)).toEqual(['app:1', 'plain:latest']);
  expect(imagesFor(run, { labels: { pool: 'big' } })).toEqual(['acme/big:v2', 'app:1', 'plain:latest']);
  expect(run.warnings).toEqual([expect.stringMatching(/^image-path: "Widget:.spec.typo" matches nothing/)]);
});

test.for([
  ['.spec.image', /is not KIND:JSONPATH/],
  ['Widget:.spec.parts[*', /is not a JSONPath at "\[\*"/],
  ['Secret:.data.image', /never shown/],
])('image-path %s is refused', async ([path, message]) => {
  expectRefused(await planWith([], { 'image-path': path }), /image-path/, message);
});

const deployment = (spec, fields) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'd' },
  spec,
  ...fields,
});
const template = (spec) => ({ template: { spec } });

test.for([
  ['kind: deployment', deployment(template(running('lost:1')), { kind: 'deployment' }), /did you mean Deployment\?/],
  ['kind: Deploymnet', deployment(template(running('lost:1')), { kind: 'Deploymnet' }), /did you mean Deployment\?/],
  [
    'no kind',
    { apiVersion: 'apps/v1', spec: template(running('lost:1')) },
    /input.yaml:\d+\) has containers but no kind/,
  ],
  ['container:', deployment(template({ container: [{ image: 'lost:1' }] })), /did you mean containers\?/],
  ['Image:', deployment(template({ containers: [{ Image: 'lost:1' }] })), /did you mean image\?/],
  ['no dash', deployment(template({ containers: { image: 'lost:1' } })), /no list/],
  ['no template', deployment(running('lost:1')), /elsewhere than in spec.template.spec/],
])('a workload with %s is named, and so is its image', async ([, object, warning]) => {
  const run = await planWith([object]);

  expect(run.warnings[0]).toMatch(warning);
  expect(named(run)).toEqual(['lost:1']);
});

test("from gives the object's namespace", async () => {
  const run = await plan({ manifests: file(pod(running('app:1'), { name: 'web', namespace: 'shop' })) });

  expect(run.groups[0].images[0].from).toEqual(['Pod/web in namespace shop']);
});

const TOLERATES = { tolerations: [{ key: 'db', operator: 'Exists' }] };

test.for([{ scheduling: TOLERATES }, { instances: [{ ...running('app:1'), ...TOLERATES }] }])(
  "an unknown kind's image goes to the nodes that %j tolerates",
  async (fields) => {
    const run = await planWith([custom({ image: 'db:1', ...fields })]);

    expect(imagesFor(run, { taints: [{ key: 'db', effect: 'NoSchedule' }] })).toContain('db:1');
  },
);

test("images adds an image that is only mentioned to its pods' tainted nodes too", async () => {
  const spec = {
    sidecarImage: 'ghcr.io/a/side:1',
    image: 'ghcr.io/a/main:1',
    tolerations: [{ key: 'spot', operator: 'Exists' }],
  };
  const manifests = file({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, spec });
  const run = await plan({ manifests, images: 'ghcr.io/a/side:1' });

  expect(imagesFor(run, { taints: [{ key: 'spot', effect: 'NoSchedule' }] })).toEqual([
    'ghcr.io/a/main:1',
    'ghcr.io/a/side:1',
  ]);
  expect(run.warnings).toEqual([]);
});
