import { expect, test } from 'vitest';
import { pullAsWorkloads } from '../../src/identity/assign.ts';
import { chooseIdentities } from '../../src/identity/choose.ts';
import { Credentials } from '../../src/identity/credentials.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { findSites } from '../../src/target/sites.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

function need(ref, namespace, { secret, account = 'default' } = {}) {
  return {
    ref,
    reference: {},
    from: `${namespace}/${ref}`,
    placement: ANYWHERE,
    secrets: secret ? [{ name: secret, namespace }] : [],
    account: secret ? undefined : { name: account, namespace },
    pod: { namespace, spec: { serviceAccountName: account } },
  };
}

const ACCOUNTS = {
  robot: { imagePullSecrets: [{ name: 'registry' }] },
  cloud: { metadata: { annotations: { 'eks.amazonaws.com/ecr-role-arn': 'reader' } } },
  deployed: { metadata: { annotations: { 'meta.helm.sh/release-name': 'shop' } } },
};

/** The namespace `new` does not exist, and the account may do nothing in `locked`. */
async function setUp(needs, { elsewhere, named = [], rendered = [], hooks = [], admitted } = {}) {
  const warnings = [];
  const context = testContext();
  const log = { ...context.log, info() {}, warn: (line) => warnings.push(line) };
  const run = { ...context, log };
  const { cluster } = await apiServer(run, (response, { pathname }) => {
    const name = pathname.split('/').at(-1);
    if (pathname.includes('/namespaces/new')) reply(response, 404, { message: 'namespaces "new" not found' });
    else if (pathname.includes('/namespaces/locked')) reply(response, 403);
    else if (name === 'pods' && admitted) reply(response, 201, admitted);
    else if (name === 'daemonsets') reply(response, 422);
    else reply(response, name === 'absent' ? 404 : 200, ACCOUNTS[name] ?? {});
  });
  const { home, guests } = findSites(needs, hooks, { namespace: 'home', id: 'app', elsewhere });
  const credentials = new Credentials({ home: 'home', named, rendered, readsElsewhere: elsewhere !== false });
  return {
    run,
    cluster,
    warnings,
    target: { ...home, guests, needs, credentials, isRequired: elsewhere, plan: makePlan(needs, new Map()) },
  };
}

const shown = ({ namespace, account, secrets }) => [namespace, account ?? 'default', ...secrets].join(' ');

async function choose(needs, options) {
  const { run, cluster, target, warnings } = await setUp(needs, options);
  const choices = await chooseIdentities(run, cluster, target);
  return { choices, warnings, identities: choices.flatMap(({ identities }) => identities.map(shown)) };
}

test.for([
  ["a pod's own secret", need('a', 'shop', { secret: 'login' }), 'shop default login'],
  ["its account's secret", need('a', 'shop', { account: 'robot' }), 'shop robot registry'],
  ['an account with a cloud identity', need('a', 'shop', { account: 'cloud' }), 'shop cloud'],
  ['an account that only a deploy tool has marked', need('a', 'shop', { account: 'deployed' }), 'home default'],
  ["an account in the run's namespace", need('a', 'home', { account: 'web' }), 'home web'],
  ['an account that does not exist yet', need('a', 'home', { account: 'absent' }), 'home default'],
  ['no credentials', need('a', 'shop'), 'home default'],
])('an image with %s', async ([, one, expected]) => {
  expect(await choose([one])).toMatchObject({ identities: [expected], warnings: [] });
});

test("an image that admission would rewrite in the run's namespace is pulled from its pod's", async () => {
  const admitted = { spec: { containers: [{ name: 'image-0', image: 'mirror.test/a:1' }] } };

  const { identities } = await choose([need('r.test/a:1', 'shop'), need('r.test/b:1', 'shop')], { admitted });

  expect(identities).toEqual(['shop default', 'home default']);
});

test.for(['new', 'locked'])('a secret in the namespace %s is named, and the pull stays at home', async (namespace) => {
  expect(await choose([need('a', namespace, { secret: 'login' })])).toMatchObject({
    identities: ['home default'],
    warnings: [expect.stringContaining(`${namespace}/login`)],
  });
});

test('with workload-namespaces, secrets in a namespace that does not exist are refused', async () => {
  await expect(choose([need('a', 'new', { secret: 'login' })], { elsewhere: true })).rejects.toThrow(
    /namespace new does not exist yet, and a must/,
  );
});

test("with workload-namespaces, a hub's images are pulled from its namespace, once that exists", async () => {
  const hooks = ['shop', 'new'].map((namespace) => ({ namespace, defaults: { from: namespace } }));

  const { identities } = await choose([need('a', 'shop'), need('b', 'new')], { elsewhere: true, hooks });

  expect(identities).toEqual(['shop default', 'home default']);
});

test('workload-namespaces false keeps every puller at home', async () => {
  const { identities } = await choose([need('a', 'shop', { secret: 'login' })], { elsewhere: false, named: ['copy'] });

  expect(identities).toEqual(['home default copy']);
});

test('no puller is given a Secret of another namespace', async () => {
  const rendered = ['home', 'shop'].map((namespace) => ({ name: 'login', namespace }));
  const needs = rendered.map(({ namespace }) => need('a', namespace, { secret: 'login' }));

  const { choices } = await choose(needs, { rendered, named: ['extra'] });

  expect(choices.map(({ identities }) => identities)).toMatchObject([
    [{ namespace: 'home', secrets: ['extra', 'login'], copies: [rendered[0]] }],
    [{ namespace: 'shop', secrets: ['login'], copies: [rendered[1]] }],
  ]);
});

test('many accounts without credentials share a pod, and one with credentials keeps its own', async () => {
  const needs = ['a', 'b', 'c', 'd', 'cloud'].map((account) => need(account, 'home', { account }));

  expect(new Set((await choose(needs)).identities)).toEqual(new Set(['home default', 'home cloud']));
});

test("a denied image is tried once more, as its pod and from the run's namespace", async () => {
  const { run, cluster, target } = await setUp([need('a', 'shop', { account: 'web' }), need('b', 'shop')]);
  const attempts = [];

  await pullAsWorkloads(run, cluster, target, async (plan) => {
    attempts.push(plan.groups.map(({ identity, images }) => `${shown(identity)}: ${images.map(({ ref }) => ref)}`));
    return { problems: [{ cause: 'image-denied', image: 'a' }], groupNodes: new Map() };
  });

  expect(attempts).toEqual([['home default: a,b'], ['home default: a,b', 'shop web: a']]);
});

/** The pullers of each attempt, where `problemsOf` gives what a puller meets. */
async function attemptsOf(needs, problemsOf, options) {
  const { run, cluster, target, warnings } = await setUp(needs, options);
  const attempts = [];
  const { problems } = await pullAsWorkloads(run, cluster, target, async ({ groups }) => {
    attempts.push(groups.map(({ identity, images }) => `${shown(identity)}: ${images.map(({ ref }) => ref)}`));
    return { problems: problemsOf(attempts.at(-1)), groupNodes: new Map() };
  });
  return { attempts, problems, warnings };
}

const denial = (image) => [{ cause: 'image-denied', image }];

test('only what needs its credentials stays in its namespace, once one has rejected the puller', async () => {
  const needs = [need('a', 'full', { account: 'cloud' }), need('b', 'shop', { secret: 'login' })];
  const problemsOf = (pullers) => {
    if (pullers.includes('full cloud: a')) return [{ cause: 'pods-rejected' }];
    return pullers.includes('shop default login: b') ? [] : denial('b');
  };

  const { attempts, problems } = await attemptsOf(needs, problemsOf);

  expect([attempts.at(-1), problems]).toEqual([['home default: a,b', 'shop default login: b'], []]);
  expect((await attemptsOf(needs, problemsOf, { elsewhere: true })).attempts).toHaveLength(1);
});

test.for([
  ['an image that has no pod', 'extra', ['home default login: a,extra', 'home default: extra']],
  ['the helper', 'busybox', ['home default login: a,extra']],
])("%s is tried with the pods' pull secrets", async ([, image, expected]) => {
  const needs = [need('a', 'home', { secret: 'login' }), { ...need('extra', 'home'), pod: undefined }];

  const { attempts } = await attemptsOf(needs, () => denial(image));

  expect(attempts.slice(1)).toEqual([expected]);
});

test('a pod whose own login was out of reach is not said to be refused', async () => {
  const needs = ['locked', 'shop'].map((namespace) => need('a', namespace, { secret: 'login' }));
  const { run, cluster, target, warnings } = await setUp(needs, { named: ['other'] });

  await pullAsWorkloads(run, cluster, target, async ({ groups: [group] }) => {
    expect(group.identity.namespace).toBe('home');
    return { problems: [], groupNodes: new Map(), denied: [{ group, image: { ref: 'a' } }] };
  });

  expect(warnings).toEqual([]);
});
