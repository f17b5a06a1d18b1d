// Opt-in. JUPYTERHUB_CHARTS lists paths of JupyterHub's real chart; JUPYTERHUB_VALUES may list values files of
// real hubs, which are planned with the last chart. Both are separated by colons.
import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { load } from 'js-yaml';
import { describe } from 'vitest';
import { createHub, test } from './harness/index.js';
import { expectPlanCoversHook, hubSuite } from './hub-suite.js';

const paths = (list = '') =>
  list
    .split(':')
    .filter(Boolean)
    .map((path) => resolve(path));
const charts = paths(process.env.JUPYTERHUB_CHARTS);

for (const chart of charts) describe(basename(chart), () => hubSuite(chart));

for (const file of paths(process.env.JUPYTERHUB_VALUES)) {
  test(`plans every image of the hook of ${basename(file)}`, async ({ scene }) => {
    const hub = await createHub(scene, { chart: charts.at(-1), values: load(readFileSync(file, 'utf8')) });
    hub.change({ prePuller: { hook: { enabled: true } } });

    await expectPlanCoversHook(scene, hub);
  });
}
