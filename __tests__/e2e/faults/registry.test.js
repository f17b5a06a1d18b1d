import { expect } from 'vitest';
import { expectFailed, expectPulled, registryProxy, test } from '../harness/index.js';

test.for([
  {
    what: 'is down',
    why: /connection refused/,
    begin: (registry) => registry.stop(),
    end: (registry) => registry.start(),
  },
  {
    what: 'answers 429',
    why: /429 Too Many/,
    begin: (registry) => registry.answer(429),
    end: (registry) => registry.answer(),
  },
  {
    what: 'answers 503',
    why: /503 Service/,
    begin: (registry) => registry.answer(503),
    end: (registry) => registry.answer(),
  },
])('while the registry $what, says so and waits for it to come back', async ({ why, begin, end }, { scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  begin(registry);

  const started = scene.startCli(work.options);
  await started.says(why);
  await end(registry);

  await expectPulled(scene, await started.done, work);
});

test('a registry that never comes back is named as the cause at the deadline', async ({ scene }) => {
  const registry = await registryProxy(scene);
  const work = await scene.work({ registry: registry.address });
  registry.answer(503);

  const run = await scene.cli({ ...work.options, timeout: '20s' });

  expect(await expectFailed(scene, run, work, 'registry-unavailable', { also: ['timeout'] })).toMatchObject({
    image: work.images[0],
    nodes: work.nodes,
  });
  expect(run.seconds).toBeGreaterThan(19);
});
