import assert from 'node:assert/strict';
import { lab, runLab } from '../../scripts/lib/lab.js';
import { barePull } from '../lib/bare.js';
import { sideBySide } from '../lib/builds.js';
import { createNamespace, deleteDeployment, deployment, rollOut, untilPods } from '../lib/deploy.js';
import { checkingStores, ctrPull, newImages, pull, settle, useNodes } from '../lib/nodes.js';
import { HELPER, runCli } from '../lib/product.js';
import { medians } from '../lib/sample.js';
import { scratch } from '../lib/scratch.js';
import { timeRow } from '../lib/table.js';

const MB = 60;
const MBIT = 40;
const NODES = [1, 2, 3];
const NAMESPACE = 'rollout';
/** So that the sizes are known, and the disks checked against them. */
const ASKS_REGISTRY = { 'insecure-registries': lab.registry };

const shape = (rate) => Promise.all(NODES.map((node) => runLab('shape', node, rate)));

async function newImage(mb) {
  const [image] = await newImages(1, { mb, registry: lab.registry, shell: true, pause: true });
  return image;
}

/** The same update three times: on cold nodes, straight after the step, and on nodes that had the image already. */
async function threeWays(strategy) {
  const versionWith = (image) => deployment({ namespace: NAMESPACE, image, replicas: NODES.length, strategy });
  const update = async (prepare, downloads) => {
    const image = await newImage(MB);
    await untilPods(NAMESPACE, NODES.length);
    await settle();
    const step = await prepare(image);
    const rollout = await rollOut(versionWith(image));
    assert.equal(rollout.downloads, downloads, "the deploy's downloads");
    return { ...rollout, step };
  };
  const step = async (image) => {
    const manifests = scratch('web.json', JSON.stringify(versionWith(image)));
    return (await runCli({ manifests, ...ASKS_REGISTRY }, { result: 'pulled', images: [image], nodes: NODES.length }))
      .seconds;
  };
  const longBefore = (image) => pull({ images: [image] }).then(settle);

  const first = versionWith(await newImage(0));
  await rollOut(first);
  const ways = {
    cold: await update(() => {}, NODES.length),
    ours: await update(step, 0),
    warm: await update(longBefore, 0),
  };
  await deleteDeployment(first);
  return ways;
}

/** A node can be checked before it downloads only by an init container. This one does nothing. */
async function bareDaemonSet({ isChecked }) {
  const images = [await newImage(MB)];
  const spec = isChecked ? { initContainers: [{ name: 'check', image: HELPER, command: ['/bin/sh', '-c', ':'] }] } : {};
  return checkingStores({ images }, () => barePull([{ namespace: NAMESPACE, images, spec }], NODES.length));
}

async function onSlowLinks(runs, once) {
  await useNodes(NODES);
  await createNamespace(NAMESPACE);
  await shape(`${MBIT}mbit`);
  return medians(runs, once).finally(() => shape('off'));
}

export const rollout = {
  name: 'rollout',
  about: `a rolling update over 3 nodes, ${MB} MB at ${MBIT} Mbit/s, with and without the step`,
  runs: 3,
  async measure({ runs }) {
    const found = await onSlowLinks(runs, async () => {
      const { cold, ours, warm } = await threeWays('RollingUpdate');
      const bare = (await ctrPull(await newImage(MB))).seconds;
      const [unchecked, checked] = [
        await bareDaemonSet({ isChecked: false }),
        await bareDaemonSet({ isChecked: true }),
      ];
      return { cold: cold.all, ours: ours.all, warm: warm.all, step: ours.step, bare, unchecked, checked };
    });
    return sideBySide(found, ({ cold, ours, warm, step, bare, unchecked, checked }) => [
      timeRow(`Rolling update, 3 nodes, ${MB} MB at ${MBIT} Mbit/s`, ours, 'without the step', cold),
      timeRow('The same', ours, 'image there already', warm),
      timeRow('The step before it', step, '`ctr images pull` on one node', bare),
      timeRow('The same', step, 'a bare DaemonSet', unchecked),
      timeRow('The same', step, 'a bare DaemonSet with an empty init container', checked),
    ]);
  },
};

export const recreate = {
  name: 'recreate',
  about: 'the downtime of a Recreate deploy, with and without the step',
  runs: 3,
  async measure({ runs }) {
    const found = await onSlowLinks(runs, async () => {
      const { cold, ours, warm } = await threeWays('Recreate');
      return { cold: cold.first, ours: ours.first, warm: warm.first };
    });
    return sideBySide(found, ({ cold, ours, warm }) => [
      timeRow('Downtime of a `Recreate` deploy', ours, 'without the step', cold),
      timeRow('The same', ours, 'image there already', warm),
    ]);
  },
};
