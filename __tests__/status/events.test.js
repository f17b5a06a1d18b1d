import { expect, test } from 'vitest';
import { world } from './world.js';

const CHECKED = 'Error: container KUBE_PREPULL_ONLY_CHECKS_THIS_IMAGE not found';

function kindAfter(reason, message, { pod = 'p0-0-a', before = () => {}, ...options } = {}) {
  const run = world(options).begin({ a: [{}] });
  before(run);
  run.containerEvent(pod, run.pullers[0].images[0], reason, message);
  return run.status().kind;
}

test.for([
  ['Started', 'Started container', 'pulled'],
  ['Failed', CHECKED, 'pulled'],
  ['Pulling', 'Pulling image "r.test/a:1"', 'waiting'],
  ['Pulled', 'Successfully pulled image "r.test/a:1"', 'waiting'],
  ['Failed', 'Error: ErrImagePull', 'waiting'],
  ['Failed', `(combined from similar events): ${CHECKED}`, 'waiting'],
])('after the event %s, "%s", and no status, the pull is %s', ([reason, message, kind]) => {
  expect(kindAfter(reason, message)).toBe(kind);
});

test.for([
  ['a digest has to be compared', { digests: { 'r.test/a:1': `sha256:${'1'.repeat(64)}` } }],
  ['the puller is meant to stay', { arePermanent: true }],
  ['the pod is not ours', { pod: 'other' }],
  ['the helper has failed', { before: (run) => run.containerEvent('p0-0-a', 'helper', 'FailedPostStartHook') }],
  ["another machine has taken the node's name", { before: (run) => run.node('a', { uid: 'new' }) }],
])('an event proves nothing if %s', ([, options]) => {
  expect(kindAfter('Failed', CHECKED, options)).toBe('waiting');
});
