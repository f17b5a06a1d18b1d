import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { pod, running, yaml } from '../support.js';
import { deployment, expectStored, imagesOn, lab, test } from './harness/index.js';

test("the action's summary shows what changes against the base, with sizes", async ({ scene }) => {
  // The old image need not exist any more.
  const [old, fresh] = [scene.reference(lab.registry), await scene.image({ registry: lab.registry, mb: 2 })];
  const cwd = scene.path('repository');
  mkdirSync(cwd);
  const manifests = join(cwd, 'app.yaml');
  writeFileSync(manifests, yaml(pod(running(old))));
  for (const line of ['init', 'add .', '-c user.name=test -c user.email=test@example.test commit -m Start'])
    execFileSync('git', line.split(' '), { cwd, stdio: 'pipe' });
  writeFileSync(manifests, yaml(pod(running(fresh))));

  const run = await scene.action({ mode: 'plan', manifests, base: 'HEAD', 'insecure-registries': lab.registry });

  expect(run.report).toMatchObject({ diff: { added: [fresh], removed: [old], moved: [] }, warnings: [] });
  expect(run.summary).toMatch(/1 added \(2\.\d MB\), 1 removed/);
});

test('a pull against a base takes what is added, and leaves the whole plan to be pulled', async ({ scene }) => {
  const [kept, fresh] = await scene.images(2);
  const cwd = scene.path('repository');
  mkdirSync(cwd);
  const manifests = join(cwd, 'app.yaml');
  const write = (...images) => writeFileSync(manifests, yaml(deployment({ images, nodes: [scene.node] })));
  write(kept);
  for (const line of ['init', 'add .', '-c user.name=test -c user.email=test@example.test commit -m Start'])
    execFileSync('git', line.split(' '), { cwd, stdio: 'pipe' });
  expect((await scene.cli({ manifests, base: 'HEAD' })).report).toMatchObject({ result: 'skipped', changed: false });
  expect(await scene.requests()).toEqual([]);
  write(kept, fresh);

  const run = await scene.cli({ manifests, base: 'HEAD' });

  expect(run.report).toMatchObject({ result: 'pulled', changed: true, diff: { added: [fresh] }, warnings: [] });
  expect((await imagesOn(scene.node)).filter((image) => [kept, fresh].includes(image))).toEqual([fresh]);
  expect(await scene.record()).toBeUndefined();
  expect((await scene.cli({ manifests })).report.result).toBe('pulled');
  await expectStored({ images: [kept], nodes: [scene.node] });
});
