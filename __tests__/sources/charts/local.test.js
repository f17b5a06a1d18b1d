import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { imagesFor, plan, helmTest as test } from '../../support.js';
import { application, REPO } from '../argo-cd/repositories.js';
import { git, release, repository } from '../flux/repository.js';
import { chartOf, packed, podRunning } from './support.js';

test.for([
  ['Argo CD', application('a', { source: { repoURL: REPO, path: 'chart' } })],
  ['Flux', release('r')],
])('%s does not see a packed dependency that Git ignores, though Helm does', async ([, object]) => {
  const dependencies = [{ name: 'app', version: '1.0.0', repository: 'file://../part' }];
  const root = repository({
    ...chartOf('', 'chart', { name: 'top', dependencies }),
    ...chartOf(podRunning('app:new'), 'part'),
    'chart/charts/app-1.0.0.tgz': readFileSync(packed(chartOf(podRunning('app:old')))),
    '.gitignore': '*.tgz\n',
    'all.yaml': object,
  });
  const synced = async () => imagesFor(await plan({ manifests: join(root, 'all.yaml'), source: `${REPO}=${root}` }));

  expect(await synced()).toEqual(['app:new']);
  expect(imagesFor(await plan({ chart: join(root, 'chart'), release: 'r' }))).toEqual(['app:old']);
  git(root, 'add', '--force', '.');
  expect(await synced()).toEqual(['app:old']);
});
