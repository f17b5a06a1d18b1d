import { expect } from 'vitest';
import { deployment, expectNoDownload, RUNNABLE, test } from './harness/index.js';

test("a deploy's pods start without a download after a pull, and not without one", async ({ scene }) => {
  const [pulled, other] = await scene.images(2, RUNNABLE);
  const app = deployment({ images: [pulled], nodes: [scene.node] });

  const run = await scene.cli({ manifests: scene.file('app.json', app) });

  expect(run.report.result).toBe('pulled');
  await expectNoDownload(scene, app);
  await expect(expectNoDownload(scene, deployment({ images: [other], nodes: [scene.node] }))).rejects.toMatchObject({
    actual: [{ image: other, node: scene.node }],
  });
});
