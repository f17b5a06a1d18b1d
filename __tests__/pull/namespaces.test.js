import { describe, expect, test } from 'vitest';
import { isLabelValue } from '../../src/plan/placement.ts';
import { guestId } from '../../src/puller/names.ts';
import { deleteHubRecords } from '../../src/record/delete.ts';
import { locateRecord } from '../../src/record/location.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

test("a guest's id is a valid label that tells homes apart, however long the names", () => {
  const ids = ['a', 'b'].flatMap((home) => [guestId('app', home), guestId('x'.repeat(63), home.repeat(63))]);

  expect(ids.filter(isLabelValue)).toEqual(ids);
  expect(new Set(ids).size).toBe(4);
});

describe('several hubs', () => {
  const hub = (namespace) => ({
    namespace,
    configMap: 'hub',
    checksum: namespace,
    isEnabled: true,
    release: { name: namespace },
  });
  const found = { hooks: [hub('home'), hub('staging')], releaseConfigMaps: [] };
  const options = { id: 'app', namespace: 'home', configMap: undefined };

  test('each get their own key', () => {
    expect(locateRecord(options, found, false, 'guest')).toMatchObject({
      location: { id: 'app', namespace: 'home', chartKey: 'home' },
      otherHubs: [{ id: 'guest', namespace: 'staging', chartKey: 'staging' }],
      warnings: [],
    });
  });

  test('get none from a narrowed plan', () => {
    expect(locateRecord(options, found, true, 'guest')).toMatchObject({
      location: { chartKey: undefined },
      otherHubs: [],
    });
  });

  test('name the option without it', () => {
    expect(locateRecord(options, found, false)).toMatchObject({
      otherHubs: [],
      warnings: [expect.stringContaining('workload-namespaces')],
    });
  });
});

test("a hub's namespace that is out of reach does not keep the other hubs' records from being deleted", async () => {
  const ctx = testContext();
  const record = JSON.stringify({
    format: 1,
    checksum: 'a'.repeat(64),
    complete: true,
    hubNamespaces: ['gone', 'shop'],
  });
  const { cluster } = await apiServer(ctx, (response, { pathname }) => {
    const annotations = { [`kube-prepull/${pathname.includes('/home/') ? 'app' : 'guest'}`]: record };
    reply(response, pathname.includes('/gone/') ? 403 : 200, {
      metadata: {},
      items: [{ metadata: { name: 'hub', annotations } }],
    });
  });

  expect(await deleteHubRecords(ctx, cluster, { id: 'app', namespace: 'home' }, 'guest')).toBe(1);
  expect(ctx.lines).toContainEqual(expect.stringMatching(/not allowed .* namespace gone/));
});
