import { expect, test, vi } from 'vitest';
import { checkRoom } from '../../src/disk/check-space.ts';
import { probeNodes } from '../../src/disk/probe-nodes.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { selectNeeds } from '../../src/plan/select.ts';
import { containerName } from '../../src/puller/names.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

vi.mock('../../src/disk/probe-nodes.ts');

const GB = 1e9;
const NODE = {
  metadata: { name: 'a', labels: { 'kubernetes.io/os': 'linux' } },
  status: {
    conditions: [{ type: 'Ready', status: 'True' }],
    capacity: { 'ephemeral-storage': '1000G' },
    allocatable: { 'ephemeral-storage': '900G' },
  },
};

/** Checks 120 images of 1 GB on a node with room for 20 of them, which lists none and holds all but `lacking`. */
async function check(lacking) {
  const run = { ...testContext(), settings: { 'disk-check': true } };
  const needs = Array.from({ length: 120 }, (_, n) => ({
    image: `r.test/app:${n}`,
    placement: ANYWHERE,
    from: 'test',
  }));
  const filters = { include: [], exclude: [], requirements: [], terms: [], tolerations: [] };
  const plan = makePlan(selectNeeds(needs, filters).needs, new Map());
  const held = plan.images.slice(lacking).map(containerName);
  vi.mocked(probeNodes).mockImplementation(async (_run, _scope, _nodes, images = []) => {
    const present = images.map(containerName).filter((name) => held.includes(name));
    return new Map([['a', { measurement: { size: 1000 * GB, free: 160 * GB }, present }]]);
  });
  const layers = { load() {}, of: (ref) => [{ digest: ref, bytes: GB }] };
  const { cluster } = await apiServer(run, (response) => reply(response, 200, { metadata: {}, items: [NODE] }));
  await checkRoom(run, cluster, { plan, resolver: { layers } });
  return run.lines;
}

test('images that a node holds need no room, though they are more than one probe can ask for', async () => {
  expect(await check(1)).toEqual(['Measuring the room on 1 node']);
});

test('only the images that the node lacks count in a refusal', async () => {
  await expect(check(30)).rejects.toMatchObject({
    problems: [{ cause: 'disk-full', detail: expect.stringContaining('30.0 GB to download') }],
  });
});
