import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { isInstalled } from '../../scripts/lib/commands.js';
import { jobSummary } from '../../src/report/summary.ts';
import { useCommands } from '../command.js';
import { expectRefused, file, folder, helmTest, plan, pod, running } from '../support.js';

const start = useCommands();
const git = (cwd, ...args) =>
  execFileSync(
    'git',
    ['-c', 'user.name=test', '-c', 'user.email=test@example.test', '-c', 'protocol.file.allow=always', ...args],
    { cwd, encoding: 'utf8', stdio: 'pipe' },
  );
const change = (root, files) => cpSync(folder(files), root, { recursive: true });
const app = (image, nodeSelector) => pod({ ...running(image), nodeSelector });

function commit(root) {
  git(root, 'add', '--all');
  git(root, 'commit', '--allow-empty', '-m', 'Change');
}

/** A repository whose one commit has `before`, and whose working tree has `after` on top. */
function repository(before, after = {}) {
  const root = folder(before);
  git(root, 'init', '--initial-branch=main');
  commit(root);
  change(root, after);
  return root;
}

function diffOf({ diff, problems }) {
  expect(problems).toEqual([]);
  const changes = Object.entries(diff).filter(([, refs]) => refs.length > 0);
  return Object.fromEntries(changes.map(([name, refs]) => [name, refs.join(' ').replaceAll('docker.io/library/', '')]));
}

function snapshot(root) {
  const files = readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile());
  return files.sort().map((path) => [path, readFileSync(join(root, path), 'base64')]);
}

test("a folder that is made to look like Git's own is no repository, and its config runs nothing", async () => {
  const [fake, marks] = [repository({ '.gitattributes': '* filter=mark', 'a.yaml': app('fake:1') }), folder({})];
  const root = repository({ 'deploy/a.yaml': app('a:1') }, { 'deploy/a.yaml': app('a:2') });
  for (const name of ['HEAD', 'objects', 'refs'])
    cpSync(join(fake, '.git', name), join(root, 'deploy', name), { recursive: true });
  const core = '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n';
  change(root, { 'deploy/config': `${core}[filter "mark"]\nsmudge = tee ${marks}/ran\n` });

  const run = await plan({ manifests: join(root, 'deploy'), base: 'main' });

  expect([readdirSync(marks), diffOf(run)]).toEqual([[], { added: 'a:2', removed: 'a:1' }]);
});

test('shows what is added, removed and moved, and writes nothing in the repository', async () => {
  const root = repository(
    {
      'deploy/a.yaml': app('a:1'),
      'deploy/b.yaml': app('b:1'),
      'deploy/c.yaml': app('c:1'),
      'deploy/odd.yaml': 'odd: 1',
      '.gitattributes': 'deploy/a.yaml export-ignore',
    },
    { 'deploy/a.yaml': app('a:2'), 'deploy/b.yaml': app('b:1', { pool: 'gpu' }), 'deploy/odd.yaml': '' },
  );
  const before = snapshot(root);

  const run = await plan({ manifests: join(root, 'deploy'), images: 'extra:1', base: 'main' });

  expect([diffOf(run), run.warnings]).toEqual([{ added: 'a:2', removed: 'a:1', moved: 'b:1' }, []]);
  expect(run.output).toMatch(
    /1 added, 1 moved, 1 removed\n {2}\+ \S+a:2\n {2}~ \S+b:1, now on .*gpu.*\n {2}- \S+a:1\n/,
  );
  expect(jobSummary(run)).toMatch(/<td>moved<\/td><td><code>\S+b:1<\/code><\/td><td>[^<]*gpu/);
  expect(snapshot(root)).toEqual(before);
  expect((await plan({ manifests: join(root, 'deploy') })).diff).toBeNull();
});

test('the summary gives the sizes that are known', async () => {
  const root = repository({}, { 'a.yaml': [app('a:1'), app('b:1')] });
  const run = await plan({ manifests: root, base: 'main' });
  run.groups[0].images[0].bytes = 5e6;

  expect(jobSummary(run)).toMatch(/2 added \(at least 5\.0 MB\).*a:1<\/code><\/td><td>5\.0 MB/s);
});

test.for(['new/a.yaml', 'new', 'docs', 'n*/*.yaml', 'do*'])(
  'all of %s, which the base lacks, is added',
  async (entry) => {
    const root = repository({ 'docs/notes.txt': 'notes' }, { 'new/a.yaml': app('a:1'), 'docs/a.yaml': app('a:1') });

    expect(diffOf(await plan({ manifests: join(root, entry), base: 'HEAD' }))).toEqual({ added: 'a:1' });
  },
);

test('a change may remove the last image', async () => {
  const root = repository({ 'a.yaml': app('a:1') }, { 'a.yaml': '' });

  expect(diffOf(await plan({ manifests: root, base: 'HEAD' }))).toEqual({ removed: 'a:1' });
});

test('runs from a subfolder, with a glob, a link from outside and standard input', async () => {
  const files = (tag) => ({
    'one/a.yaml': app(`a:${tag}`),
    'two/b.yaml': app(`b:${tag}`),
    'three/c.yaml': app(`c:${tag}`),
  });
  const root = repository(files(1), files(2));
  const link = join(folder({}), 'link');
  symlinkSync(root, link);

  const { stdout } = await start(
    `cat ${file(app('piped:1'))} | $CLI plan --offline --base main --report - -f a.yaml -f '../two/*.yaml' -f ${link}/three -f -`,
    { cwd: join(root, 'one') },
  );

  expect(diffOf(JSON.parse(stdout))).toEqual({ added: 'a:2 b:2 c:2', removed: 'a:1 b:1 c:1' });
  expect(JSON.parse(stdout).warnings).toEqual([expect.stringContaining('Git does not keep standard input')]);
});

test('a base that cannot be planned is a warning, and gives no diff', async () => {
  const root = repository({ 'deploy/a.yaml': 'kind: [' }, { 'deploy/a.yaml': app('a:1') });

  expect(await plan({ manifests: join(root, 'deploy'), base: 'main' })).toMatchObject({
    exitCode: 0,
    diff: null,
    warnings: [expect.stringMatching(/main cannot be planned.* deploy\/a\.yaml/)],
  });
});

test('a shallow clone is told what to fetch, and that is enough', async () => {
  const origin = repository({ 'a.yaml': app('a:1') }, { 'a.yaml': app('a:2') });
  git(origin, 'switch', '--create', 'change');
  commit(origin);
  const clone = folder({});
  git(clone, 'clone', '--depth=1', `file://${origin}`, '.');
  const options = { manifests: clone, base: 'origin/main' };

  expectRefused(await plan({ ...options, base: 'HEAD^' }), /shallow clone/, /--unshallow/);
  const refused = await plan(options);
  expectRefused(refused, /shallow clone/, /fetch-depth: 0/);
  git(clone, .../run git ([^,]*)/.exec(refused.problems[0].fix)[1].split(' '));

  expect(diffOf(await plan(options))).toEqual({ added: 'a:2', removed: 'a:1' });
  expectRefused(await plan({ ...options, base: 'main' }), /did you mean origin\/main/);
});

test.for([
  [{ base: '--output=x' }, /is not a Git ref/],
  [{ base: 'nothing' }, /"nothing" is no commit/],
  [{ base: '^main' }, /is no commit/],
  [{ base: 'main', mode: 'status', offline: false }, /base is set in mode status/],
])('%j is refused', async ([options, pattern]) => {
  expectRefused(await plan({ manifests: repository({ 'a.yaml': app('a:1') }), ...options }), pattern);
});

test("a submodule is read at the base's commit", async () => {
  const root = repository({ 'a.yaml': app('a:1') });
  git(root, 'submodule', 'add', repository({ 'b.yaml': app('b:1') }), 'inner');
  commit(root);
  change(root, { 'inner/b.yaml': app('b:2') });

  expect(diffOf(await plan({ manifests: root, base: 'HEAD' }))).toEqual({ added: 'b:2', removed: 'b:1' });
});

const chart = (at, name, more) => ({
  [`${at}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0', ...more },
  [`${at}/values.yaml`]: { tag: '1' },
  [`${at}/templates/app.yaml`]: app(`${name}:{{ .Values.tag }}{{ .Values.suffix }}`),
});

helmTest("a chart gets the base's values, and those that Git ignores as they are", async () => {
  const root = repository(
    { ...chart('chart', 'app'), '.gitignore': 'local.yaml', 'values.yaml': { tag: '2' }, tag: 'a' },
    { 'values.yaml': { tag: '3' }, 'local.yaml': { suffix: '-local' }, 'new.yaml': { tag: '4' }, tag: 'b' },
  );
  const at = (name) => join(root, name);
  const compare = async (options) => diffOf(await plan({ chart: at('chart'), release: 'r', base: 'main', ...options }));

  expect(await compare({ values: ['values.yaml', 'local.yaml', 'new.yaml'].map(at) })).toEqual({
    added: 'app:4-local',
    removed: 'app:2-local',
  });
  expect(await compare({ 'helm-args': `-f ${at('values.yaml')} --set-file suffix=${at('tag')}` })).toEqual({
    added: 'app:3b',
    removed: 'app:2a',
  });
});

helmTest("a chart's dependencies are built as the base has them", async () => {
  const dependencies = [{ name: 'part', version: '1.0.0', repository: 'file://../part' }];
  const root = repository(
    { ...chart('chart', 'app', { dependencies }), ...chart('part', 'part'), '.gitignore': '*.tgz' },
    { 'part/values.yaml': { tag: '2' } },
  );
  execFileSync('helm', ['dependency', 'build', join(root, 'chart')], { stdio: 'pipe' });

  expect(diffOf(await plan({ chart: join(root, 'chart'), release: 'r', base: 'main' }))).toEqual({
    added: 'part:2',
    removed: 'part:1',
  });
});

helmTest.for([
  ['a remote', {}],
  ['source', { source: 'https://example.test/acme/apps=@' }],
])("Flux and Argo CD follow %s into the base's copy", async ([how, { source }]) => {
  const url = 'https://example.test/acme/apps';
  const object = (apiVersion, kind, spec) => ({
    apiVersion,
    kind,
    metadata: { name: 'apps', namespace: 'home' },
    spec,
  });
  const files = (newTag) => ({
    'overlay/kustomization.yaml': { resources: ['../base'], images: [{ name: 'flux', newTag }] },
    'chart/values.yaml': { tag: newTag },
  });
  const root = repository(
    {
      ...chart('chart', 'argo'),
      ...files('1'),
      'base/kustomization.yaml': { resources: ['app.yaml'] },
      'base/app.yaml': app('flux:0'),
      'cluster/all.yaml': [
        object('source.toolkit.fluxcd.io/v1', 'GitRepository', { url }),
        object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {
          path: './overlay',
          sourceRef: { kind: 'GitRepository', name: 'apps' },
        }),
        object('argoproj.io/v1alpha1', 'Application', {
          source: { repoURL: url, path: 'chart' },
          destination: { name: 'in-cluster', namespace: 'home' },
        }),
      ],
    },
    files('2'),
  );
  if (how === 'a remote') git(root, 'remote', 'add', 'origin', 'git@example.test:acme/apps.git');

  const run = await plan({ manifests: join(root, 'cluster'), source: source?.replace('@', root) ?? [], base: 'main' });

  expect(diffOf(run)).toEqual({ added: 'argo:2 flux:2', removed: 'argo:1 flux:1' });
});

test.skipIf(!isInstalled('helmfile'))("a helmfile is run in the base's copy", async () => {
  const releases = [{ name: 'app', chart: './chart', values: ['app.yaml'] }];
  const root = repository(
    { ...chart('chart', 'app'), 'helmfile.yaml': { releases }, 'app.yaml': { tag: '2' } },
    { 'app.yaml': { tag: '3' } },
  );

  expect(diffOf(await plan({ helmfile: join(root, 'helmfile.yaml'), base: 'main' }))).toEqual({
    added: 'app:3',
    removed: 'app:2',
  });
});

test('a new pin of another repository is said not to be compared', async () => {
  const repoURL = 'https://example.test/acme/vendor';
  const vendor = repository({ 'app.yaml': app('vendor:2') });
  git(vendor, 'tag', 'v2.0');
  const pinnedTo = (targetRevision) => ({
    'app.yaml': {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'vendor' },
      spec: { source: { repoURL, path: '.', targetRevision } },
    },
  });
  const warningsSince = async (tag) => {
    const manifests = repository(pinnedTo(tag), pinnedTo('v2.0'));
    return (await plan({ manifests, source: `${repoURL}=${vendor}`, base: 'main' })).warnings;
  };

  expect(await warningsSince('v1.0')).toEqual([expect.stringMatching(/main pins \S+vendor to v1\.0, .*not shown/)]);
  expect(await warningsSince('v2.0')).toEqual([]);
});

test.for([
  ['an absolute link to a file', 'deploy/app.yaml', (root) => join(root, 'shared/app.yaml')],
  ['an absolute link to a folder', 'deploy/shared', (root) => join(root, 'shared')],
  ['a link that leaves and comes back', 'deploy/app.yaml', (root) => `../../${basename(root)}/shared/app.yaml`],
])('a change behind %s is seen', async ([, link, targetIn]) => {
  const root = repository({ 'deploy/other.yaml': app('other:1'), 'shared/app.yaml': app('a:1') });
  symlinkSync(targetIn(root), join(root, link));
  commit(root);
  change(root, { 'shared/app.yaml': app('a:2') });

  for (const manifests of [join(root, 'deploy'), join(root, link)]) {
    expect(diffOf(await plan({ manifests, base: 'HEAD' }))).toEqual({ added: 'a:2', removed: 'a:1' });
  }
});

test.for(['blob:none', 'tree:0'])('a clone with the filter %s fetches the base in two goes at most', async (filter) => {
  const files = (tag) =>
    Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`${index}/app.yaml`, app(`app${index}:${tag}`)]));
  const origin = repository(files(1), files(2));
  commit(origin);
  git(origin, 'config', 'uploadpack.allowFilter', 'true');
  const [cwd, trace] = [folder({}), file('', 'trace')];
  git(cwd, 'clone', `--filter=${filter}`, `file://${origin}`, '.');

  const { stdout } = await start('$CLI plan --offline --base HEAD^ --report - -f .', {
    cwd,
    env: { GIT_TRACE: trace },
  });

  expect(JSON.parse(stdout).diff.removed).toHaveLength(12);
  expect([1, 2]).toContain(readFileSync(trace, 'utf8').match(/built-in: git fetch /g).length);
});

test.for(['web', 'web:$TAG', 'ghcr.io/acme/web:2'])(
  'what replaces %s is added, and nothing is removed',
  async (image) => {
    const root = repository({ 'm.yaml': [app(image), pod(running('db:1'), { name: 'db' })] });

    const run = await plan({
      manifests: join(root, 'm.yaml'),
      'replace-images': 'web=ghcr.io/acme/web:2',
      base: 'HEAD',
    });

    expect([diffOf(run), run.warnings]).toEqual([{ added: 'ghcr.io/acme/web:2' }, []]);
  },
);
