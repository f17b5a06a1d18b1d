import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  CHART_KEY,
  cluster,
  createHub,
  eventually,
  expectFailed,
  expectPulled,
  expectSkipped,
  expectStored,
  lab,
  slowTest,
  test,
} from '../harness/index.js';

const annotate = (text) => ({ metadata: { annotations: { 'kube-prepull/default': text } } });

slowTest('a record that is corrupt, edited or gone means a pull, which mends it', async ({ scene }) => {
  const work = await scene.work();
  await expectPulled(scene, await scene.cli(work.options), work);
  const record = await scene.record();
  const edits = [
    '{"format": 1, "check',
    'null',
    JSON.stringify({ ...record, checksum: '0'.repeat(64) }),
    JSON.stringify({ ...record, format: 99 }),
  ];

  for (const text of edits) {
    await scene.objects.patch('configmaps', 'kube-prepull', annotate(text));
    expect((await scene.cli(work.options)).report.result, text).toBe('pulled');
    expect(await scene.record()).toMatchObject({ format: 1, checksum: record.checksum, complete: true });
  }
  await scene.objects.delete('configmaps', 'kube-prepull');
  await expectPulled(scene, await scene.cli(work.options), work);
  expectSkipped(await scene.cli(work.options));
});

test("an edit of the chart's key means a pull, which mends it", async ({ scene }) => {
  const hub = await createHub(scene);
  await expectPulled(scene, await scene.cli(hub.options), hub);
  await hub.deploy();
  await scene.objects.patch('configmaps', 'hub', { data: { [CHART_KEY]: 'edited' } });

  await expectPulled(scene, await scene.cli(hub.options), hub);

  expect(await hub.deploy()).toEqual({ ranHook: false });
});

test('a missing namespace names create-namespace, which cures it', async ({ scene }) => {
  const namespace = `${scene.namespace}-new`;
  scene.defer(() => cluster.delete('namespaces', namespace));
  const work = await scene.work();

  const run = await scene.cli({ ...work.options, namespace });

  expect((await expectFailed(scene, run, work, 'bad-input')).fix).toContain('create-namespace');
  expect(await cluster.get('namespaces', namespace)).toBeUndefined();
  const options = { ...work.options, namespace, 'create-namespace': true };
  expect(await scene.cli(options)).toMatchObject({ code: 0, report: { result: 'pulled' } });
  await expectStored(work);
  expectSkipped(await scene.cli(options));
});

test('a record that the API server refuses is blamed on the quota, or on the annotations', async ({ scene }) => {
  const work = await scene.work();
  const annotations = { filler: 'x'.repeat(256 * 1024 - 20) };
  await scene.objects.create('configmaps', { metadata: { name: 'full', annotations } });
  await scene.objects.create('resourcequotas', { metadata: { name: 'tight' }, spec: { hard: { configmaps: '1' } } });
  await eventually(async () => expect((await scene.objects.get('resourcequotas', 'tight')).status.used).toBeDefined());

  const overQuota = await expectFailed(scene, await scene.cli(work.options), work, 'record-failed');
  const tooLong = await expectFailed(
    scene,
    await scene.cli({ ...work.options, configmap: 'full' }),
    work,
    'record-failed',
  );

  expect([overQuota.fix, tooLong.fix]).toEqual([expect.stringContaining('quota'), expect.stringContaining('256 KiB')]);
  await expectStored(work);
});

test.for([3, 4])('Helm %i installs a chart whose ConfigMap already holds the record', async (helm, { scene }) => {
  const work = await scene.work();
  const chart = scene.path('chart');
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { colour: 'red' } };
  writeFileSync(join(chart, 'templates/settings.yaml'), JSON.stringify(configMap));
  const options = { ...work.options, chart, release: 'shop', configmap: 'settings' };
  await expectPulled(scene, await scene.cli(options), { ...work, record: { configmap: 'settings', id: 'shop' } });

  const flags = ['--namespace', scene.namespace, '--kubeconfig', scene.defaults.kubeconfig];
  expect(await scene.spawn([helm === 3 ? lab.helm3 : 'helm', 'install', 'shop', chart, ...flags]).done).toMatchObject({
    code: 0,
  });

  expectSkipped(await scene.cli(options));
  await scene.cli({ mode: 'remove', release: 'shop' });
  expect((await scene.objects.get('configmaps', 'settings')).data).toEqual(configMap.data);
});
