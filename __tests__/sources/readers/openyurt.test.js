import { expect, test } from 'vitest';
import { expectWarnings, planOf, pool, resource, SPOT, TOLERATES_SPOT } from './support.js';

const workloadOf = (image) => ({ spec: { template: { spec: { containers: [{ name: 'web', image }] } } } });
const workloadTemplate = { deploymentTemplate: workloadOf('web:1') };
const term = (name) => ({ matchExpressions: [{ key: 'pool', operator: 'In', values: [name] }] });
const inNodePool = (name) => ({ labels: { 'apps.openyurt.io/nodepool': name } });
const appSet = (spec, ...workloadTweaks) =>
  resource('apps.openyurt.io/v1beta1', 'YurtAppSet', { ...spec, workload: { workloadTemplate, workloadTweaks } });

test.for(['YurtAppSet', 'UnitedDeployment'])('each pool of a %s has its own nodes and images', async (kind) => {
  const pools = [
    { nodeSelectorTerm: term('a') },
    { nodeSelectorTerm: term('b'), ...TOLERATES_SPOT, patch: workloadOf('web:2') },
  ];

  const run = await planOf(resource('apps.openyurt.io/v1alpha1', kind, { workloadTemplate, topology: { pools } }));

  expect([pool('a'), pool('a', SPOT), pool('b', SPOT), {}].map(run.on)).toEqual([['web:1'], [], ['web:2'], []]);
  expectWarnings(run);
});

test("a tweak's image goes to its NodePools", async () => {
  const tweak = { pools: ['b'], tweaks: { containerImages: [{ name: 'web', targetImage: 'web:2' }] } };

  const run = await planOf(appSet({ pools: ['a', 'b'] }, tweak));

  expect(['a', 'b', 'c'].map(inNodePool).map(run.on)).toEqual([['web:1'], ['web:1', 'web:2'], []]);
  expectWarnings(run);
});

test.for([
  ['/spec/template/spec/tolerations/-', [/patches a pool's/]],
  ['/spec/template/spec/containers/0/env', []],
])('a selector stands for every NodePool, and a patch of %s gets the warnings %s', async ([path, warnings]) => {
  const nodepoolSelector = { matchLabels: { type: 'edge' } };

  const run = await planOf(appSet({ nodepoolSelector }, { nodepoolSelector, tweaks: { patches: [{ path }] } }));

  expect([inNodePool('c'), {}].map(run.on)).toEqual([['web:1'], []]);
  expectWarnings(run, ...warnings);
});
