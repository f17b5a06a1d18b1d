import { expect, test } from 'vitest';
import { applyAnswer } from '../../src/admission/changes.ts';
import { driverIn } from '../../src/admission/devices.ts';
import { ANYWHERE, describePlacement } from '../../src/plan/placement.ts';
import { running } from '../support.js';

test.for([
  ["device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'", 'gpu.nvidia.com'],
  ['(device.driver=="a.test")\n&& (device.attributes["a.test"].x == 1 || size(y) > (2))', 'a.test'],
  ['device.driver == "a.test" || device.driver == "b.test"', undefined],
  ['(device.driver == "a.test" || device.driver == "b.test") && true', undefined],
  ['!(device.driver == "a.test")', undefined],
  ['device.driver != "a.test"', undefined],
])('the driver of %j is %s', ([expression, driver]) => {
  expect(driverIn(expression)).toBe(driver);
});

function admitted(nodeSelector, written, answered) {
  const pod = { name: 'app', namespace: 'shop', labels: {}, annotations: {}, spec: {} };
  const need = { image: 'app:1', placement: { ...ANYWHERE, nodeSelector }, secrets: [], pod, from: 'Pod/app' };
  const podWith = (spec) => ({ spec: { ...running('app:1'), ...spec } });
  return applyAnswer([need], podWith(written), podWith(answered));
}

test('what every pod is given is no change', () => {
  const tolerations = [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' }];
  const answer = { tolerations, serviceAccountName: 'default', ...running('docker.io/library/app:1') };

  expect(admitted({}, {}, answer).change).toBeUndefined();
});

test("a selector that admission replaces is replaced, and the options' is kept", () => {
  const { own } = admitted({ pool: 'a', zone: 'z' }, { nodeSelector: { pool: 'a' } }, { nodeSelector: { pool: 'b' } });

  expect(describePlacement(own[0].placement)).toBe('nodes with pool=b, zone=z');
});

test('a GPU and a toleration that the template has, and that placement: hook left out, stay out', () => {
  const containers = [{ name: 'main', image: 'app:1', resources: { limits: { 'nvidia.com/gpu': 1 } } }];
  const spec = { containers, tolerations: [{ key: 'dedicated', operator: 'Exists' }] };

  expect(admitted({}, spec, spec)).toMatchObject({ own: [{ placement: ANYWHERE }], change: undefined });
});

test("a pull secret and a runtime class that admission gives are the need's", () => {
  const { own, change } = admitted({}, {}, { imagePullSecrets: [{ name: 'mirror' }], runtimeClassName: 'kata' });

  expect(own).toMatchObject([
    { secrets: [{ name: 'mirror', namespace: 'shop' }], pod: { spec: { runtimeClassName: 'kata' } } },
  ]);
  expect(change).toMatchObject({ pullSecrets: ['mirror'], runtimeClass: 'kata' });
});
