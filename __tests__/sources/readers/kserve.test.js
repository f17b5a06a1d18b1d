import { expect, test } from 'vitest';
import { GPU_NODE, running } from '../../support.js';
import { expectWarnings, GPU, inPool, planOf, pool, resource, SPOT, TOLERATES_SPOT } from './support.js';

const kserve = (kind, spec, metadata) => resource('serving.kserve.io/v1alpha1', kind, spec, metadata);
const service = (predictor, rest) => resource('serving.kserve.io/v1beta1', 'InferenceService', { predictor, ...rest });
const model = (rest, name = 'sklearn') => ({ model: { modelFormat: { name }, ...rest } });

/** Its image is named after it. */
function runtime(name, { format, namespace, ...rest } = {}) {
  const spec = {
    supportedModelFormats: [{ name: 'sklearn', version: '1', autoSelect: true, ...format }],
    containers: [{ name: 'kserve-container', image: `${name}:1` }],
    ...rest,
  };
  return kserve(namespace ? 'ServingRuntime' : 'ClusterServingRuntime', spec, {
    name,
    ...(namespace && { namespace }),
  });
}

test.for([
  ['one of its namespace before a cluster-wide one', model(), { format: { priority: 9 } }, { namespace: 'home' }],
  ['none from another namespace', model(), { namespace: 'away' }, {}],
  ['the higher priority', model(), { format: { priority: 1 } }, { format: { priority: 2 } }],
  ['none that is disabled', model(), { disabled: true }, {}],
  ['none without autoSelect', model(), { format: { autoSelect: false } }, {}],
  ['none for many models', model(), { multiModel: true }, {}],
  ['none for many nodes', model(), { workerSpec: { pipelineParallelSize: 2 } }, {}],
  ['protocol v1 by default', model(), { protocolVersions: ['v2'] }, {}],
  ['its protocol', model({ protocolVersion: 'v2' }), { protocolVersions: ['v1'] }, { protocolVersions: ['v2'] }],
  ["its format's version", model({ modelFormat: { name: 'sklearn', version: '2' } }), {}, { format: { version: '2' } }],
  ['the one that it names', model({ runtime: 'right' }), {}, { format: { autoSelect: false } }],
  ['by an older key', { xgboost: {} }, {}, { format: { name: 'xgboost' } }],
  [
    'protocol v2 for the older key triton',
    { triton: {} },
    { format: { name: 'triton' }, protocolVersions: ['v1'] },
    { format: { name: 'triton' }, protocolVersions: ['v2'] },
  ],
])('a service selects a runtime: %s', async ([, predictor, other, right]) => {
  const run = await planOf([service(predictor), runtime('other', other), runtime('right', right)]);

  expect([run.on(), run.named]).toEqual([['right:1'], ['other:1']]);
  expectWarnings(run);
});

test.for([
  ['plain', { runtimeVersion: '2' }, 'plain:2'],
  ['plain', { image: 'mine:1' }, 'mine:1'],
  ['plain', { resources: GPU }, 'plain:1'],
  ['kserve-torchserve', { resources: GPU }, 'kserve-torchserve:1-gpu'],
  ['kserve-torchserve', { resources: GPU, runtimeVersion: '2' }, 'kserve-torchserve:2'],
  ['kserve-vllmserver', {}, 'kserve-vllmserver-cpu:1'],
])('the runtime %s with %j runs %s', async ([name, given, image]) => {
  const run = await planOf([service(model(given)), runtime(name)]);

  expect(run.on({ offers: GPU_NODE.offers })).toEqual([image]);
  expect(run.on()).toEqual(given.resources ? [] : [image]);
});

test("the service's placement is merged over the runtime's, and its transformer has its own", async () => {
  const run = await planOf([
    service({ ...model(), ...inPool('mine') }, { transformer: { ...running('transform:1'), ...inPool('edge') } }),
    runtime('server', { ...inPool('theirs'), ...TOLERATES_SPOT }),
  ]);

  expect([pool('mine', SPOT), pool('theirs'), pool('edge')].map(run.on)).toEqual([['server:1'], [], ['transform:1']]);
});

test.for([
  ['oci://acme/model:1', ['acme/model:1', 'server:1']],
  ['s3://bucket/model', ['fetch:1', 'server:1']],
  ['pvc://claim/model', ['server:1']],
])('a model at %s needs %j', async ([storageUri, images]) => {
  const supportedUriFormats = [{ regex: '(?P<go>only)' }, { prefix: 's3://' }];
  const storage = kserve('ClusterStorageContainer', { container: { image: 'fetch:1' }, supportedUriFormats });
  const run = await planOf([service(model({ storageUri })), runtime('server'), storage]);

  expect(run.on()).toEqual(images);
});

test('a service whose runtime is not in the sources gets a warning, and include takes in an unused runtime', async () => {
  const run = await planOf([service(model({}, 'onnx')), runtime('spare')], { include: 'spare:*' });

  expect(run.on()).toEqual(['spare:1']);
  expectWarnings(run, /InferenceService\/it .*onnx/, /include leaves out .*filler/);
});

test('an LLM service is merged from its preset, its bases and its own spec', async () => {
  const config = (name, template) => kserve('LLMInferenceServiceConfig', { template }, { name, namespace: 'kserve' });
  const template = { containers: [{ name: 'main', resources: GPU }] };
  const run = await planOf([
    kserve('LLMInferenceService', { baseRefs: [{ name: 'base' }], template }),
    config('kserve-config-llm-template', { containers: [{ name: 'main', image: 'vllm:1' }] }),
    config('base', inPool('a')),
    config('spare', running('spare:1')),
  ]);

  expect([pool('a', GPU_NODE), pool('a'), GPU_NODE].map(run.on)).toEqual([['vllm:1'], [], []]);
  expect(run.named).toEqual(['spare:1']);
  expectWarnings(run);
});
