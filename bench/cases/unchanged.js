import { helm, valuesFor } from '../lib/hub.js';
import { newImages, pull, settle, useNodes } from '../lib/nodes.js';
import { timed } from '../lib/process.js';
import { runCli } from '../lib/product.js';
import { audited } from '../lib/requests.js';
import { medians } from '../lib/sample.js';
import { time } from '../lib/table.js';

const NODE_STARTS = 4;

/** Pulls once, and then times runs that must be skipped. `more` times something else in each turn. */
async function skipping(runs, images, options, more = () => {}) {
  await useNodes([1, 2, 3]);
  await pull(options, { images });
  await settle();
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
  ours: `${requests}, of which ${writes} write`,
  target: '1, no write',
  met: requests === 1 && writes === 0,
});

export const unchangedImages = {
  name: 'unchanged-images',
  about: 'nothing changed, images source',
  runs: 9,
  async measure({ runs }) {
    const images = await newImages(5);
    const found = await skipping(runs, images, { images });
    const [title, ratio] = ['Nothing changed, `images`', found.ours / found.node];
    return [
      {
        title,
        ours: time(found.ours),
        other: `empty Node start: ${time(found.node)}`,
        ratio,
        target: `at most ${NODE_STARTS}`,
        met: ratio <= NODE_STARTS,
      },
      requestsRow(title, found),
    ];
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
    const found = await skipping(runs, images, hub, async () => ({
      template: (await helm('template', hub.release, chart, '--values', hub.values)).seconds,
    }));
    const [title, ratio] = [
      'Nothing changed, JupyterHub chart',
      found.ours / (NODE_STARTS * found.node + found.template),
    ];
    return [
      {
        title,
        ours: time(found.ours),
        other: `${NODE_STARTS} Node starts of ${time(found.node)}, plus \`helm template\`: ${time(found.template)}`,
        ratio,
        target: 'at most 1',
        met: ratio <= 1,
      },
      requestsRow(title, found),
    ];
  },
};
