import { sideBySide } from '../lib/builds.js';
import { newImages, pull, useNodes } from '../lib/nodes.js';
import { medians } from '../lib/sample.js';
import { slowRegistry } from '../lib/slow-registry.js';
import { time } from '../lib/table.js';

async function eightImages(runs, kubelet) {
  const registry = await slowRegistry(2e6);
  const timed = async (options) =>
    (await pull({ images: await newImages(8, { mb: 5, registry: registry.address }), ...options })).seconds;
  const once = async () => ({ spread: await timed({}), one: await timed({ 'pods-per-node': '1' }) });
  return sideBySide(await medians(runs, once).finally(registry.close), ({ spread, one }) => [
    {
      title: `8 images, each connection limited, ${kubelet}`,
      figure: spread,
      ours: time(spread),
      other: `one pod a node: ${time(one)}`,
      ratio: spread / one,
    },
  ]);
}

export const parallelPulls = {
  name: 'parallel-pulls',
  about: '8 images from a registry that limits each connection, on a kubelet that pulls in parallel',
  runs: 1,
  async measure({ runs }) {
    await useNodes([4], '--parallel-pulls');
    return eightImages(runs, 'parallel kubelet');
  },
};

export const serialPulls = {
  name: 'serial-pulls',
  about: 'the same on a kubelet that pulls one image at a time',
  runs: 1,
  async measure({ runs }) {
    await useNodes([1]);
    return eightImages(runs, 'serial kubelet');
  },
};
