import { join } from 'node:path';
import { expect } from 'vitest';
import { chartOf, podRunning } from '../sources/charts/support.js';
import { folder, imagesFor } from '../support.js';
import { call } from './harness/api.js';
import { test } from './harness/index.js';

test("a chart is rendered with the cluster's version and APIs", async ({ scene }) => {
  const { gitVersion } = (await call('GET', '/version')).body;
  const has = (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`;
  const image = `${scene.reference()}-{{ .Capabilities.KubeVersion.Version }}-${has('apps/v1/DaemonSet')}-${has('acme.test/v1')}`;
  const planOf = async (files) => {
    const chart = join(folder(files), 'chart');
    return (await scene.cli({ mode: 'plan', chart, release: 'r', 'resolve-digests': 'false' })).report;
  };

  const asking = await planOf(chartOf(podRunning(image)));
  const strict = await planOf(chartOf(podRunning(scene.reference()), 'chart', { kubeVersion: gitVersion }));

  expect(imagesFor(asking)).toEqual([expect.stringContaining(`:1-${gitVersion}-true-false`)]);
  expect([asking.warnings, strict.problems]).toEqual([[], []]);
});
