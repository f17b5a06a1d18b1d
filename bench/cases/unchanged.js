import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lab } from '../../scripts/lib/lab.js';
import { sideBySide, takeTurns } from '../lib/builds.js';
import { helm, valuesFor } from '../lib/hub.js';
import { newImages, pull, settle, useNodes } from '../lib/nodes.js';
import { timed } from '../lib/process.js';
import { runCli } from '../lib/product.js';
import { audited } from '../lib/requests.js';
import { medians } from '../lib/sample.js';
import { time } from '../lib/table.js';

const ONE_REQUEST = fileURLToPath(new URL('../lib/one-request.cjs', import.meta.url));

/** Pulls once, and then times runs that must be skipped. `more` times something else in each turn. */
async function skipping(runs, images, options, more = () => {}) {
  await useNodes([1, 2, 3]);
  await pull(options, { images });
  await settle();
  // Not timed, so that neither build pays for a cold cache.
  await takeTurns(() => runCli(options, { result: 'skipped', images }));
  return medians(runs, async () => {
    const node = (await timed([process.execPath, '--eval', ''])).seconds;
    const others = await more();
    const { seconds, requests } = await audited(() => runCli(options, { result: 'skipped', images }));
    const total = Object.values(requests).reduce((sum, count) => sum + count);
    return { ours: seconds, node, ...others, requests: total, writes: requests.writes };
  });
}

const requestsRow = (title, { requests, writes }) => ({
  title: `${title}: requests`,
  figure: requests,
  ours: `${requests}, of which ${writes} write`,
});

export const unchangedImages = {
  name: 'unchanged-images',
  about: 'nothing changed, images source',
  runs: 9,
  async measure({ runs }) {
    const images = await newImages(5);
    const title = 'Nothing changed, `images`';
    const figures = await skipping(runs, images, { images }, async () => ({
      request: (await timed([process.execPath, ONE_REQUEST, lab.server, join(lab.state, 'api.crt')])).seconds,
    }));
    return sideBySide(figures, (found) => [
      {
        title,
        figure: found.ours,
        ours: time(found.ours),
        other: `empty Node start: ${time(found.node)}`,
        ratio: found.ours / found.node,
      },
      {
        title,
        figure: found.ours,
        ours: time(found.ours),
        other: `one bare HTTPS request: ${time(found.request)}`,
        ratio: found.ours / found.request,
      },
      requestsRow(title, found),
    ]);
  },
};

export const unchangedChart = {
  name: 'unchanged-chart',
  about: 'nothing changed, JupyterHub chart',
  needs: ['chart'],
  runs: 9,
  async measure({ runs, chart }) {
    const images = await newImages(5);
    // In a namespace of its own, since a namespace has room for one hub.
    const hub = { chart, release: 'unchanged', values: valuesFor(images), namespace: 'kube-public' };
    const figures = await skipping(runs, images, hub, async () => ({
      template: (await helm('template', hub.release, chart, '--values', hub.values)).seconds,
    }));
    const title = 'Nothing changed, JupyterHub chart';
    return sideBySide(figures, (found) => [
      {
        title,
        figure: found.ours,
        ours: time(found.ours),
        other: `\`helm template\`: ${time(found.template)}`,
        ratio: found.ours / found.template,
      },
      requestsRow(title, found),
    ]);
  },
};
