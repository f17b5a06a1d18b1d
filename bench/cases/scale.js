import assert from 'node:assert/strict';
import { settle, useNodes } from '../lib/nodes.js';
import { runAction } from '../lib/product.js';
import { audited, tally } from '../lib/requests.js';
import { medians, range } from '../lib/sample.js';
import { simulateKubelets } from '../scale/kubelets.js';
import { replayServer } from '../scale/replay.js';
import { scaleRows } from '../scale/rows.js';

let made = 0;

/** No registry is asked for them, so they need not exist. */
const newNames = () => range(20).map(() => `registry.test/bench/scale-${++made}:1`);
const holdsAll = (shown, images) => images.every((image) => shown.includes(image));

async function replayed(nodes) {
  const [server, images] = [await replayServer(nodes), newNames()];
  const expected = { result: 'pulled', images, nodes };
  const usage = await runAction({ images, kubeconfig: server.kubeconfig }, expected).finally(server.close);
  assert(holdsAll(server.shown(), images), 'the run ended before every node had shown its images');
  return { nodes, ...usage, ...tally(server.requests) };
}

async function simulated(kubelets, nodes) {
  await settle();
  const images = newNames();
  // A record of its own makes each run a first one.
  const options = { images, configmap: `scale-${made}`, timeout: '10m' };
  const { requests, ...usage } = await audited(async () => {
    const usage = await runAction(options, { result: 'pulled', images, nodes });
    const holders = [...kubelets.shown.values()].filter((shown) => holdsAll(shown, images));
    assert.equal(holders.length, nodes, 'the run ended before every node had shown its images');
    return usage;
  });
  return { nodes, ...usage, ...requests };
}

export const scaleReplayed = {
  name: 'scale-replayed',
  about: '1,000 and 5,000 nodes, from a replayed watch stream',
  needsLab: false,
  runs: 1,
  async measure({ runs }) {
    return scaleRows('replayed', await medians(runs, () => replayed(1000)), await medians(runs, () => replayed(5000)));
  },
};

async function coldStatus(nodes) {
  const [server, images] = [await replayServer(nodes), range(1000).map((n) => `registry.test/bench/cold-${n}:1`)];
  const options = { mode: 'status', images, kubeconfig: server.kubeconfig };
  const usage = await runAction(options, { result: 'cold', images }).finally(server.close);
  return { nodes, ...usage, ...tally(server.requests) };
}

export const scaleStatus = {
  name: 'scale-status',
  about: 'mode status for 1,000 images, on 1,000 and 5,000 replayed nodes that hold none',
  needsLab: false,
  runs: 1,
  async measure({ runs }) {
    const withNodes = (nodes) => medians(runs, () => coldStatus(nodes));
    return scaleRows('status of 1,000 images', await withNodes(1000), await withNodes(5000));
  },
};

export const scaleSimulated = {
  name: 'scale-simulated',
  about: '100 and 1,000 simulated nodes on the real API server',
  runs: 1,
  async measure({ runs, simulated: most }) {
    await useNodes([]);
    const kubelets = await simulateKubelets();
    const withNodes = async (nodes) => {
      await kubelets.growTo(nodes);
      return medians(runs, () => simulated(kubelets, nodes));
    };
    try {
      return scaleRows('simulated', await withNodes(Math.ceil(most / 10)), await withNodes(most));
    } finally {
      kubelets.stop();
    }
  },
};
