import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import {
  CHART_KEY,
  createHub,
  expectNothingLeft,
  expectStored,
  NODES,
  nameAndTag,
  runWorkflow,
  test,
} from './harness/index.js';

test('a workflow pulls, installs, skips and pulls a change under act, and a later step reads the outputs', async ({
  scene,
}) => {
  const hub = await createHub(scene, { nodes: NODES });
  const changed = await scene.image();
  const [hooks, outputs] = [scene.path('hooks.yaml'), scene.path('outputs.json')];
  const prepull = (id, more) => ({ id, name: id, uses: './', with: { ...scene.defaults, ...hub.options, ...more } });

  const run = await runWorkflow(scene, [
    prepull('first'),
    {
      env: { KUBECONFIG: scene.defaults.kubeconfig, HELM_NAMESPACE: scene.namespace },
      run: `helm install ${hub.release} "${hub.options.chart}" -f "${hub.valuesFile}" && helm get hooks ${hub.release} >"${hooks}"`,
    },
    prepull('again'),
    prepull('changed', { set: `singleuser.image.name=${nameAndTag(changed).name}` }),
    { env: { STEPS: '${{ toJSON(steps) }}' }, run: `printenv STEPS >"${outputs}"` },
  ]);

  expect(run.code).toBe(0);
  const steps = JSON.parse(readFileSync(outputs, 'utf8'));
  const { checksum } = steps.first.outputs;
  expect(steps).toMatchObject({
    first: {
      outputs: {
        result: 'pulled',
        changed: 'true',
        'nodes-ready': '3',
        checksum: expect.stringMatching(/^[0-9a-f]{64}$/),
      },
    },
    again: { outputs: { result: 'skipped', changed: 'false', checksum } },
    changed: { outputs: { result: 'pulled', changed: 'true', 'previous-checksum': checksum } },
  });
  expect(readFileSync(hooks, 'utf8')).not.toContain('DaemonSet');
  expect((await hub.configMap()).data[CHART_KEY]).toBe(steps.changed.outputs['chart-checksum']);
  for (const id of ['first', 'again', 'changed']) expect(run.output).toContain(`Success - Post ${id}`);
  await expectStored({ images: [...hub.images, changed], nodes: NODES });
  await expectNothingLeft(scene);
});

test("a missing secret is refused, where no kubeconfig at all means the runner's own", async ({ scene }) => {
  const step = (name, more) => ({
    name,
    uses: './',
    env: { KUBECONFIG: scene.defaults.kubeconfig },
    with: { mode: 'plan', images: scene.reference(), namespace: scene.namespace, 'resolve-digests': false, ...more },
  });

  const run = await runWorkflow(scene, [step('own'), step('typo', { kubeconfig: '${{ secrets.TYPO }}' })]);

  expect(run.output).toMatch(/Success - Main own.*kubeconfig is given, but empty.*Failure - Main typo/s);
  expect(run.output.match(/Using the context .*/g)).toEqual([`Using the context lab, namespace ${scene.namespace}`]);
});
