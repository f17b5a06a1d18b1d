import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { makePlan } from '../../src/plan/plan.ts';
import { selectNeeds } from '../../src/plan/select.ts';
import { sourceOptionsOf } from '../../src/run/source-options.ts';
import { Expansion } from '../../src/sources/expand.ts';
import { objectsInFiles } from '../../src/sources/manifests.ts';
import { readExpansion } from '../../src/sources/read-expansion.ts';
import { RENDERERS } from '../../src/sources/renderers/table.ts';
import { Workspace } from '../../src/sources/workspace.ts';
import { admits, file, forAll, forAllAsync, plan, pod, running, settingsOf } from '../support.js';

const NO_OPTIONS = { include: [], exclude: [], requirements: [], terms: [], tolerations: [] };
const planOf = (needs, digests = new Map()) => makePlan(selectNeeds(needs, NO_OPTIONS).needs, digests);

const [key, value] = [fc.constantFrom('pool', 'zone'), fc.constantFrom('a', 'b')];
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const requirement = fc.oneof(
  fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: few(value, 1) }),
  fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
);
const effect = fc.constantFrom('NoSchedule', 'NoExecute');
const toleration = fc.oneof(
  fc.record({ key, operator: fc.constant('Equal'), value, effect }, { requiredKeys: ['key', 'operator', 'value'] }),
  fc.record({ key, operator: fc.constant('Exists'), effect }, { requiredKeys: ['operator'] }),
);
const mostly = (usual, other) => fc.oneof(fc.constant(usual), fc.constant(usual), other);
const placement = fc.record({
  nodeSelector: fc.dictionary(key, value),
  nodeSelectorTerms: mostly([], few(fc.record({ matchExpressions: few(requirement, 1) }))),
  tolerations: mostly([], few(toleration)),
  resources: mostly([], fc.constant(['x.test/gpu'])),
});
const image = fc.constantFrom('r.test/a:1', 'r.test/b:1', 'r.test/c:1');
const needs = fc.array(fc.record({ image, placement, from: fc.constant('test') }), { minLength: 1, maxLength: 8 });
const node = fc.record({
  labels: fc.dictionary(key, value),
  taints: mostly([], few(fc.record({ key, value, effect }))),
  offers: fc.constantFrom([], ['x.test/gpu']),
});

test("merging groups changes no node's images", () => {
  forAll(
    [needs, fc.array(node, { minLength: 20, maxLength: 20 })],
    (wanted, nodes) => {
      const { groups } = planOf(wanted);
      for (const one of nodes) {
        const got = groups
          .filter((group) => admits(group.placement, one))
          .flatMap(({ images }) => images.map(({ ref }) => ref));
        expect(new Set(got)).toEqual(
          new Set(wanted.filter((need) => admits(need.placement, one)).map((need) => need.image)),
        );
      }
    },
    1000,
  );
});

test('pools with the same images share a group, and an image for all nodes is in no other', async () => {
  const pools = ['a', 'b', 'c'].map((pool) => pod({ ...running('lab:1', 'agent:1'), nodeSelector: { pool } }));
  const { groups } = await plan({ manifests: file([...pools, pod(running('agent:1'))]) });

  expect(groups.map(({ images }) => images.map(({ ref }) => ref)).sort()).toEqual([
    ['docker.io/library/agent:1'],
    ['docker.io/library/lab:1'],
  ]);
});

test('the same manifests, reordered, reformatted or split across files, give the same checksum and groups', async () => {
  const options = sourceOptionsOf(settingsOf({ images: 'unused' }), 'n');
  const read = async (texts) => {
    const files = texts.map((text, index) => ({ name: `${index}.yaml`, path: `/${index}.yaml`, text }));
    const source = async () => [{ objects: objectsInFiles(files, expect.unreachable) }];
    const expansion = new Expansion(options, RENDERERS, new Workspace(), { kind: 'read' });
    const extraction = await readExpansion({ signal: new AbortController().signal }, expansion, [source]);
    const { checksum, groups } = planOf(extraction.needs);
    return { checksum, groups: groups.map((group) => [group.placement, group.images.map(({ ref }) => ref)]) };
  };
  const asPod = ({ image, placement: { nodeSelectorTerms, nodeSelector, tolerations } }, name) => {
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return pod({ ...running(image), nodeSelector, tolerations, affinity }, { name, labels: { version: name } });
  };
  const reversed = (data) => {
    if (Array.isArray(data)) return data.map(reversed).reverse();
    return typeof data === 'object'
      ? Object.fromEntries(
          Object.entries(data)
            .map(([k, v]) => [k, reversed(v)])
            .reverse(),
        )
      : data;
  };
  const format = fc.constantFrom(JSON.stringify, (data) => `# note\n${dump(data, { flowLevel: 2, indent: 4 })}`);
  await forAllAsync([needs, format], async (wanted, write) => {
    const clean = wanted.map((need) => dump(asPod(need, 'one'))).join('---\n');
    const other = [...wanted, wanted[0]].reverse().map((need, index) => write(reversed(asPod(need, `p${index}`))));
    expect(await read(other)).toEqual(await read([clean]));
  });
});

test('another image, label, toleration or digest gives another checksum', () => {
  forAll([needs], ([first, ...rest]) => {
    const placed = (change) => ({ ...first, placement: { ...first.placement, ...change } });
    const variants = [
      first,
      { ...first, image: 'r.test/new:1' },
      placed({ nodeSelector: { ...first.placement.nodeSelector, new: 'x' } }),
      placed({ tolerations: [...first.placement.tolerations, { key: 'new', operator: 'Exists' }] }),
    ];
    const checksums = variants.map((one) => planOf([one, ...rest]).checksum);
    expect(new Set([...checksums, planOf([first, ...rest], new Map([[first.image, 'sha256:1']])).checksum]).size).toBe(
      5,
    );
  });
});

test('the checksum is the one that stored records hold', async () => {
  const line = (ref) =>
    `["${ref}",null,{"nodeSelector":{"pool":"a"},"nodeSelectorTerms":[{"matchExpressions":[{"key":"zone","operator":"NotIn","values":["x","y"]}]}],` +
    '"tolerations":[{"key":"gpu","operator":"Equal","value":"1","effect":"NoSchedule"}],"resources":[]}]';
  const text = `${line('docker.io/library/a:1')}\n${line('r.test/b:2')}`;

  const run = await plan({
    images: 'r.test/b:2 a:1',
    'node-selector': 'zone notin (y,x),pool=a',
    tolerations: 'gpu=1:NoSchedule',
  });

  expect(run.checksum).toBe(createHash('sha256').update(text).digest('hex'));
});
