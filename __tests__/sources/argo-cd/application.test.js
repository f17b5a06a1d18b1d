import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { expectRefused, file, folder, HUB_CHART, helmTest, imagesFor, plan, pod, running } from '../../support.js';
import { app, application, chart, HERE, planRepository, REPO, REPOSITORIES } from './repositories.js';

const from = (path, more) => ({ source: { repoURL: REPO, path, ...more } });
const to = (destination) => ({ destination: { ...destination, namespace: 'shop' } });

helmTest.for(Object.entries(REPOSITORIES))('%s', async ([, { files, images }]) => {
  const run = await planRepository(files(REPO));

  expect(imagesFor(run).join(' ')).toBe(images);
  expect(run.warnings).toEqual([]);
});

helmTest('from shows the way from the root to the workload, in the namespace of the destination', async () => {
  const run = await planRepository({
    'web/pod.yaml': app('web:1'),
    'apps/web.yaml': application('web', from('web')),
    'root.yaml': application('root', from('apps')),
  });

  expect(run.groups[0].images[0].from).toEqual([
    expect.stringMatching(/^Application\/root > Application\/web > Pod\/web in namespace shop/),
  ]);
});

helmTest('of objects with one name the last counts, and those with a generated name all do', async () => {
  const generated = (image) => pod(running(image), { generateName: 'job-' });
  const run = await planRepository({
    'one/pods.yaml': [app('web:1'), generated('job:1'), pod(running('web:away'), { name: 'web', namespace: 'away' })],
    'two/pods.yaml': [pod(running('web:2'), { name: 'web', namespace: 'shop' }), generated('job:2')],
    'root.yaml': application('shop', { sources: [from('one').source, from('two').source] }),
  });

  expect(imagesFor(run)).toEqual(['job:1', 'job:2', 'web:2', 'web:away']);
});

helmTest('two Applications of one name that differ are both rendered', async () => {
  const run = await planRepository({
    'one/pod.yaml': app('web:1'),
    'two/pod.yaml': app('web:2'),
    'root.yaml': [application('shop', from('one')), application('shop', from('two'))],
  });

  expect(imagesFor(run)).toEqual(['web:1', 'web:2']);
});

helmTest('a hook counts if a successful sync runs it', async () => {
  const hook = (name, own, helm) => {
    const annotations = { ...(own && { 'argocd.argoproj.io/hook': own }), ...(helm && { 'helm.sh/hook': helm }) };
    return pod(running(`${name}:1`), { name, annotations });
  };
  const run = await planRepository({
    'dir/hooks.yaml': [
      ...[hook('pre', 'PreSync'), hook('post', 'PostDelete, PostSync'), hook('upgrade', '', 'test,pre-upgrade')],
      hook('overruled', 'Sync', 'test'),
      ...[hook('skip', 'Skip', 'pre-install'), hook('fail', 'SyncFail'), hook('gone', 'PostDelete')],
      ...[hook('test', '', 'test'), hook('rollback', '', 'pre-rollback')],
    ],
    'root.yaml': application('shop', from('dir')),
  });

  expect(imagesFor(run)).toEqual(['overruled:1', 'post:1', 'pre:1', 'upgrade:1']);
});

helmTest('with the whole repository as manifests, what an Application reaches is not also read alone', async () => {
  const files = {
    ...chart('chart', { api: '1' }),
    'web/pod.yaml': app('web:base'),
    'web/kustomization.yaml': { resources: ['pod.yaml'] },
    'dir/old.yaml': app('old:1'),
    'dir/new.yaml': app('new:1'),
    'edge/pod.yaml': app('edge:1'),
    'edge/kustomization.yaml': { resources: ['pod.yaml'] },
    'by-hand/pod.yaml': app('hand:1'),
    'apps/all.yaml': [
      application('root', from('apps')),
      application('api', from('chart')),
      application('web', from('web', { kustomize: { images: ['web:2'] } })),
      application('dir', from('dir', { directory: { exclude: 'old.yaml' } })),
      application('edge', { ...from('edge'), ...to({ name: 'edge' }) }),
    ],
  };

  expect(imagesFor(await planRepository(files, {}, '.'))).toEqual(['api:1', 'hand:1', 'new:1', 'web:2']);
});

helmTest("helm-args gives the cluster's version, which an Application's own overrules", async () => {
  const files = {
    ...chart('chart', { web: '{{ .Release.Name }}-{{ .Capabilities.KubeVersion }}' }),
    'root.yaml': [
      application('a', from('chart')),
      application('b', from('chart', { helm: { kubeVersion: '1.28.1' } })),
    ],
  };
  const run = await planRepository(files, { 'helm-args': '--kube-version 1.30.2' });

  expect(imagesFor(run)).toEqual(['web:a-v1.30.2', 'web:b-v1.28.1']);
});

helmTest('the revision is the commit that is checked out, and a pinned one that is not gives a warning', async () => {
  const helm = { parameters: [{ name: 'tags.web', value: 'at-$ARGOCD_APP_REVISION_SHORT' }] };
  const root = folder({
    ...chart('chart'),
    'root.yaml': application('shop', from('chart', { helm, targetRevision: 'main' })),
    'pinned.yaml': application('shop', from('chart', { helm, targetRevision: 'v1.2.0' })),
  });
  expectRefused(await plan({ manifests: join(root, 'root.yaml'), source: `${REPO}=${root}` }), /ARGOCD_APP_REVISION/);

  const git = (command) => execFileSync('git', command.split(' '), { cwd: root, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  git('remote add origin git@git.example.com:acme/fleet');
  git('-c user.name=test -c user.email=test@example.com commit --allow-empty -m first');
  const run = await plan({ manifests: join(root, 'root.yaml') });

  expect(imagesFor(run)).toEqual([`web:at-${git('rev-parse HEAD').slice(0, 7)}`]);
  expect(run.warnings).toEqual([]);
  expect((await plan({ manifests: join(root, 'pinned.yaml') })).output).toMatch(/pinned to v1\.2\.0/);
});

helmTest("a repository's chart is fetched once, and takes values from itself, a ref and a URL", async () => {
  const charts = folder({ ...chart('shop', { a: 'chart' }), 'shop/large.yaml': { tags: { b: 'large' } } });
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.end(url === '/values.yaml' ? 'tags: {d: url}' : readFileSync(join(charts, url)));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const repoURL = `http://127.0.0.1:${server.address().port}`;
  for (const command of ['package shop', 'repo index .']) execFileSync('helm', command.split(' '), { cwd: charts });
  const valueFiles = ['large.yaml', '$own/prod.yaml', `${repoURL}/values.yaml`];
  const remote = { repoURL, chart: 'shop', targetRevision: '1.x' };

  const run = await planRepository({
    'prod.yaml': { tags: { c: 'ref' } },
    'root.yaml': [
      application('one', {
        sources: [
          { ...remote, helm: { valueFiles } },
          { repoURL: REPO, ref: 'own' },
        ],
      }),
      application('two', { source: remote }),
    ],
  });

  expect(imagesFor(run)).toEqual(['a:chart', 'b:large', 'c:ref', 'd:url']);
  expect(requests.filter((url) => url.endsWith('.tgz'))).toHaveLength(1);
});

helmTest('settings that are all empty name no tool, as Argo CD drops them', async () => {
  const source = from('chart', { directory: { recurse: false, jsonnet: {} }, kustomize: {} });
  const run = await planRepository({ ...chart('chart', { a: '1' }), 'root.yaml': application('shop', source) });

  expect(imagesFor(run)).toEqual(['a:1']);
});

helmTest('another repository that is checked out within this one is no part of it, but a submodule is', async () => {
  const run = await planRepository({
    'clone/.git/HEAD': '',
    'clone/pod.yaml': app('clone:1'),
    'submodule/.git': '',
    'submodule/pod.yaml': app('submodule:1'),
    'root.yaml': application('root', from('.', { directory: { recurse: true } })),
  });

  expect(imagesFor(run)).toEqual(['submodule:1']);
});

helmTest("a hub in one source is read as a hub, and does not hide another source's workloads", async () => {
  const alone = await plan({ chart: HUB_CHART, release: 'hub' });
  const hub = { repoURL: 'https://git.example.com/hub', path: '.' };
  const root = folder({
    'web/pod.yaml': app('web:1'),
    'root.yaml': application('hub', { sources: [hub, from('web').source] }),
  });
  const run = await plan({
    manifests: join(root, 'root.yaml'),
    source: [`${REPO}=${root}`, `${hub.repoURL}=${HUB_CHART}`],
    namespace: 'shop',
  });

  expect(imagesFor(run)).toEqual([...imagesFor(alone), 'web:1'].sort());
});

helmTest('encrypted values give a warning', async () => {
  const helm = { valueFiles: ['secrets://secret.yaml'] };
  const run = await planRepository({
    ...chart('chart', { a: '1' }),
    'root.yaml': application('shop', from('chart', { helm })),
  });

  expect(imagesFor(run)).toEqual(['a:1']);
  expect(run.warnings).toEqual([
    expect.stringMatching(/Application\/shop .* encrypted values "secrets:\/\/secret.yaml"/),
  ]);
});

describe('destination', () => {
  const files = {
    ...Object.fromEntries(['home', 'prod', 'edge', 'inner'].map((name) => [`${name}/pod.yaml`, app(`${name}:1`)])),
    'prod/inner.yaml': application('inner', from('inner')),
    'apps/all.yaml': [
      application('home', { ...from('home'), ...to({ server: `${HERE.server}:443/` }) }),
      application('prod', { ...from('prod'), ...to({ name: 'prod' }) }),
      application('edge', { ...from('edge'), ...to({ server: 'https://edge.example.com' }) }),
    ],
    'root.yaml': application('root', from('apps')),
  };

  helmTest.for([
    [[], ['home:1'], 'Application/edge (https://edge.example.com), Application/inner (prod)'],
    [['prod'], ['inner:1', 'prod:1'], 'Application/edge (https://edge.example.com), Application/home (in-cluster)'],
    [
      ['https://Edge.example.com/', 'in-cluster'],
      ['edge:1', 'home:1'],
      ': Application/inner (prod), Application/prod (prod);',
    ],
  ])(
    '%j follows the root to its own Applications, and names the rest in one warning',
    async ([destination, images, named]) => {
      const run = await planRepository(files, { destination });

      expect(imagesFor(run)).toEqual(images);
      expect(run.warnings).toEqual([expect.stringContaining(named)]);
    },
  );

  helmTest('a parent on another cluster is named if it has workloads of its own', async () => {
    const run = await planRepository({ ...files, 'apps/pod.yaml': app('tool:1') }, { destination: 'prod' });

    expect(imagesFor(run)).toEqual(['inner:1', 'prod:1']);
    expect(run.warnings).toEqual([expect.stringContaining('Application/root (in-cluster)')]);
  });

  helmTest('what cannot be rendered for another cluster is no refusal', async () => {
    const unknown = { source: { repoURL: 'https://git.example.com/other', path: '.' } };
    const root = [application('far', { ...unknown, ...to({ name: 'far' }) }), application('hub', unknown), app('a:1')];
    const run = await planRepository({ 'root.yaml': root }, { destination: 'prod' });

    expect(imagesFor(run)).toEqual(['a:1']);
    expect(run.warnings.join()).toMatch(/Application\/hub cannot be searched/);
    expect(run.warnings.join()).not.toMatch(/far cannot be searched/);
  });
});

describe('what cannot be rendered', () => {
  const files = {
    'web/pod.yaml': app('web:1'),
    'jsonnet/main.jsonnet': '{}',
    'claimed/helmfile.yaml': { releases: [] },
    'broken/pod.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: [',
    ...chart('chart'),
    'root.yaml': [
      application('web', from('web')),
      application('bad-plugin', from('web', { plugin: { name: 'vault' } })),
      application('bad-jsonnet', from('jsonnet')),
      application('bad-claimed', from('claimed')),
      application('bad-syntax', from('broken')),
      application('bad-path', from('absent')),
      application('bad-values', from('chart', { helm: { valueFiles: ['absent.yaml'] } })),
      application('bad-inline', from('chart', { helm: { values: 'a: [' } })),
      application('bad-repo', { source: { repoURL: 'https://me:hunter2@git.example.com/other', path: '.' } }),
      application('bad-empty', {}),
    ],
  };

  helmTest('is named all at once, each in a line of its own', async () => {
    const run = await planRepository(files);

    expectRefused(
      run,
      /plugin vault/,
      /Jsonnet/,
      /helmfile.yaml there needs a plugin/,
      /source to https:\/\/git.example.com\/other=DIR/,
    );
    expect(run.problems.map(({ message }) => message.split(' ')[0])).toEqual(
      files['root.yaml'].slice(1).map(({ metadata }) => `Application/${metadata.name}`),
    );
    expect(run.output).not.toContain('hunter2');
  });

  helmTest.for([{ 'ignore-kinds': 'Application/bad-*' }, { 'on-unread': 'warn' }])(
    'is passed over with %j',
    async (options) => {
      expect(imagesFor(await planRepository(files, options))).toEqual(['web:1']);
    },
  );
});

describe('nothing outside the source is read', () => {
  const helm = (settings) => from('chart', { helm: settings });

  helmTest.for([
    ['a path', () => from('..')],
    ['an absolute path', (outside) => from(join(outside, '..'))],
    ['a linked manifest', () => from('dir')],
    ['a linked override file', () => from('overridden')],
    [
      'a values file',
      (outside) => helm({ valueFiles: [`../../../../../../..${outside}`], ignoreMissingValueFiles: true }),
    ],
    ['a linked values file', () => helm({ valueFiles: ['../dir/link.yaml'] })],
    ['a glob of values files', () => helm({ valueFiles: ['../dir/*.yaml'] })],
    ['a file URL', (outside) => helm({ valueFiles: [`file://${outside}`] })],
    ['a path after a URL', (outside) => helm({ valueFiles: [`http://127.0.0.1:1/a,${outside}`] })],
    ['a file parameter', () => helm({ fileParameters: [{ name: 'tags.a', path: '/dir/link.yaml' }] })],
    [
      "a file parameter's name",
      (outside) => helm({ fileParameters: [{ name: `x=${outside},y`, path: 'values.yaml' }] }),
    ],
    ['a component', (outside) => from('web', { kustomize: { components: [join(outside, '..')] } })],
  ])('through %s', async ([, spec]) => {
    const outside = file({ ...app('leaked:1'), tags: { leaked: '1' } });
    const root = folder({
      ...chart('chart', { a: '1' }),
      'dir/keep': '',
      'overridden/keep': '',
      'web/kustomization.yaml': { resources: [] },
      'root.yaml': application('shop', spec(outside)),
    });
    symlinkSync(outside, join(root, 'dir/link.yaml'));
    symlinkSync(outside, join(root, 'overridden/.argocd-source.yaml'));
    const run = await plan({ manifests: join(root, 'root.yaml'), source: `${REPO}=${root}` });

    expectRefused(run, /Application\/shop/, /leads outside|cannot be fetched|no valid name/);
    expect(run.output).not.toContain('leaked');
  });
});

const project = (namespace) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AppProject',
  metadata: { name: 'all', namespace },
});

helmTest.for([
  ['team', [], ['web', 'team_web'], 'web:team_web'],
  ['team', [project('cd')], ['web'], 'web:chart'],
  ['cd', [project('cd')], ['web', 'cd_web'], 'web:web'],
  ['cd', [], ['web'], 'web:web'],
])(
  "outside Argo CD's namespace an Application is called NAMESPACE_NAME: %#",
  async ([namespace, others, names, image]) => {
    const override = { helm: { parameters: [{ name: 'tags.web', value: '$ARGOCD_APP_NAME' }] } };
    const run = await planRepository({
      ...chart('chart', { web: 'chart' }),
      ...Object.fromEntries(names.map((name) => [`chart/.argocd-source-${name}.yaml`, override])),
      'root.yaml': [{ ...application('web', from('chart')), metadata: { name: 'web', namespace } }, ...others],
    });

    expect(imagesFor(run)).toEqual([image]);
  },
);
