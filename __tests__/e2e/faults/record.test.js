import { expect } from 'vitest';
import {
  CHART_KEY,
  cluster,
  createHub,
  expectFailed,
  expectPulled,
  expectSkipped,
  expectStored,
  test,
} from '../harness/index.js';

const annotate = (text) => ({ metadata: { annotations: { 'kube-prepull/default': text } } });

test('a record that is corrupt, edited or gone means a pull, which mends it', async ({ scene }) => {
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
