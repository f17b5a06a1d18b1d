import { expect, test, vi } from 'vitest';
import { listNodes } from '../../src/cluster/nodes.ts';
import { testContext } from '../context.js';
import { apiServer, reply } from './server.js';

test.for([
  [3, false],
  [499, false],
  [500, true],
])(
  '%i nodes are all listed with their own labels, and whether the cluster counts as large is %s',
  async ([count, isLarge]) => {
    const all = Array.from({ length: count }, (_, index) => ({ name: `n${index}`, labels: { pool: `p${index % 3}` } }));
    const ctx = { ...testContext(), onLargeCluster: vi.fn() };
    const { cluster } = await apiServer(ctx, (response, { searchParams }) => {
      const from = Number(searchParams.get('continue'));
      const to = from + Number(searchParams.get('limit'));
      const metadata = to < count ? { continue: String(to), remainingItemCount: count - to } : {};
      reply(response, 200, { metadata, items: all.slice(from, to).map((metadata) => ({ metadata })) });
    });

    expect(await listNodes(ctx, cluster)).toMatchObject(all);
    expect(ctx.onLargeCluster.mock.calls.length > 0).toBe(isLarge);
  },
);
