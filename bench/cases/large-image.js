import assert from 'node:assert/strict';
import { lab, runLab } from '../../scripts/lib/lab.js';
import { sideBySide } from '../lib/builds.js';
import { checkingStores, ctrPull, newImages, pull, useNodes } from '../lib/nodes.js';
import { medians } from '../lib/sample.js';
import { time } from '../lib/table.js';

const MB = 400;
const MBIT = 100;

async function bothWays() {
  const images = await newImages(1, { mb: MB, registry: lab.registry });
  const ctr = (await checkingStores({ images }, () => ctrPull(images[0]))).seconds;
  await runLab('forget', 1, images[0]);
  const ours = (await pull({ images })).seconds;
  await runLab('forget', 1, images[0]);
  assert(Math.min(ctr, ours) >= (MB * 8) / MBIT, 'a pull was faster than the link allows');
  return { ctr, ours };
}

export const largeImage = {
  name: 'large-image',
  about: `${MB} MB at ${MBIT} Mbit/s, against ctr`,
  runs: 1,
  async measure({ runs }) {
    await useNodes([1]);
    await runLab('shape', 1, `${MBIT}mbit`);
    const found = await medians(runs, bothWays).finally(() => runLab('shape', 1, 'off'));
    return sideBySide(found, ({ ctr, ours }) => [
      {
        title: `${MB} MB at ${MBIT} Mbit/s`,
        figure: ours,
        ours: time(ours),
        other: `\`ctr images pull\`: ${time(ctr)}`,
        ratio: ours / ctr,
      },
    ]);
  },
};
