import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import {
  cluster,
  createHub,
  expectFailed,
  expectNothingLeft,
  expectPulled,
  expectSkipped,
  lab,
  slowTest,
  test,
  tokenFor,
} from '../harness/index.js';

const OPTIONAL = ['nodes', 'events', 'jobs', 'priorityclasses'];
const lacking = (resource) => expect.stringMatching(new RegExp(`not allowed to \\w+ ${resource}`));
const isOptional = ({ resources }) => resources.every((name) => OPTIONAL.includes(name));

/** A first install with a private image and a PriorityClass, which needs the most rights. */
function demandingHub(scene) {
  const values = {
    imagePullSecret: { create: true, ...lab.privateRegistry },
    scheduling: { podPriority: { enabled: true } },
  };
  return createHub(scene, { registry: lab.privateRegistry.registry, values });
}

async function printed(scene, work) {
  const run = await scene.cli({ ...work.options, mode: 'rbac' });
  expect(run.code).toBe(0);
  return loadAll(run.stdout).filter(Boolean);
}

const rulesOf = (manifests) => manifests.flatMap(({ rules }) => rules ?? []);

/** Creates the objects, less the `removed` rules, and gives the options of a run as their ServiceAccount. */
async function grant(scene, work, manifests, removed = []) {
  for (const manifest of manifests) {
    const resource = `${manifest.kind.toLowerCase()}s`;
    const place = manifest.kind.startsWith('Cluster') ? cluster : scene.objects;
    await place.create(resource, { ...manifest, rules: manifest.rules?.filter((rule) => !removed.includes(rule)) });
    if (place === cluster) scene.defer(() => cluster.delete(resource, manifest.metadata.name));
  }
  const token = await tokenFor(scene.namespace, 'kube-prepull');
  return { ...work.options, kubeconfig: scene.kubeconfig({ user: { token } }) };
}

test.for([
  ['a list of images', (scene) => scene.work()],
  ['a hub', demandingHub],
])('what rbac prints for %s is enough to pull, skip and pull again', async ([, makeWork], { scene }) => {
  const work = await makeWork(scene);
  const options = await grant(scene, work, await printed(scene, work));

  const run = await scene.cli(options);

  await expectPulled(scene, run, work);
  expect(run.report.warnings.filter((warning) => /not allowed/i.test(warning))).toEqual([]);
  expectSkipped(await scene.cli(options));
  await expectPulled(scene, await scene.cli({ ...options, gate: 'off' }), work);
});

slowTest('each rule is needed: without it a run fails, or works and says what it lost', async ({ newScene }) => {
  // The rules are the same in every scene, but for the names in them.
  for (let index = 0, count = 1; index < count; index++) {
    const scene = await newScene();
    const hub = await demandingHub(scene);
    const manifests = await printed(scene, hub);
    // Pull secrets are read only to ask a registry, which the tests of the disk check do.
    const rules = rulesOf(manifests).filter(({ verbs, resources }) => `${verbs} ${resources}` !== 'get secrets');
    const rule = rules[index];
    count = rules.length;
    const resource = new RegExp(rule.resources.join('|'), 'i');

    const run = await scene.cli(await grant(scene, hub, manifests, [rule]));

    if (['list resourcequotas', 'list priorityclasses'].includes(`${rule.verbs} ${rule.resources}`)) {
      await expectPulled(scene, run, hub);
      expect(run.output).toEqual(lacking(rule.resources[0]));
    } else if (isOptional(rule)) {
      await expectPulled(scene, run, hub);
      expect(run.report.warnings, JSON.stringify(rule)).toContainEqual(lacking(rule.resources[0]));
    } else {
      expect(run.report.result, `without ${JSON.stringify(rule)}`).toBe('failed');
      const { message } = await expectFailed(scene, run, hub, 'forbidden');
      for (const words of [resource, new RegExp(rule.verbs.join('|')), scene.namespace]) expect(message).toMatch(words);
    }
  }
});

test('without nodes, events and Jobs together it still pulls, and still finds a missing tag', async ({ scene }) => {
  const work = await scene.work();
  const manifests = await printed(scene, work);
  const options = await grant(scene, work, manifests, rulesOf(manifests).filter(isOptional));

  await expectFailed(scene, await scene.cli({ ...options, images: scene.reference() }), work, 'image-not-found');
  const run = await scene.cli(options);

  await expectPulled(scene, run, work);
  for (const name of ['nodes', 'events', 'jobs']) expect(run.report.warnings).toContainEqual(lacking(name));
});

test('an account with no rights is told the verb, the resource and the namespace', async ({ scene }) => {
  const work = await scene.work();
  const token = await tokenFor(scene.namespace, 'default');

  const run = await scene.cli({ ...work.options, kubeconfig: scene.kubeconfig({ user: { token } }) });

  const { message, fix } = await expectFailed(scene, run, work, 'forbidden');
  for (const words of ['get', 'configmaps', scene.namespace]) expect(message).toContain(words);
  expect(fix).toContain('rbac');
});

test.for([
  ['plan', 'planned'],
  ['continuous', 'installed'],
  ['remove', 'removed'],
])('what rbac prints for mode %s is enough for it', async ([mode, result], { scene }) => {
  const hub = await demandingHub(scene);
  if (mode === 'remove') for (const first of ['pull', 'continuous']) await scene.cli({ ...hub.options, mode: first });
  const options = await grant(scene, hub, await printed(scene, { options: { ...hub.options, 'rbac-for': mode } }));

  const run = await scene.cli({ ...options, mode });

  expect(run.report).toMatchObject({ result, warnings: expect.not.arrayContaining([lacking('')]) });
  if (mode === 'remove') await expectNothingLeft(scene);
});
