import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { expectRefused, file, folder, imagesFor } from '../../support.js';
import { application, REPO } from '../argo-cd/repositories.js';
import {
  chartFiles,
  deployment,
  fluxTest,
  git,
  kustomization,
  planIn,
  release,
  repository,
  source,
} from './repository.js';

const PATHS = ['k8s/apps/a.yaml', 'k8s/apps/old/b.yaml', 'k8s/apps/c.yml', 'k8s/test/d.yaml'];
const nameOf = (path) => /(\w)\.ya?ml$/.exec(path)[1];
const WORKLOADS = Object.fromEntries(PATHS.map((path) => [path, deployment(nameOf(path), `${nameOf(path)}:1`)]));
const cluster = (spec) => [source('GitRepository', 'flux-system', spec), kustomization('apps', './k8s')];

fluxTest.for([
  '# all but the apps\n/*\n!/k8s/apps/\n',
  '*\n!*.yaml\n',
  'k8s/\r\n!k8s/apps\r\nold/\r\n',
  '/*\n!/k8s\n/k8s/**/*.yaml\n!**/old/*\n',
])('the rules %j leave what they leave of a Flux artifact', async (ignore) => {
  const withFile = repository({ ...WORKLOADS, '.sourceignore': ignore, 'cluster/all.yaml': cluster({}) });
  const withField = repository({ ...WORKLOADS, 'cluster/all.yaml': cluster({ ignore }) });
  const artifact = join(folder({}), 'artifact.tgz');
  const rules = ignore.trim().split(/\r?\n/).join(',');
  const flags = [`--path=${withField}`, `--ignore-paths=${rules}`, `--output=${artifact}`];
  execFileSync('flux', ['build', 'artifact', ...flags], { stdio: 'pipe' });
  const kept = execFileSync('tar', ['tzf', artifact], { encoding: 'utf8' }).split('\n');
  const images = PATHS.filter((path) => kept.includes(path)).map((path) => `${nameOf(path)}:1`);

  expect([1, 2, 3]).toContain(images.length);
  expect(imagesFor(await planIn(withFile))).toEqual(images);
  expect(imagesFor(await planIn(withField))).toEqual(images);
});

fluxTest('a rule with many a ** cannot keep the run from ending', async () => {
  const root = repository({
    [`k8s/${'a/'.repeat(60)}a.yaml`]: deployment('a', 'a:1'),
    '.sourceignore': `${'**/a*/'.repeat(12)}[bc]`,
    'cluster/all.yaml': cluster({}),
  });

  expect(imagesFor(await planIn(root))).toEqual(['a:1']);
});

fluxTest('a link that leads out is refused only if it would be read', async () => {
  const root = repository({ 'k8s/a.yaml': deployment('a', 'a:1'), 'cluster/all.yaml': cluster({}) });
  const outside = file(deployment('outside', 'outside:1'));
  symlinkSync(outside, join(root, 'k8s/NOTES'));
  expect(imagesFor(await planIn(root))).toEqual(['a:1']);

  symlinkSync(outside, join(root, 'k8s/notes.yaml'));
  expectRefused(await planIn(root), /leads outside/);
});

fluxTest('files that a source includes must be there', async () => {
  const include = (toPath) => ({
    ...WORKLOADS,
    'cluster/all.yaml': cluster({ include: [{ repository: { name: 'library' }, toPath }] }),
  });

  expectRefused(await planIn(repository(include('k8s/library'))), /includes files of the GitRepository library/);
  for (const toPath of ['k8s/test', 'elsewhere']) {
    expect(imagesFor(await planIn(repository(include(toPath))))).toHaveLength(PATHS.length);
  }
});

fluxTest('a submodule that is not checked out does not pass for an empty folder', async () => {
  const root = repository({
    '.gitmodules': '[submodule "vendor"]\n\tpath = k8s/vendor\n\turl = ../vendor\n',
    'k8s/a.yaml': deployment('a', 'a:1'),
    'flux.yaml': cluster({ recurseSubmodules: true }),
    'flux-without.yaml': cluster({}),
    'flat.yaml': application('flat', { source: { repoURL: REPO, path: 'k8s' } }),
    'deep.yaml': application('deep', { source: { repoURL: REPO, path: 'k8s', directory: { recurse: true } } }),
    'itself.yaml': application('itself', { source: { repoURL: REPO, path: 'k8s/vendor' } }),
  });
  git(root, 'remote', 'add', 'origin', REPO);
  mkdirSync(join(root, 'k8s/vendor'));
  const warningsOf = async (name) => (await planIn(root, `${name}.yaml`)).warnings;

  for (const name of ['flux', 'deep']) {
    expect(await warningsOf(name)).toEqual([expect.stringMatching(/submodule \S+vendor is not checked out/)]);
  }
  for (const name of ['flux-without', 'flat']) expect(await warningsOf(name)).toEqual([]);
  expectRefused(await planIn(root, 'itself.yaml'), /Application\/itself/, /submodules: true/);
});

fluxTest('an unquoted no or on is a boolean in valuesFiles and in a kustomization', async () => {
  const root = repository({
    ...chartFiles(),
    ...chartFiles('built/charts/app'),
    'prod.yaml': 'tags: {a: no, b: "no"}\n',
    'cluster/all.yaml': [release('shop', {}, { valuesFiles: ['prod.yaml'] }), kustomization('built', './built')],
    'built/kustomization.yaml': `generatorOptions: {disableNameSuffixHash: on}
helmCharts:
- name: app
  valuesInline: {tags: {app: Off}}
`,
  });

  expect(imagesFor(await planIn(root))).toEqual(['a:false', 'app:false', 'b:no']);
});
