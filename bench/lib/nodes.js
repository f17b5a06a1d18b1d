// The lab's real nodes, their image stores, and a pull that is checked against them.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pushImage } from '../../scripts/lib/images.js';
import { lab, runLab } from '../../scripts/lib/lab.js';
import { apiClient } from './api.js';
import { timed } from './process.js';
import { HELPER, NAMESPACE, runCli } from './product.js';
import { range } from './sample.js';

export const PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;

const joined = new Set();
let pushed = 0;

export const pushHelper = () => pushImage(HELPER);

export async function until(what, isSo, seconds = 120) {
  for (const giveUp = Date.now() + seconds * 1000; !(await isSo()); await sleep(250)) {
    assert(Date.now() < giveUp, `gave up waiting until ${what}`);
  }
}

/** Waits until every node's status lists these images, and `atLeast` so many in all. */
export function untilListed(images, { atLeast = 0 } = {}) {
  const api = apiClient();
  const listsThem = ({ status: { images: listed = [] } }) =>
    listed.length >= atLeast && images.every((image) => listed.some(({ names }) => names?.includes(image)));
  return until("the nodes' status has caught up", async () =>
    (await api.send('GET', '/api/v1/nodes')).items.every(listsThem),
  );
}

/** Leaves the cluster with just these nodes. A new one gets the options of `lab add-node`, and the helper image. */
export async function useNodes(numbers, ...options) {
  const fresh = numbers.filter((number) => !joined.has(number));
  const spare = [...joined].filter((number) => !numbers.includes(number));
  await Promise.all(spare.map((number) => runLab('remove-node', number).then(() => joined.delete(number))));
  await Promise.all(fresh.map((number) => runLab('add-node', number, ...options).then(() => joined.add(number))));
  if (fresh.length === 0) return;
  await runCli({ images: HELPER, gate: 'off' }, { result: 'pulled', images: [HELPER], nodes: joined.size });
}

/** Pushes images that no node has seen, with the options of `pushImage`. */
export async function newImages(count, { registry = 'registry.test', shell = false, ...options } = {}) {
  const images = range(count).map(() => `${registry}/bench/image-${++pushed}:1`);
  await Promise.all(images.map((image) => pushImage(image, { shell, ...options })));
  return images;
}

/** The images that are unpacked. They need not be "complete": a layer that is unpacked already is not fetched again. */
async function storeOf(number) {
  const table = await runLab('ctr', number, 'images', 'check');
  return [...table.matchAll(/^(\S+) .* true *$/gm)].map(([, image]) => image);
}

/** Waits for the pods of earlier runs to end, so that no run pays for another's. */
export async function settle() {
  const api = apiClient();
  const path = `${PODS}?${new URLSearchParams({ fieldSelector: 'spec.nodeName!=', limit: 1 })}`;
  await until('earlier pods have ended', async () => (await api.send('GET', path)).items.length === 0);
  await sleep(1000);
}

/** Runs `act` on a quiet cluster. No node may hold any of `fresh` before it, and each must hold all `images` after. */
export async function checkingStores({ images, fresh = images }, act) {
  await settle();
  for (const number of joined) {
    const store = await storeOf(number);
    assert(!fresh.some((image) => store.includes(image)), `node-${number} holds a new image already`);
  }
  const result = await act();
  for (const number of joined) {
    const store = await storeOf(number);
    for (const image of images) assert(store.includes(image), `node-${number} does not hold ${image}`);
  }
  return result;
}

/** A run of the CLI that must pull `images` onto every node. */
export function pull(options, { images = options.images, fresh } = {}) {
  return checkingStores({ images, fresh }, () => runCli(options, { result: 'pulled', images, nodes: joined.size }));
}

/** ctr downloads in its own process, which must therefore be on node-1's side of the link. */
export function ctrPull(image) {
  const inNode = ['nsenter', `--net=/run/netns/lab${lab.id}-node-1`];
  return timed([...inNode, lab.script, 'ctr', 1, 'images', 'pull', '--plain-http', image]);
}
