import { expect, test } from 'vitest';
import { explainDeploy } from '../../src/downloads/explain.ts';
import { containerStarts } from '../../src/downloads/starts.ts';

const IMAGE = 'r.test/app:1';
const [HOUR, NOW] = [3600e3, 100 * 3600e3];
const pulled = (pod, seconds, more) => {
  const about = { namespace: 'shop', pod, podUid: pod, container: 'main', node: 'n1', image: IMAGE };
  return { kind: 'pulled', ...about, at: NOW - 1000, seconds, bytes: 100e6, ...more };
};
const podOf = (uid, container) => ({ uid, node: 'n1', isOurs: false, containers: [{ image: IMAGE, ...container }] });

test.for([
  ['a quick pull of what we pulled', 0.4, { at: 1, digest: 'a' }, 'found'],
  ['a quick pull of another digest than we pulled', 0.4, { at: 1, digest: 'b' }, 'downloaded'],
  ['a quick pull on a node whose earlier events have expired', 0.4, undefined, 'found'],
  ['a slow pull of a large image, even one that we pulled', 20, { at: 1, digest: 'a' }, 'downloaded'],
])('under Always, %s', ([, seconds, sighting, outcome]) => {
  const activity = { events: [pulled('a', seconds)], pods: [podOf('a', { alwaysPulls: true, digest: 'a' })] };

  expect(containerStarts(activity, { now: NOW, joinedAt: new Map(), pulled: () => sighting })).toMatchObject([
    { outcome },
  ]);
});

function explained(events, { pods = [], unread = [], nodes = ['n1'] } = {}) {
  const pull = {
    namespaces: ['shop'],
    groups: [{ images: [{ ref: IMAGE, digest: null, seconds: 40 }], nodes: ['n1'] }],
    nodes: [{ name: 'n1', state: 'ready' }],
    leftOut: [],
    endedAt: NOW - 60e3,
  };
  return explainDeploy(pull, { events, pods, unread }, new Map(nodes.map((name) => [name, NOW - 2 * HOUR])), NOW);
}

test('the time spared counts an image once for each node, and nothing from before the pull', () => {
  const { line } = explained([pulled('old', 0, { at: NOW - HOUR }), pulled('a', 0), pulled('b', 0)]);

  expect(line).toMatch(/2 containers started, 2 found the image on the node; .* about 40s/);
});

test('a download that has not ended is named too', () => {
  const pods = [podOf('a', { alwaysPulls: false, isBeingCreated: true })];

  expect(explained([pulled('a', 0, { kind: 'pulling', image: IMAGE })], { pods })).toEqual({
    line: 'Since the pull: 0 containers started, 1 still waiting for a download',
    downloads: [expect.stringContaining('is still being downloaded for shop/a on n1')],
  });
});

test.for([
  [{ unread: ['shop'] }, /unknown: not allowed to list events in shop/],
  [{ nodes: ['elsewhere'] }, /unknown: the kubeconfig now leads to a cluster/],
])('with %j the answer is unknown', ([how, words]) => {
  expect(explained([pulled('a', 0)], how).line).toMatch(words);
});
