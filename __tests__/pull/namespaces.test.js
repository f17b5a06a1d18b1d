import { describe, expect, test } from 'vitest';
import { ANYWHERE, isLabelValue } from '../../src/plan/placement.ts';
import { assignImages } from '../../src/pull/assign-images.ts';
import { mergeOutcomes } from '../../src/pull/each-namespace.ts';
import { guestId } from '../../src/puller/names.ts';
import { deleteHubRecords } from '../../src/record/delete.ts';
import { locateRecord } from '../../src/record/location.ts';
import { splitByNamespace } from '../../src/target/workload-targets.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

const listing = (ref, namespace) => ({ ref, secrets: [{ name: 'registry', namespace }], account: undefined });
const byAccount = (ref, namespace, name = 'default') => ({ ref, secrets: [], account: { name, namespace } });
const OPTIONS = { namespace: 'home', id: 'app', imagePullSecrets: ['extra'], preferred: undefined };

/** The namespace `new` does not exist, and only the accounts called `robot` have a pull secret. */
async function assign(needs, hooks = []) {
  const run = { ...testContext(), settings: {} };
  const { cluster } = await apiServer(run, (response, { pathname }) => {
    if (pathname.includes('/namespaces/new')) reply(response, 404);
    else reply(response, 200, pathname.endsWith('/robot') ? { imagePullSecrets: [{ name: 'registry' }] } : {});
  });
  const { home, guests } = splitByNamespace(needs, { secrets: [], hooks }, OPTIONS);
  const images = [...new Set(needs.map(({ ref }) => ref))].map((ref) => ({ ref, from: [] }));
  const plan = { images, groups: [{ placement: ANYWHERE, images }] };
  const parts = await assignImages(run, cluster, { ...home, guests, plan });
  return Object.fromEntries(parts.map(({ target }) => [target.namespace, target.plan.images.map(({ ref }) => ref)]));
}

test.for([
  ["a pod's own secret", [listing('a', 'shop')], { shop: ['a'] }],
  ["its account's secret", [byAccount('a', 'shop', 'robot')], { shop: ['a'] }],
  ['no secret', [byAccount('a', 'shop'), byAccount('b', 'new')], { home: ['a', 'b'] }],
  ['a secret in one of two namespaces', [byAccount('a', 'home'), listing('a', 'shop')], { shop: ['a'] }],
  ['secrets here and elsewhere', [listing('a', 'blog'), listing('a', undefined)], { home: ['a'] }],
  ['secrets in a new namespace and an old one', [listing('a', 'new'), listing('a', 'shop')], { shop: ['a'] }],
])('the namespace that pulls an image with %s', async ([, needs, expected]) => {
  expect(await assign(needs)).toEqual(expected);
});

test("a hub's images are pulled from its namespace, once that exists", async () => {
  const hooks = ['shop', 'new'].map((namespace) => ({ namespace, defaults: { from: namespace } }));

  expect(await assign([byAccount('a', 'shop'), byAccount('b', 'new')], hooks)).toEqual({ shop: ['a'], home: ['b'] });
});

test('secrets in a namespace that does not exist are refused', async () => {
  await expect(assign([listing('a', 'new')])).rejects.toThrow(/namespace new does not exist yet, and a must/);
});

test('no target is given a Secret of another namespace', () => {
  const secrets = [undefined, 'shop'].map((namespace) => ({ name: 'registry', namespace }));
  const { home, guests } = splitByNamespace(
    [listing('a', undefined), listing('a', 'shop')],
    { secrets, hooks: [] },
    OPTIONS,
  );

  expect([home, ...guests].map(({ pullSecrets }) => pullSecrets.sourcesFor(['a']))).toEqual([
    { secrets: ['extra', 'registry'], accounts: [], rendered: [secrets[0]], elsewhere: [] },
    { secrets: ['registry'], accounts: [], rendered: [secrets[1]], elsewhere: [] },
  ]);
});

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

test('a node is ready only if it was for every namespace', () => {
  const whole = { placement: ANYWHERE };
  const result = (name, state = 'ready') => ({ name, state, reason: null, seconds: 1, missing: [], unknown: [] });
  const part = (ref, ...nodes) => {
    const group = { placement: ANYWHERE, images: [{ ref }] };
    const groupNodes = new Map([[group, nodes.map(({ name }) => name)]]);
    return { origins: new Map([[group, whole]]), outcome: { problems: [], nodes, groupNodes } };
  };
  const node = (name) => ({ name, labels: { 'kubernetes.io/os': 'linux' }, taints: [], resources: [] });
  const first = part('a', result('both'), result('slow'), result('went'));
  const second = part('b', result('both'), result('slow', 'excused'), result('late'));

  const { nodes, groupNodes } = mergeOutcomes([first, second], ['both', 'slow', 'late'].map(node));

  expect(nodes).toMatchObject([
    { name: 'both', state: 'ready', seconds: 2 },
    { name: 'late', state: 'excused', unknown: ['a'] },
    { name: 'slow', state: 'excused' },
    { name: 'went', state: 'excused', exempt: 'gone' },
  ]);
  expect([...groupNodes.keys()]).toEqual([whole]);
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
  expect(ctx.lines).toEqual([expect.stringMatching(/not allowed .* namespace gone/)]);
});
