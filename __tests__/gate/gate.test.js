import { expect, test } from 'vitest';
import { decideGate } from '../../src/gate/gate.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { selectNeeds } from '../../src/plan/select.ts';
import { listedImageMatcher } from '../../src/status/presence.ts';

function planOf(images, digests = {}) {
  const needs = images.map((image) => ({ image, placement: ANYWHERE, from: 'test' }));
  return makePlan(
    selectNeeds(needs, { include: [], exclude: [], requirements: [], terms: [], tolerations: [] }).needs,
    new Map(Object.entries(digests)),
  );
}

const plan = planOf(['a:1', 'b:1']);
const recordOf = ({ checksum, images }, rest) => ({
  checksum,
  complete: true,
  chartChecksum: 'k',
  images: images.map((one) => one.fingerprint),
  ...rest,
});
const place = { hook: { checksum: 'k' }, chartKey: 'k' };
const same = { record: recordOf(plan), chartKey: 'k' };

test.for([
  ['checksum', same, false, false, /nothing changed/],
  ['checksum', { chartKey: 'k' }, true, true, /no record/],
  ['checksum', { isDamaged: true }, true, true, /cannot be read/],
  ['checksum', { ...same, record: recordOf(planOf(['a:1'])) }, true, true, /^1 image is new$/],
  ['checksum', { ...same, record: recordOf(plan, { complete: false }) }, true, false, /left out/],
  ['checksum', { record: recordOf(plan, { chartChecksum: 'old' }), chartKey: 'old' }, true, true, /chart's checksum/],
  ['off', same, true, false, /off/],
  ['chart', { chartKey: 'k' }, false, false, /unchanged/],
  ['chart', { ...same, chartKey: 'old' }, true, true, /changed/],
])('gate %s, case %#', ([gate, stored, pull, changed, reason]) => {
  expect(decideGate(gate, plan, stored, place, [])).toEqual({
    pull,
    changed,
    reason: expect.stringMatching(reason),
    warnings: [],
  });
});

test('a tag that could not be resolved is pulled', () => {
  expect(decideGate('checksum', plan, same, place, ['a:latest'])).toMatchObject({ pull: true, changed: false });
});

test('a key that Helm replaced for the same inputs gets a warning', () => {
  expect(decideGate('checksum', plan, { ...same, chartKey: 'other' }, place, []).warnings).toEqual([
    expect.stringMatching(/other values/),
  ]);
});

const [OLD, NEW] = ['1', '2'].map((digit) => `sha256:${digit.repeat(64)}`);

test.for([
  ['a tag under any spelling', 'docker.io/library/a:1', {}, [['a:1']], true],
  ['another tag', 'r.test/a:1', {}, [['r.test/a:2']], false],
  ['a digest', `r.test/a:1@${NEW}`, {}, [[`r.test/a@${NEW}`]], true],
  ['latest, unresolved', 'r.test/a:latest', {}, [['r.test/a:latest']], false],
  ['a resolved tag', 'r.test/a:1', { 'r.test/a:1': NEW }, [[`r.test/a@${NEW}`, 'r.test/a:1']], true],
  [
    'a tag still on the old image',
    'r.test/a:1',
    { 'r.test/a:1': NEW },
    [[`r.test/a@${OLD}`, 'r.test/a:1'], [`r.test/a@${NEW}`]],
    false,
  ],
])("a node's status proves %s: $4", ([, ref, digests, listed, isHeld]) => {
  expect(listedImageMatcher(planOf([ref], digests))(listed)).toEqual(isHeld ? [ref] : []);
});
