import { describe, expect } from 'vitest';
import {
  CHART_KEY,
  createHub,
  expectPulled,
  expectSkipped,
  FIXTURE_CHART,
  imagesOn,
  NODES,
  test,
} from './harness/index.js';
import { hubSuite } from './hub-suite.js';

describe('the fixture chart', () => {
  hubSuite(FIXTURE_CHART);

  test('with its pullers off, pulls what users need, only where they can run', async ({ scene }) => {
    const hub = await createHub(scene, { values: { prePuller: { hook: { enabled: false } } } });

    await expectPulled(scene, await scene.cli(hub.options), hub);

    expect(await imagesOn(NODES.find((node) => node !== scene.node))).not.toContain(hub.images[0]);
    expect(await imagesOn(scene.node)).not.toContain('registry.test/fixture/hub:1');
  });

  test("the chart's key alone satisfies gate: chart, and not the default gate", async ({ scene }) => {
    const hub = await createHub(scene, { values: { prePuller: { hook: { enabled: false } } } });
    await hub.deploy();

    expectSkipped(await scene.cli({ ...hub.options, gate: 'chart' }));
    await expectPulled(scene, await scene.cli(hub.options), hub);
  });

  test("a narrowed plan leaves the chart's own hook to run", async ({ scene }) => {
    const hub = await createHub(scene);
    const [image, tools] = hub.images;

    await expectPulled(scene, await scene.cli({ ...hub.options, exclude: tools }), { ...hub, images: [image] });

    expect((await hub.configMap()).data[CHART_KEY]).toBeUndefined();
    expect(await hub.deploy()).toEqual({ ranHook: true });
  });
});
