import { describe, expect, test } from 'vitest';
import { sourceOptionsOf } from '../../../src/run/source-options.ts';
import { readSources } from '../../../src/sources/sources.ts';
import { expectRefused, file, GPU_NODE, plan, pod, running, settingsOf } from '../../support.js';
import { affinityFor, expectWarnings, GPU, inPool, planOf, pool, resource, SPOT, TOLERATES_SPOT } from './support.js';

const spec = { ...running('app:1'), ...inPool('a') };
const template = { template: { spec } };
const DIGEST = `sha256:${'ab'.repeat(32)}`;
const bare = { podTemplate: { spec: inPool('a') } };
const strimziPod = (name) => ({ template: { pod: { affinity: affinityFor(name) } } });

test.for([
  ['serving.knative.dev/v1', 'Service', template],
  ['serving.knative.dev/v1', 'Revision', spec],
  ['sinks.knative.dev/v1alpha1', 'JobSink', { job: { spec: template } }],
  ['kubeflow.org/v1', 'PyTorchJob', { pytorchReplicaSpecs: { Worker: template } }],
  ['kubeflow.org/v1', 'TFJob', { tfReplicaSpecs: { PS: template } }],
  ['kubeflow.org/v2beta1', 'MPIJob', { mpiReplicaSpecs: { Launcher: template } }],
  ['kubeflow.org/v1', 'XGBoostJob', { xgbReplicaSpecs: { Master: template } }],
  ['kubeflow.org/v1alpha1', 'MPIJob', template],
  ['flink.apache.org/v1beta1', 'FlinkDeployment', { image: 'app:1', ...bare }],
  ['flink.apache.org/v1beta1', 'FlinkDeployment', { image: 'app:1', jobManager: bare, taskManager: bare }],
  ['rabbitmq.com/v1beta1', 'RabbitmqCluster', { image: 'app:1', affinity: affinityFor('a') }],
  [
    'rabbitmq.com/v1beta1',
    'RabbitmqCluster',
    { image: 'app:1', override: { statefulSet: { spec: { template: bare.podTemplate } } } },
  ],
  ['kubeflow.org/v1beta1', 'Notebook', template],
  ['jobset.x-k8s.io/v1alpha2', 'JobSet', { replicatedJobs: [{ template: { spec: template } }] }],
  ['leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', { leaderWorkerTemplate: { leaderTemplate: { spec } } }],
  ['leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', { leaderWorkerTemplate: { workerTemplate: { spec } } }],
  ['ray.io/v1', 'RayService', { rayClusterConfig: { workerGroupSpecs: [template] } }],
  ['kibana.k8s.elastic.co/v1', 'Kibana', { image: 'app:1', ...bare }],
  ['agent.k8s.elastic.co/v1alpha1', 'Agent', { image: 'app:1', daemonSet: bare }],
  [
    'beat.k8s.elastic.co/v1beta1',
    'Beat',
    {
      type: 'filebeat',
      deployment: { podTemplate: { spec: { ...spec, containers: [{ name: 'filebeat', image: 'app:1' }] } } },
    },
  ],
  ['monitoring.coreos.com/v1', 'ThanosRuler', { image: 'app:1', ...inPool('a') }],
  ['monitoring.coreos.com/v1', 'Alertmanager', { baseImage: 'app', version: '1', ...inPool('a') }],
  ['kafka.strimzi.io/v1beta2', 'KafkaMirrorMaker2', { image: 'app:1', ...strimziPod('a') }],
  ['postgresql.cnpg.io/v1', 'Cluster', { imageName: 'app:1', affinity: inPool('a') }],
  ['postgresql.cnpg.io/v1', 'Cluster', { imageName: 'app:1', affinity: affinityFor('a') }],
  ['postgresql.cnpg.io/v1', 'Pooler', { pgbouncer: { image: 'app:1' }, template: { spec: inPool('a') } }],
  ['sparkoperator.k8s.io/v1beta2', 'ScheduledSparkApplication', { template: { image: 'app:1', ...inPool('a') } }],
  ['sparkoperator.k8s.io/v1alpha1', 'SparkConnect', { server: template, executor: template }],
])("the image of a %s %s goes to its pods' nodes and no others", async ([apiVersion, kind, given]) => {
  const run = await planOf(resource(apiVersion, kind, given));

  expect([run.on(pool('a')), run.on()]).toEqual([['app:1'], []]);
  expectWarnings(run);
});

test.for([
  ['elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', { version: '8.1.0', nodeSets: [{}, {}] }],
  ['monitoring.coreos.com/v1', 'Prometheus', { version: 'v3.0.0' }],
  ['kafka.strimzi.io/v1', 'Kafka', { kafka: { version: '4.0.0' } }],
  ['kafka.strimzi.io/v1', 'KafkaNodePool', {}],
  ['postgresql.cnpg.io/v1', 'Cluster', { instances: 1 }],
  ['postgresql.cnpg.io/v1', 'Cluster', { imageCatalogRef: { kind: 'ImageCatalog', name: 'gone', major: 17 } }],
  ['sparkoperator.k8s.io/v1beta2', 'SparkApplication', { sparkVersion: '3.5.0' }],
  ['trainer.kubeflow.org/v1alpha1', 'TrainJob', { runtimeRef: { name: 'gone' } }],
  ['install.istio.io/v1alpha1', 'IstioOperator', { profile: 'default' }],
  ['sailoperator.io/v1', 'Istio', { version: 'v1.24.0' }],
  ['nvidia.com/v1', 'ClusterPolicy', {}],
  ['elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', { version: '8.1.0' }],
  ['monitoring.coreos.com/v1', 'Alertmanager', null],
  ['rabbitmq.com/v1beta1', 'RabbitmqCluster', {}],
  ['opentelemetry.io/v1beta1', 'OpenTelemetryCollector', { imagePullPolicy: 'Always' }],
  ['gateway.networking.k8s.io/v1', 'Gateway', { gatewayClassName: 'istio' }],
  ['maistra.io/v2', 'ServiceMeshControlPlane', { version: 'v2.6' }],
  ['operators.coreos.com/v1alpha1', 'Subscription', { name: 'db', channel: 'stable' }],
  ['sources.knative.dev/v1alpha1', 'IntegrationSource', { timer: { period: 1000 } }],
  ['tensorboard.kubeflow.org/v1alpha1', 'Tensorboard', { logspath: 'pvc://logs' }],
  ['kubeflow.org/v1beta1', 'Workspace', { kind: 'gone', podTemplate: { options: { imageConfig: 'lab:v1.0' } } }],
  ['fleet.cattle.io/v1alpha1', 'GitRepo', { repo: 'https://git.example.com/fleet' }],
  ['helm.crossplane.io/v1beta1', 'Release', { forProvider: { chart: { name: 'db', repository: 'https://x.test' } } }],
  ['helm.fluxcd.io/v1', 'HelmRelease', { chart: { name: 'db' } }],
  ['v1', 'Pod', running('auto')],
])('a %s %s whose image cannot be known gets one warning, and no image is made up', async ([api, kind, given]) => {
  const run = await planOf(resource(api, kind, given));

  expect(run.groups.flatMap(({ images }) => images)).toHaveLength(1);
  expectWarnings(run, `^${kind}/it `);
});

test("a container of the operator's own name overrides the image, and one of another name adds to it", async () => {
  const containers = [
    { name: 'prometheus', image: 'patched:1' },
    { name: 'config-reloader' },
    { name: 'proxy', image: 'proxy:1' },
  ];
  const thanos = { image: 'thanos:1' };
  const run = await planOf(resource('monitoring.coreos.com/v1', 'Prometheus', { image: 'old:1', containers, thanos }));

  expect(run.on()).toEqual(['patched:1', 'proxy:1', 'thanos:1']);
  expect(run.named).toEqual(['old:1']);
  expectWarnings(run);
});

describe('Strimzi', () => {
  const kafka = (kind, given, metadata) => resource('kafka.strimzi.io/v1beta2', kind, given, metadata);
  const nodePool = (name, given, cluster = 'it') =>
    kafka('KafkaNodePool', given, { name, labels: { 'strimzi.io/cluster': cluster } });
  const cluster = kafka('Kafka', { kafka: { image: 'kafka:1', ...strimziPod('shared') } });

  test("a node pool's pod template replaces the cluster's", async () => {
    const run = await planOf([nodePool('own', strimziPod('own')), cluster]);

    expect([run.on(pool('own')), run.on(pool('shared'))]).toEqual([['kafka:1'], []]);
  });

  test("a pool without a template takes the cluster's, and another cluster's pool does not count", async () => {
    const run = await planOf([cluster, nodePool('plain', {}), nodePool('other', strimziPod('own'), 'other')]);

    expect([run.on(pool('own')), run.on(pool('shared'))]).toEqual([[], ['kafka:1']]);
  });

  test("ZooKeeper runs Kafka's image on its own nodes", async () => {
    const run = await planOf(kafka('Kafka', { ...cluster.spec, zookeeper: strimziPod('zoo') }));

    expect(run.on(pool('zoo'))).toEqual(['kafka:1']);
  });

  test("a connector build's output is named and never pulled", async () => {
    const connect = kafka('KafkaConnect', { build: { output: { image: 'acme/built:1' } } });
    const run = await planOf(connect, { include: '*' });

    expect([run.on(), run.named]).toEqual([[], ['acme/built:1']]);
    expectWarnings(run, /KafkaConnect\/it .*build/);
  });
});

test('a Postgres cluster takes its major version and extensions from a catalogue, and the rest is named', async () => {
  const extensions = [{ name: 'vector', image: { reference: 'vector:1' } }];
  const images = [
    { major: 16, image: 'pg:16' },
    { major: 17, image: 'pg:17', extensions },
  ];
  const imageCatalogRef = { kind: 'ClusterImageCatalog', name: 'it', major: 17 };
  const cluster = { imageCatalogRef, affinity: inPool('db'), postgresql: { extensions: [{ name: 'vector' }] } };
  const run = await planOf([
    resource('postgresql.cnpg.io/v1', 'Cluster', cluster, { namespace: 'shop' }),
    resource('postgresql.cnpg.io/v1', 'ClusterImageCatalog', { images }),
  ]);

  expect([run.on(pool('db')), run.on(), run.named]).toEqual([['pg:17', 'vector:1'], [], ['pg:16']]);
  expectWarnings(run);
});

describe('Spark', () => {
  const spark = (given) => planOf(resource('sparkoperator.k8s.io/v1beta2', 'SparkApplication', given));

  test('each role has its own image, helpers, tolerations and GPUs', async () => {
    const run = await spark({
      image: 'spark:1',
      driver: { ...inPool('a'), ...TOLERATES_SPOT, sidecars: [{ name: 'log', image: 'log:1' }] },
      executor: { image: 'cuda:1', gpu: { name: 'nvidia.com/gpu', quantity: 1 } },
    });

    expect([run.on(pool('a', SPOT)), run.on(GPU_NODE), run.on()]).toEqual([['log:1', 'spark:1'], ['cuda:1'], []]);
  });

  test("Spark's own properties give the image and nodes", async () => {
    const sparkConf = {
      'spark.kubernetes.container.image': 'spark:1',
      'spark.kubernetes.executor.container.image': 'executor:1',
      'spark.kubernetes.node.selector.pool': 'a',
      'spark.kubernetes.executor.node.selector.pool': 'b',
    };
    const run = await spark({ sparkConf });

    expect([run.on(pool('a')), run.on(pool('b'))]).toEqual([['spark:1'], ['executor:1']]);
  });
});

describe('KubeRay', () => {
  const cluster = { headGroupSpec: template, enableInTreeAutoscaling: true, autoscalerOptions: { image: 'scaler:1' } };

  test('the autoscaler runs beside the head', async () => {
    const run = await planOf(resource('ray.io/v1', 'RayCluster', cluster));

    expect([run.on(pool('a')), run.on()]).toEqual([['app:1', 'scaler:1'], []]);
  });

  test.for([
    [{}, ['app:1']],
    [{ submissionMode: 'HTTPMode' }, []],
    [{ submitterPodTemplate: { spec: running('submit:1') } }, ['submit:1']],
  ])('with %j, a job is submitted from any node by %j', async ([job, images]) => {
    const run = await planOf(resource('ray.io/v1', 'RayJob', { rayClusterSpec: cluster, ...job }));

    expect(run.on()).toEqual(images);
  });
});

describe('a TrainJob', () => {
  const trainer = (kind, given) => resource('trainer.kubeflow.org/v1alpha1', kind, given);
  const job = (name, step, given) => ({
    name,
    template: {
      metadata: { labels: { 'trainer.kubeflow.org/trainjob-ancestor-step': step } },
      spec: { template: { spec: given } },
    },
  });
  const jobs = (...replicatedJobs) => ({ template: { spec: { replicatedJobs } } });
  const runtime = trainer(
    'ClusterTrainingRuntime',
    jobs(
      job('data', 'dataset-initializer', running('data:1')),
      job('node', 'trainer', { containers: [{ name: 'node', image: 'torch:1' }] }),
    ),
  );
  const runtimeRef = { name: 'it' };

  test("replaces the trainer's image and resources, and keeps the runtime's other jobs", async () => {
    const own = { image: 'mine:1', resourcesPerNode: GPU };
    const run = await planOf([trainer('TrainJob', { runtimeRef, trainer: own }), runtime]);

    expect([run.on(GPU_NODE), run.on(), run.named]).toEqual([['mine:1'], ['data:1'], ['torch:1']]);
  });

  test.for([
    { podSpecOverrides: [{ targetJobs: [{ name: 'node' }], ...inPool('a') }] },
    { podTemplateOverrides: [{ targetJobs: [{ name: 'node' }], spec: inPool('a') }] },
    { runtimePatches: [{ trainingRuntimeSpec: jobs(job('node', 'trainer', inPool('a'))) }] },
  ])('is placed by %j', async (patch) => {
    const run = await planOf([trainer('TrainJob', { runtimeRef, ...patch }), runtime]);

    expect([run.on(pool('a')), run.on()]).toEqual([['data:1', 'torch:1'], ['data:1']]);
  });
});

describe("NVIDIA's operator", () => {
  const parts = (image, version = 'v1') => ({ repository: 'nv.test/k8s', image, version });
  const labelled = (...names) => ({
    ...GPU_NODE,
    labels: Object.fromEntries(names.map((name) => [`nvidia.com/gpu.deploy.${name}`, 'true'])),
  });

  test('runs each enabled component on the nodes labelled for it', async () => {
    const run = await planOf(
      resource('nvidia.com/v1', 'ClusterPolicy', {
        toolkit: parts('toolkit', DIGEST),
        migManager: parts('mig'),
        dcgm: { ...parts('dcgm'), enabled: false },
        vfioManager: { ...parts('vfio'), enabled: true },
      }),
    );

    expect(run.on(labelled('container-toolkit', 'dcgm', 'vfio-manager'))).toEqual([`nv.test/k8s/toolkit@${DIGEST}`]);
    expect([run.on(labelled('mig-manager')), run.on()]).toEqual([['nv.test/k8s/mig:v1'], []]);
    expect(run.named).toEqual(['nv.test/k8s/dcgm:v1', 'nv.test/k8s/vfio:v1']);
  });

  test('a component with a part missing is named as it is written', async () => {
    const vgpuManager = { enabled: false, repository: '', image: 'vgpu-manager', version: '' };
    const run = await planOf(
      resource('nvidia.com/v1', 'ClusterPolicy', { vgpuManager, gfd: { image: 'gfd', version: 'v1' } }),
    );

    expect(run.leftOut.map(({ image }) => image)).toEqual(['gfd', 'vgpu-manager']);
    expectWarnings(run, /no whole image for .*gfd/);
  });

  test.for([
    ['kata', ['nv.test/k8s/cc:v1']],
    ['kubevirt', []],
  ])('with sandboxes in the mode %s, the CC manager runs %j', async ([mode, images]) => {
    const given = { sandboxWorkloads: { enabled: true, mode }, ccManager: { ...parts('cc'), enabled: true } };

    expect((await planOf(resource('nvidia.com/v1', 'ClusterPolicy', given))).on(labelled('cc-manager'))).toEqual(
      images,
    );
  });

  test.for([
    ['570.1.2', [], [/NVIDIADriver\/it .*nv.test\/k8s\/driver:570.1.2.*OS/]],
    [DIGEST, [`nv.test/k8s/driver@${DIGEST}`], []],
  ])('a driver of version %s is pulled only if that is a digest', async ([version, images, warnings]) => {
    const driver = { ...parts('driver', version), manager: parts('manager') };
    const run = await planOf(resource('nvidia.com/v1alpha1', 'NVIDIADriver', driver));

    expect(run.on(labelled('driver'))).toEqual([...images, 'nv.test/k8s/manager:v1']);
    expectWarnings(run, ...warnings);
  });

  test('a repository and a version make no image without its name', async () => {
    const run = await planOf(
      resource('nvidia.com/v1alpha1', 'NVIDIADriver', { repository: 'nv.test/k8s', version: 'v1' }),
    );

    expect(run.named).toEqual(['nv.test/k8s']);
    expectWarnings(run, /no whole image for the driver/);
  });

  test('a version that YAML would change is refused', async () => {
    const text =
      'apiVersion: nvidia.com/v1\nkind: ClusterPolicy\nspec: {gfd: {repository: a, image: b, version: 1.10}}';

    expectRefused(await plan({ manifests: file(text) }), /1\.10/);
  });
});

describe("NVIDIA's NIM operator", () => {
  const nim = (kind, given) => resource('apps.nvidia.com/v1alpha1', kind, given);
  const image = (name) => ({ repository: `nv.test/${name}`, tag: '1' });

  test.for([
    ['asks for', { resources: GPU }],
    ['is given for a cached profile', { storage: { nimCache: { name: 'c', profile: 'p' } } }],
  ])('a service and its helpers go to the nodes with the GPUs that it %s', async ([, given]) => {
    const helpers = { initContainers: [{ image: image('init') }], sidecarContainers: [{ image: image('side') }] };
    const run = await planOf(nim('NIMService', { image: image('llm'), ...helpers, ...given }));

    expect([run.on(GPU_NODE), run.on()]).toEqual([['nv.test/init:1', 'nv.test/llm:1', 'nv.test/side:1'], []]);
    expectWarnings(run);
  });

  test("a pipeline's enabled services are pulled, each on its own nodes, and the others are named", async () => {
    const services = [
      { enabled: true, spec: { image: image('llm'), ...inPool('a') } },
      { spec: { image: image('rerank') } },
    ];
    const run = await planOf(nim('NIMPipeline', { services }));

    expect([run.on(pool('a')), run.on(), run.named]).toEqual([['nv.test/llm:1'], [], ['nv.test/rerank:1']]);
    expectWarnings(run);
  });

  test.for([
    [{}, { labels: { 'feature.node.kubernetes.io/pci-10de.present': 'true' } }],
    [inPool('a'), pool('a')],
  ])("a cache with %j pulls its model's puller on the nodes of its job", async ([given, node]) => {
    const run = await planOf(nim('NIMCache', { source: { ngc: { modelPuller: 'nv.test/llm:1' } }, ...given }));

    expect([run.on(node), run.on()]).toEqual([['nv.test/llm:1'], []]);
    expectWarnings(run);
  });

  test.for([
    ['NIMService', { image: { ...image('llm'), pullSecrets: ['ngc'] } }],
    ['NemoGuardrail', { image: { ...image('llm'), pullSecrets: ['ngc'] } }],
    ['NIMCache', { source: { hf: { modelPuller: 'nv.test/llm:1', pullSecret: 'ngc' } } }],
  ])('a %s pulls with the secret beside its image', async ([kind, given]) => {
    const options = sourceOptionsOf(settingsOf({ mode: 'plan', manifests: file(nim(kind, given)) }), 'home');
    const { needs } = await readSources({ signal: new AbortController().signal, log: console }, options);

    expect(needs.flatMap(({ secrets }) => secrets.map(({ name }) => name))).toEqual(['ngc']);
  });
});

describe("Kubeflow's workspaces", () => {
  const option = (id, rest) => ({ id: `${id}:v1.0`, spec: { image: `quay.test/${id}:1` }, ...rest });
  const images = [option('old', { redirect: { to: 'lab:v1.0' } }), option('lab')];
  const pods = [
    { id: 'small', spec: inPool('a') },
    { id: 'gpu', spec: { resources: GPU } },
  ];
  const options = { imageConfig: { values: images }, podConfig: { values: pods } };
  const kind = resource('kubeflow.org/v1beta1', 'WorkspaceKind', { podTemplate: { options } }, { name: 'jupyter' });
  const workspace = (imageConfig, podConfig) => {
    const given = { kind: 'jupyter', podTemplate: { options: { imageConfig, podConfig } } };
    return resource('kubeflow.org/v1beta1', 'Workspace', given, { namespace: 'ada' });
  };

  test('the image that one chooses goes to the nodes of the pod that it chooses', async () => {
    const run = await planOf([workspace('lab:v1.0', 'gpu'), kind]);

    expect([run.on(GPU_NODE), run.on(pool('a')), run.named]).toEqual([['quay.test/lab:1'], [], ['quay.test/old:1']]);
    expectWarnings(run);
  });

  test('an image that the form offers is warned of, and include pulls it for every sort of pod', async () => {
    expectWarnings(await planOf(kind), /^1 probable image .*quay.test\/lab:1/);
    const run = await planOf(kind, { include: 'quay.test/lab:*' });

    expect([run.on(GPU_NODE), run.on(pool('a')), run.on()]).toEqual([['quay.test/lab:1'], ['quay.test/lab:1'], []]);
  });

  test('an option that the kind lacks gives a warning', async () => {
    expectWarnings(await planOf([workspace('lab:v1.0', 'huge'), kind]), /^Workspace\/it .*option huge/, /probable/);
  });
});

describe('OpenShift', () => {
  const stream = (given) => resource('image.openshift.io/v1', 'ImageStream', given, { name: 'web' });
  const imported = { name: 1, from: { kind: 'DockerImage', name: 'quay.test/web:1' } };
  const tags = [imported, { name: 'live', from: { kind: 'ImageStreamTag', name: '1' } }];
  const from = { kind: 'ImageStreamTag', name: 'web:live' };
  const pods = (image) => ({ template: { spec: { ...inPool('a'), containers: [{ name: 'web', image }] } } });
  const triggers = [{ type: 'ImageChange', imageChangeParams: { containerNames: ['web'], from } }];
  const config = resource('apps.openshift.io/v1', 'DeploymentConfig', { ...pods('web:live'), triggers });
  const annotated = (annotations, image = ' ') => resource('apps/v1', 'Deployment', pods(image), { annotations });
  const triggered = (selector, rest) => ({
    'image.openshift.io/triggers': JSON.stringify([
      { from, fieldPath: `spec.template.spec.containers[${selector}].image`, ...rest },
    ]),
  });

  test.for([
    ['a trigger', config],
    ['a trigger in the oldest API', { ...config, apiVersion: 'v1' }],
    ['an annotation that names the container', annotated(triggered('?(@.name=="web")'))],
    ['an annotation that counts it', annotated(triggered('0'))],
    ['resolve-names', annotated({ 'alpha.image.policy.openshift.io/resolve-names': '*' }, 'web:live')],
    ['a local lookup', annotated({}, 'web:live'), { lookupPolicy: { local: true } }],
  ])('%s leads through the stream and its aliases', async ([, workload, rest]) => {
    const run = await planOf([workload, stream({ tags, ...rest })]);

    expect([run.on(pool('a')), run.on()]).toEqual([['quay.test/web:1'], []]);
    expectWarnings(run);
  });

  test("a stream's tag is not taken for Docker Hub's image of that name", async () => {
    const ruby = { kind: 'ImageStreamTag', name: 'ruby:3.3', namespace: 'openshift' };
    const imageChangeParams = { containerNames: ['web'], from: ruby, lastTriggeredImage: 'quay.test/ruby:3.2' };
    const run = await planOf([
      resource('apps.openshift.io/v1', 'DeploymentConfig', { ...pods(' '), triggers: [{ imageChangeParams }] }),
      annotated(triggered('0', { from: ruby })),
      resource('build.openshift.io/v1', 'BuildConfig', { strategy: { sourceStrategy: { from: ruby } } }),
    ]);

    expect(run.named).toEqual([]);
    expectWarnings(run, /stream ruby:3.3 in namespace openshift/);
  });

  test('a paused trigger leaves the image as it is written', async () => {
    const run = await planOf([annotated(triggered('0', { paused: true }), 'own:1'), stream({ tags })]);

    expect([run.on(pool('a')), run.named]).toEqual([['own:1'], ['quay.test/web:1']]);
  });

  test.for([
    ['is missing', []],
    ['is in another namespace', [{ ...stream({ tags }), metadata: { name: 'web', namespace: 'away' } }]],
    ['is a ring', [stream({ tags: [{ name: 'live', from }] })]],
    [
      'is filled by a build',
      [stream({ tags }), resource('build.openshift.io/v1', 'BuildConfig', { output: { to: from } })],
    ],
  ])('a stream that %s gives a warning, and its placeholder is not pulled', async ([, others]) => {
    const run = await planOf([config, ...others]);

    expect(run.on(pool('a'))).toEqual([]);
    expectWarnings(run, /DeploymentConfig\/it .*web:live/);
  });

  test("a build's output is never pulled, even by include", async () => {
    const output = { to: { kind: 'DockerImage', name: 'quay.test/built:1' } };
    const objects = [resource('build.openshift.io/v1', 'BuildConfig', { output }), pod(running('app:1'))];
    const run = await planOf(objects, { include: '*' });

    expect([run.on(), run.named]).toEqual([['app:1'], ['quay.test/built:1']]);
    expectWarnings(run);
  });

  test.for([
    [{ kind: 'DockerImage', name: 'quay.test/built:1' }, 'quay.test/built:1'],
    [from, 'image-registry.openshift-image-registry.svc:5000/home/web:live'],
  ])('a pod that names the output %j of a build is warned of, and not pulled for', async ([to, image]) => {
    const run = await planOf([
      resource('build.openshift.io/v1', 'BuildConfig', { output: { to } }),
      pod(running(image)),
    ]);

    expect([run.on(), run.named.includes(image)]).toEqual([[], true]);
    expectWarnings(run, /^Pod\/app .*yet to make/);
  });

  test.for([
    [`web:$\{TAG}`, true],
    [`web:$\{TAG}`, false],
    [`$\{TAG}`, false],
  ])(
    'in a Template, %s with no value gives a warning, and the rest is pulled (required: %s)',
    async ([image, required]) => {
      const objects = [pod(running(image, `$\{MIRROR}app:1`))];
      const parameters = [{ name: 'TAG', required }, { name: 'MIRROR' }];
      const run = await planOf({ apiVersion: 'template.openshift.io/v1', kind: 'Template', objects, parameters });

      expect(run.on()).toEqual(['app:1']);
      expectWarnings(run, /Pod\/app takes an image from TAG/);
    },
  );

  test("a Template's objects are read with its parameters' values", async () => {
    const variable = (name) => `$\{${name}}`;
    const tag = { name: 'live', from: { kind: 'DockerImage', name: `quay.test/web:${variable('TAG')}` } };
    const objects = [config, stream({ tags: [tag] })];
    const parameters = [{ name: 'TAG', value: '2' }];
    const run = await planOf({ apiVersion: 'template.openshift.io/v1', kind: 'Template', objects, parameters });

    expect(run.on(pool('a'))).toEqual(['quay.test/web:2']);
  });
});

const operator = (settings) =>
  resource('apps/v1', 'Deployment', {
    template: { spec: { containers: [{ name: 'c', image: 'operator:1', ...settings }], ...inPool('system') } },
  });
const variables = (all) => ({ env: Object.entries(all).map(([name, value]) => ({ name, value })) });
const STRIMZI = variables({
  STRIMZI_KAFKA_IMAGES: '4.1.0=kafka:4.1\n4.2.0=kafka:4.2\n',
  STRIMZI_KAFKA_CONNECT_IMAGES: '4.1.0=connect:4.1\n4.2.0=connect:4.2\n',
  STRIMZI_DEFAULT_TOPIC_OPERATOR_IMAGE: 'topics:1',
  STRIMZI_DEFAULT_KAFKA_INIT_IMAGE: 'init:1',
  STRIMZI_DEFAULT_KAFKA_BRIDGE_IMAGE: 'bridge:1',
});
const PROMETHEUS = { args: ['--prometheus-config-reloader=reloader:1', '--thanos-default-base-image', 'thanos'] };

test.for([
  ['kafka.strimzi.io/v1', 'Kafka', STRIMZI, { kafka: { version: '4.1.0', ...strimziPod('a') } }, ['kafka:4.1']],
  [
    'kafka.strimzi.io/v1',
    'Kafka',
    STRIMZI,
    {
      kafka: { rack: { topologyKey: 'zone' }, ...strimziPod('a') },
      entityOperator: { topicOperator: {}, ...strimziPod('a') },
    },
    ['init:1', 'kafka:4.2', 'topics:1'],
  ],
  ['kafka.strimzi.io/v1', 'KafkaConnect', STRIMZI, { version: '4.1.0', ...strimziPod('a') }, ['connect:4.1']],
  ['kafka.strimzi.io/v1', 'KafkaBridge', STRIMZI, strimziPod('a'), ['bridge:1']],
  [
    'monitoring.coreos.com/v1',
    'ThanosRuler',
    PROMETHEUS,
    { version: 'v1', ...inPool('a') },
    ['reloader:1', 'thanos:v1'],
  ],
  [
    'monitoring.coreos.com/v1',
    'Prometheus',
    PROMETHEUS,
    { version: 'v3', containers: [{ name: 'config-reloader', image: 'own:1' }], ...inPool('a') },
    ['own:1', 'quay.io/prometheus/prometheus:v3'],
  ],
  [
    'postgresql.cnpg.io/v1',
    'Cluster',
    variables({ OPERATOR_IMAGE_NAME: 'operator:1', POSTGRES_IMAGE_NAME: 'postgres:17' }),
    { affinity: inPool('a') },
    ['operator:1', 'postgres:17'],
  ],
  [
    'rabbitmq.com/v1beta1',
    'RabbitmqCluster',
    variables({ DEFAULT_RABBITMQ_IMAGE: 'mq:4' }),
    { affinity: affinityFor('a') },
    ['mq:4'],
  ],
])(
  "a %s %s runs the images that its operator's Deployment names",
  async ([apiVersion, kind, settings, given, images]) => {
    const run = await planOf([resource(apiVersion, kind, given), operator(settings)]);

    expect([run.on(pool('a')), run.on()]).toEqual([images, []]);
    expect(run.warnings.join()).not.toContain('picks the image');
  },
);

test("a version that Strimzi's table lacks is named", async () => {
  const run = await planOf([
    resource('kafka.strimzi.io/v1', 'Kafka', { kafka: { version: '4.1' } }),
    operator(STRIMZI),
  ]);

  expect(run.on()).toEqual([]);
  expect(run.warnings.join()).toContain('Kafka/it has no spec.kafka.image');
});

test("Ceph's image goes to the nodes of each daemon", async () => {
  const placement = { all: { ...affinityFor('a'), ...TOLERATES_SPOT }, osd: affinityFor('disks') };
  const run = await planOf([
    resource('ceph.rook.io/v1', 'CephCluster', { cephVersion: { image: 'ceph:20' }, placement }),
    resource('ceph.rook.io/v1', 'CephObjectStore', { gateway: { placement: affinityFor('edge') } }),
  ]);

  for (const node of [pool('a', SPOT), pool('disks', SPOT), pool('edge')]) expect(run.on(node)).toEqual(['ceph:20']);
  expect([run.on(), run.on(pool('edge', SPOT)), run.warnings]).toEqual([[], [], []]);
});

describe('OpenKruise', () => {
  const kruise = (kind, given) => resource('apps.kruise.io/v1alpha1', kind, given);
  const term = (name) => ({ matchExpressions: [{ key: 'pool', operator: 'In', values: [name] }] });
  const web = (more) => ({
    template: { metadata: { labels: { app: 'web' } }, spec: { ...running('web:1'), ...more } },
  });
  const subsets = (field, more) => [
    { [field]: term('a'), ...more },
    { [field]: term('b'), ...TOLERATES_SPOT, ...more, patch: { spec: running('web:spot') } },
  ];
  const spread = (more) =>
    kruise('WorkloadSpread', {
      targetRef: { kind: 'Deployment', name: 'it' },
      subsets: subsets('requiredNodeSelectorTerm', more),
    });
  const sidecars = (app) => kruise('SidecarSet', { selector: { matchLabels: { app } }, ...running('side:1') });

  test.for([
    [
      kruise('UnitedDeployment', {
        template: { cloneSetTemplate: { spec: web() } },
        topology: { subsets: subsets('nodeSelectorTerm') },
      }),
    ],
    [spread(), resource('apps/v1', 'Deployment', web())],
  ])('each subset has its own nodes and images: %#', async (objects) => {
    const run = await planOf(objects);

    expect([pool('a'), pool('a', SPOT), pool('b', SPOT), {}].map(run.on)).toEqual([['web:1'], [], ['web:spot'], []]);
    expectWarnings(run);
  });

  test('a WorkloadSpread leaves alone the pods that it has no room for, and a namesake of another kind', async () => {
    const limited = await planOf([spread({ maxReplicas: 1 }), resource('apps/v1', 'Deployment', web())]);
    const other = await planOf([spread(), resource('apps/v1', 'StatefulSet', web())]);

    expect([limited.on(), other.on(), other.on(pool('b', SPOT))]).toEqual([['web:1'], ['web:1'], []]);
  });

  test("a SidecarSet's images go with the pods that it selects, or everywhere if the sources have none", async () => {
    const deployment = resource('apps/v1', 'Deployment', web({ ...inPool('a'), ...TOLERATES_SPOT }));
    const [selected, unselected] = [
      await planOf([sidecars('web'), deployment]),
      await planOf([sidecars('db'), deployment]),
    ];

    expect([selected.on(pool('a', SPOT)), selected.on()]).toEqual([['side:1', 'web:1'], []]);
    expect([unselected.on(pool('a', SPOT)), unselected.on()]).toEqual([['web:1'], ['side:1']]);
  });

  test('a sidecar follows its pods into their subsets, whichever object comes first', async () => {
    const run = await planOf([sidecars('web'), spread(), resource('apps/v1', 'Deployment', web())]);

    expect([pool('b', SPOT), {}].map(run.on)).toEqual([['side:1', 'web:spot'], []]);
  });
});

test.for([
  [['nvidia.com/gpu', 'nvidia.com/gpumem', 'nvidia.com/gpucores', 'nvidia.com/priority'], ['nvidia.com/gpu']],
  [['nvidia.com/gpumem-percentage'], ['nvidia.com/gpu']],
  [
    ['hygon.com/dcunum', 'hygon.com/dcumem', 'huawei.com/Ascend910B', 'huawei.com/Ascend910B-memory'],
    ['huawei.com/Ascend910B', 'hygon.com/dcunum'],
  ],
  [
    ['aliyun.com/gpu-mem', 'rdma/hca'],
    ['aliyun.com/gpu-mem', 'rdma/hca'],
  ],
])('a pod that asks for %j needs a node that lists %j', async ([asked, listed]) => {
  const resources = { limits: Object.fromEntries(asked.map((name) => [name, 1])) };
  const run = await plan({ manifests: file(pod({ containers: [{ name: 'c', image: 'app:1', resources }] })) });

  expect(run.groups.map(({ placement }) => placement.resources)).toEqual([listed]);
});

test("a workload in one of Kueue's queues goes to the nodes of its flavors", async () => {
  const kueue = (kind, name, given) => resource('kueue.x-k8s.io/v1beta2', kind, given, { name });
  const job = (image, queue, more) =>
    resource(
      'batch/v1',
      'Job',
      { template: { spec: { ...running(image), ...more } } },
      { labels: { 'kueue.x-k8s.io/queue-name': queue } },
    );
  const run = await planOf([
    job('any:1', 'team'),
    job('steady:1', 'team', inPool('a')),
    job('unknown:1', 'elsewhere'),
    kueue('LocalQueue', 'team', { clusterQueue: 'all' }),
    kueue('ClusterQueue', 'all', { resourceGroups: [{ flavors: [{ name: 'steady' }, { name: 'spot' }] }] }),
    kueue('ResourceFlavor', 'steady', { nodeLabels: { pool: 'a' } }),
    kueue('ResourceFlavor', 'spot', { nodeLabels: { pool: 'b' }, ...TOLERATES_SPOT }),
  ]);

  expect([pool('a'), pool('b', SPOT), {}].map(run.on)).toEqual([
    ['any:1', 'steady:1', 'unknown:1'],
    ['any:1'],
    ['unknown:1'],
  ]);
});
