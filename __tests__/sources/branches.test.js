import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { folder, imagesFor, yaml } from '../support.js';
import { app, application, REPO } from './argo-cd/repositories.js';
import { fluxTest, git, kustomization, planIn, repository, source } from './flux/repository.js';

beforeEach(() => {
  vi.stubEnv('GITHUB_BASE_REF', '');
  onTestFinished(() => vi.unstubAllEnvs());
});

const argoCd = (branch) => [
  application(branch.toLowerCase(), { source: { repoURL: REPO, path: 'web', targetRevision: branch } }),
];
const flux = (branch) => [
  source('GitRepository', branch, { url: REPO, ref: { branch } }),
  kustomization(branch, './web', { sourceRef: { kind: 'GitRepository', name: branch } }),
];

/** Each branch has the image of its name, and the working tree has `web:edited`. */
function clone(objects, current, ...flags) {
  const remote = repository({ 'cluster/all.yaml': objects, 'web/pod.yaml': '' });
  for (const branch of ['feature', 'production', 'main']) {
    git(remote, 'checkout', '--quiet', '-B', branch);
    writeFileSync(join(remote, 'web/pod.yaml'), yaml(app(`web:${branch}`)));
    git(remote, 'add', '.');
    git(remote, 'commit', '--quiet', '-m', branch);
  }
  const root = folder({});
  git(root, 'clone', '--quiet', '--branch', current, ...flags, `file://${remote}`, '.');
  git(root, 'remote', 'set-url', 'origin', REPO);
  writeFileSync(join(root, 'web/pod.yaml'), yaml(app('web:edited')));
  return root;
}

fluxTest.for([
  [argoCd, 'main', '', 'web:production'],
  [argoCd, 'production', '', 'web:main'],
  [flux, 'feature', '', 'web:production'],
  [flux, 'feature', 'production', 'web:main'],
])('%o on %s, for a pull request into "%s", reads %s from Git', async ([objectsFor, current, target, fromGit]) => {
  vi.stubEnv('GITHUB_BASE_REF', target);
  const run = await planIn(clone(['production', 'main'].flatMap(objectsFor), current));

  expect([imagesFor(run), run.warnings]).toEqual([['web:edited', fromGit], []]);
});

test.for([[['production']], [['HEAD', 'main', 'refs/heads/main']]])(
  '%j is one branch, and so the working tree',
  async ([names]) => {
    const run = await planIn(clone(names.flatMap(argoCd), 'feature', '--depth=1'));

    expect([imagesFor(run), run.warnings]).toEqual([['web:edited'], []]);
  },
);

test('a branch that the clone lacks is named', async () => {
  const run = await planIn(clone(['production', 'HEAD'].flatMap(argoCd), 'main', '--depth=1'));

  expect(imagesFor(run)).toEqual(['web:edited']);
  expect(run.warnings).toEqual([
    expect.stringMatching(/branch production, which is not in this clone.* stand for main/),
  ]);
});

test('base reads the other branch too, so it shows no change there', async () => {
  const run = await planIn(clone(['production', 'main'].flatMap(argoCd), 'main'), 'cluster', { base: 'HEAD' });

  expect(run.diff).toMatchObject({ added: ['docker.io/library/web:edited'], removed: ['docker.io/library/web:main'] });
});

fluxTest(
  'a branch that source gives a folder of its own is read there, and an entry that nothing uses is named',
  async () => {
    const other = folder({ 'web/pod.yaml': app('web:other') });
    const root = clone(['production', 'main'].flatMap(flux), 'main', '--depth=1');
    const run = await planIn(root, 'cluster', {
      source: [`flux-system/production=${other}`, `flux-system/typo=${root}`],
    });

    expect(imagesFor(run)).toEqual(['web:edited', 'web:other']);
    expect(run.warnings).toEqual([expect.stringContaining('refers to flux-system/typo')]);
  },
);

test.for([
  ['main', '', [], 1],
  ['main', 'production', [], 0],
  ['main', '', ['checkout', '--detach'], 0],
  ['main', '', ['reset', '--soft', 'origin/production'], 0],
  ['feature', 'main', [], 0],
])(
  'with only production followed, %s for "%s" after %j gets %i warnings',
  async ([current, target, command, count]) => {
    vi.stubEnv('GITHUB_BASE_REF', target);
    const root = clone(argoCd('production'), current);
    if (command.length > 0) git(root, ...command, '--quiet');

    const run = await planIn(root);

    expect(imagesFor(run)).toEqual(['web:edited']);
    expect(run.warnings).toEqual(
      Array(count).fill(expect.stringMatching(/on production, but .* has main checked out/)),
    );
  },
);
