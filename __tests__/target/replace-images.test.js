// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's variables
import { expect, test } from 'vitest';
import { replaceImages } from '../../src/target/replace-images.ts';
import { expectRefused, file, imagesFor, plan, pod, running } from '../support.js';

const NEW = 'ghcr.io/acme/web:abc1234';
const POOL = { labels: { pool: 'web' } };
const deploy = (image, more) => file(pod({ ...running(image, 'redis:7'), nodeSelector: { pool: 'web' }, ...more }));

test.for([
  ['ghcr.io/acme/web', NEW],
  ['ghcr.io/acme/web:1.0', NEW],
  [`ghcr.io/acme/web:1@sha256:${'ab'.repeat(32)}`, NEW],
  ['ghcr.io/acme/web:${TAG:-dev}', NEW],
  ['docker.io/library/web:latest', `web=${NEW}`],
  ['ghcr.io/acme/web:1.0', `web=${NEW}`],
  ['${REGISTRY}/web:$TAG', `\${REGISTRY}/web=${NEW}`],
  ['localhost:5000/web', `localhost:5000/web=${NEW}`],
])('%s is replaced by %s, as if the manifest said so', async ([written, entry]) => {
  const run = await plan({ manifests: deploy(written), 'replace-images': entry });

  expect([imagesFor(run, POOL), imagesFor(run), run.warnings]).toEqual([[NEW, 'redis:7'], [], []]);
  expect(run.checksum).toBe((await plan({ manifests: deploy(NEW) })).checksum);
});

test('the pod that admission is asked about has the new images, and is still one pod', () => {
  const shared = {
    spec: { ...running('web'), initContainers: [{ image: 'web' }], volumes: [{ image: { reference: 'web' } }] },
  };
  const needs = ['web', 'db:1'].map((image) => ({ image, pod: shared }));
  const [first, second] = replaceImages(needs, [{ name: 'web', image: 'web:2' }], () => {});

  expect(JSON.stringify(first.pod).match(/"web[^"]*"/g)).toEqual(['"web:2"', '"web:2"', '"web:2"']);
  expect(second.pod).toBe(first.pod);
});

test('an entry that replaces nothing is named, and a wrong one refused', async () => {
  const run = await plan({ manifests: deploy('ghcr.io/acme/web-admin:1'), 'replace-images': NEW });

  expect(run.warnings).toEqual([expect.stringContaining(`so ${NEW} is not pulled`)]);
  expectRefused(await plan({ manifests: deploy('web'), 'replace-images': 'true' }), /not an image with a tag/);
  expectRefused(await plan({ images: 'web:1', 'replace-images': NEW }), /replace-images needs manifests/);
});

test('an entry for a manifest that has only the bare name gets advice that works', async () => {
  const { warnings } = await plan({ manifests: deploy('web'), 'replace-images': NEW });

  expect(warnings).toEqual([expect.stringContaining(`write web=${NEW}`)]);
});

test('of two entries for one repository the last is used, and the other is named', async () => {
  const run = await plan({ manifests: deploy('web'), 'replace-images': ['web=web:debug', `web=${NEW}`] });

  expect(imagesFor(run, POOL)).toEqual([NEW, 'redis:7']);
  expect(run.warnings).toEqual([expect.stringContaining('so web:debug is not pulled')]);
});

test('an older tag in images is pulled as well', async () => {
  const images = 'ghcr.io/acme/web:1.0';
  const run = await plan({ manifests: deploy('ghcr.io/acme/web'), 'replace-images': NEW, images });

  expect([imagesFor(run, POOL), imagesFor(run)]).toEqual([[images, NEW, 'redis:7'], [images]]);
});

test('a variable in an entry is blamed on the entry, and not on the manifest', async () => {
  const run = await plan({ manifests: deploy('web'), 'replace-images': 'web=web:$TAG' });

  expectRefused(run, /\(from replace-images\) holds the placeholder \$TAG/);
});

test.for(['ghcr.io/acme/web', 'ghcr.io/acme/web:latest', 'ghcr.io/acme/web:${TAG}', 'ghcr.io/acme/web:0.0.0', 'web'])(
  'images beside a manifest with %s gets advice that works',
  async (written) => {
    const { warnings } = await plan({ manifests: deploy(written), images: NEW });
    const [, entry] = /move it to replace-images: (\S+)$/.exec(warnings[0]);

    expect(imagesFor(await plan({ manifests: deploy(written), 'replace-images': entry }), POOL)).toEqual([
      NEW,
      'redis:7',
    ]);
  },
);

test.for(['ghcr.io/acme/web:1.0', NEW, 'quay.io/other/web'])(
  'images beside a manifest with %s only adds',
  async (written) => {
    expect((await plan({ manifests: deploy(written), images: NEW })).warnings).toEqual([]);
  },
);

test.for([
  'web:${TAG}',
  '${REGISTRY}/web:$TAG',
  '${IMAGE}',
  'web@${DIGEST}',
  'web:1@sha256:${DIGEST}',
  'web:${{ github.sha }}',
  'web:{{ .Tag }}',
])('rbac prints the same rules for %s as for a finished manifest', async (image) => {
  const rules = (one, pool) =>
    plan({ mode: 'rbac', manifests: deploy(one, { serviceAccountName: 'shop', nodeSelector: { pool } }) });
  const [run, finished] = [await rules(image, '${POOL}'), await rules('web:1', 'a')];

  expect([run.exitCode, run.output]).toEqual([0, finished.output]);
});
