import { expect, test } from 'vitest';
import { classifyPullError } from '../../src/status/pull-errors.ts';

const pulling = (image, rest) => `Failed to pull image "${image}": failed to resolve reference "${image}": ${rest}`;

test.for([
  ['r.test/a:1: not found', 'image-not-found'],
  ['reading manifest 1 in r.test/a: manifest unknown', 'image-not-found'],
  ['no match for platform in manifest: not found', 'wrong-platform'],
  ['pull access denied, repository does not exist or may require authorization', 'image-denied'],
  ['unexpected status from HEAD request to https://r.test/v2/a/manifests/1: 403 Forbidden', 'image-denied'],
  ['pulling from host r.test failed with status code [manifests 1]: 429 Too Many Requests', 'registry-unavailable'],
  ['[401 Unauthorized, 503 Service Unavailable]', 'registry-unavailable'],
  ['write /var/lib/containerd/ingest/data: no space left on device', 'disk-full'],
  ['unexpected status from HEAD request to https://r.test/v2/a/manifests/1: 412 Precondition Failed', 'image-denied'],
  [
    'not implemented: media type "application/vnd.docker.distribution.manifest.v1+prettyjws" is no longer supported since containerd v2.1',
    'wrong-platform',
  ],
  ['schema 1 image manifests are no longer supported: invalid argument', 'wrong-platform'],
  ['something that no runtime has said before', 'registry-unavailable'],
])('%s is %s', ([message, cause]) => {
  expect(classifyPullError(pulling('r.test/a:1', message)).cause).toBe(cause);
});

test.for([
  ['reading manifest 1 in r.test/a: StatusCode: 404, ""', 'image-not-found'],
  ['MANIFEST_UNKNOWN: The named manifest is not known to the registry', 'image-not-found'],
  ['unknown: repository team/a not found', 'image-not-found'],
  ['unknown: Tag v3 was deleted or has expired', 'image-not-found'],
  ['short-name resolution enforced but cannot prompt without a TTY', 'image-not-found'],
  ['Requesting bearer token: invalid status code from registry 401 (Unauthorized)', 'image-denied'],
  ['denied: Your authorization token has expired. Reauthenticate and try again.', 'image-denied'],
  ['unexpected status code 451 Unavailable For Legal Reasons', 'image-denied'],
  ['unknown: The image is not signed by cosign.', 'image-denied'],
  ['unknown: current image with 503 vulnerabilities cannot be pulled due to configured policy', 'image-denied'],
  ['Source image rejected: Running image docker://r.test/a:1 is rejected by policy.', 'image-denied'],
  ['registry r.test is blocked in /etc/containers/registries.conf', 'image-denied'],
  ['image operating system "windows" cannot be used on this platform', 'wrong-platform'],
  ['failed commit on ref "layer-sha256:1": unexpected commit digest sha256:2, expected sha256:1', 'digest-mismatch'],
  ['writing blob: happened during read: Digest did not match, expected sha256:1, got sha256:2', 'digest-mismatch'],
  ['filesystem layer verification failed for digest sha256:1', 'digest-mismatch'],
  ['failed to extract layer sha256:1: gzip: invalid checksum', 'digest-mismatch'],
  [
    'pinging container registry r.test: Get "https://r.test/v2/": x509: certificate has expired',
    'registry-unavailable',
  ],
])('%s is final once confirmed, as %s', ([message, cause]) => {
  const error = classifyPullError(pulling('r.test/a:1', message));

  expect([error.cause, error.finality]).toEqual([cause, 'if-confirmed']);
});

test.for([
  'invalid status code from registry 504 (Gateway Timeout)',
  'received unexpected HTTP status: 520',
  'unexpected status code 408 Request Timeout',
  'denied: Quota exceeded for requests per minute',
  '(Mirrors also failed: [m.test/a:1: StatusCode: 500]): reading manifest 1 in r.test/a: manifest unknown',
  'failed to authorize: failed to fetch oauth token: Post "https://r.test/token": EOF',
  'failed to copy: failed to do request: dial tcp: lookup blobs.test: no such host',
  'read tcp 192.0.2.1:404->192.0.2.2:443: use of closed network connection',
  'failed to copy: short read: expected 9 bytes but got 5: unexpected EOF',
  'failed commit on ref "layer-sha256:1": "layer-sha256:1" failed size validation: 5 != 9: failed precondition',
  'failed to register layer: layer does not exist',
  'something that no runtime has said before',
])('%s may pass', (message) => {
  expect(classifyPullError(pulling('r.test/a:1', message)).finality).toBe('transient');
});

test("an image's own name decides nothing", () => {
  expect(classifyPullError(pulling('r.test/timeout:1', 'r.test/timeout:1: not found')).cause).toBe('image-not-found');
  expect(classifyPullError('reading manifest timeout in r.test/a: manifest unknown').cause).toBe('image-not-found');
  expect(classifyPullError(pulling('r.test/unauthorized:1', 'context canceled')).cause).toBe('registry-unavailable');
});

test('a signed address loses its signature', () => {
  const { detail } = classifyPullError('failed to do request: Get "https://blobs.test/a?Signature=CANARY": EOF');

  expect(detail).toBe('failed to do request: Get "https://blobs.test/a": EOF');
});
