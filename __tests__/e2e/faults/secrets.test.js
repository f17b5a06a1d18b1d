import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  createHub,
  expectFailed,
  expectPulled,
  FIXTURE_CHART,
  kubeconfig,
  lab,
  requireTeamLabel,
  test,
} from '../harness/index.js';

const CANARY = 'canary-7f3a91c2e5';
const login = lab.privateRegistry;

/** Everything that a person or a later step can see. The runner itself hides `add-mask` lines. */
function expectNoSecrets(scene, { output, outputs, summary, report }) {
  const shown = JSON.stringify([output.replace(/^::add-mask::.*$/gm, ''), outputs, summary, report]);
  for (const secret of [CANARY, login.password, scene.token]) {
    for (const form of [secret, btoa(secret), btoa(`${login.username}:${secret}`)]) expect(shown).not.toContain(form);
  }
}

const MARKUP = '\n::notice::injected\r::notice::injected ##[warning]injected \u001b[2J<img src=x>';

/** The text around `MARKUP` is shown, and none of `MARKUP` would be obeyed. */
function expectInert({ output, summary }, text) {
  expect(output).toContain(text);
  expect(output).not.toMatch(/^\s*::notice|##\[warning\]/m);
  expect(output).not.toContain('\u001b[2J');
  if (summary === undefined) return;
  expect(summary).toContain(text);
  expect(summary).not.toContain('<img');
}

function chartWith(scene, template) {
  const chart = scene.path('chart');
  cpSync(FIXTURE_CHART, chart, { recursive: true });
  writeFileSync(join(chart, 'templates/extra.yaml'), template);
  return chart;
}

async function secretiveHub(scene, password) {
  const values = {
    hub: { config: { secret: `${CANARY}-values` } },
    imagePullSecret: { create: true, ...login, password },
  };
  const hub = await createHub(scene, { registry: login.registry, values });
  const content = JSON.stringify(kubeconfig({ user: { token: scene.token } }));
  Object.assign(hub.options, { set: `hub.config.other=${CANARY}-set`, kubeconfig: content });
  return hub;
}

test('a pull shows no secret of the values, set, pull secret or kubeconfig, and records none', async ({ scene }) => {
  const hub = await secretiveHub(scene, login.password);

  const run = await scene.action(hub.options, { env: { RUNNER_DEBUG: '1' } });

  await expectPulled(scene, run, hub);
  expectNoSecrets(scene, run);
  expectNoSecrets(scene, { output: JSON.stringify(await hub.configMap()) });
});

test('a denied pull shows no secret', async ({ scene }) => {
  const hub = await secretiveHub(scene, CANARY);

  const run = await scene.action(hub.options);

  await expectFailed(scene, run, hub, 'image-denied');
  expectNoSecrets(scene, run);
});

test.for([
  ['a template that quotes a value', (scene) => ({ chart: chartWith(scene, '{{ fail .Values.hub.config.secret }}') })],
  [
    'a template that quotes a set value',
    (scene) => ({ chart: chartWith(scene, '{{ fail .Values.hub.config.other }}') }),
  ],
  ['a set that Helm cannot parse', () => ({ set: `hub.config.other=a,${CANARY}` })],
  ['broken YAML in values', (scene) => ({ values: scene.file('values.yaml', `hub:\n  secret: *${CANARY}\n`) })],
  [
    'broken YAML in a manifest',
    (scene) => ({ manifests: scene.file('secret.yaml', `kind: Secret\ndata: {key: "${CANARY}\n`) }),
  ],
  ['broken YAML in a kubeconfig', () => ({ kubeconfig: `apiVersion: v1\nusers:\n- user: {token: "${CANARY}\n` })],
])('the error for %s shows no secret', async ([, breakIt], { scene }) => {
  const hub = await secretiveHub(scene, CANARY);
  const options = { ...hub.options, ...breakIt(scene) };

  for (const run of [await scene.action(options), await scene.cli(options)]) {
    await expectFailed(scene, run, hub, 'bad-input');
    expectNoSecrets(scene, run);
  }
});

test("an image's name cannot become a workflow command, HTML or a terminal escape", async ({ scene }) => {
  const containers = [{ name: 'app', image: `registry.test/app${MARKUP}` }];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'app' }, spec: { containers } };

  const run = await scene.action({ manifests: scene.file('pod.json', pod) });

  await expectFailed(scene, run, {}, 'bad-input');
  expectInert(run, 'registry.test/app');
});

test("a server's message cannot become a workflow command, HTML or a terminal escape", async ({ scene }) => {
  await requireTeamLabel(scene, `no team${MARKUP}`);
  const work = await scene.work();

  const [action, cli] = [await scene.action(work.options), await scene.cli(work.options)];

  for (const run of [action, cli]) {
    await expectFailed(scene, run, work, 'pods-rejected');
    expectInert(run, 'no team');
  }
});

test('no input reaches a shell', async ({ scene }) => {
  const hub = await createHub(scene);
  const witness = scene.path('witness');
  const words = `$(touch ${witness})`;

  const run = await scene.action({
    ...hub.options,
    mode: 'plan',
    set: `hub.config.a=${words}`,
    'helm-args': `--set "hub.config.b=${words}"`,
  });

  expect(run.outputs.result).toBe('planned');
  expect(existsSync(witness)).toBe(false);
});
