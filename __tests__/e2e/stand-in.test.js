import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { dump } from 'js-yaml';
import { expect } from 'vitest';
import { isInstalled } from '../../scripts/lib/commands.js';
import { runLab } from '../../scripts/lib/lab.js';
import {
  cluster,
  createHub,
  deployment,
  expectNothingLeft,
  expectStored,
  FIXTURE_CHART,
  HELPER_IMAGE,
  lab,
  nameAndTag,
  ROOT,
  RUNNABLE,
  slowTest,
  test,
} from './harness/index.js';

/** Runs a shell line in which `helm` is the stand-in, linked on the PATH before the real Helm. */
function shell(scene, version = 4) {
  const folder = scene.path('bin');
  mkdirSync(folder);
  symlinkSync(join(ROOT, 'dist/helm.js'), join(folder, 'helm'));
  const PATH = [folder, ...(version === 3 ? [join(lab.helm3, '..')] : []), lab.bin, process.env.PATH].join(delimiter);
  const base = {
    PATH,
    KUBECONFIG: scene.defaults.kubeconfig,
    KUBE_PREPULL_HELPER_IMAGE: HELPER_IMAGE,
    CHART: FIXTURE_CHART,
    NS: scene.namespace,
  };
  return (line, { env, input } = {}) => scene.spawn(['bash', '-c', line], { env: { ...base, ...env }, input }).done;
}

const ranHook = ({ stdout }) => (JSON.parse(stdout).hooks ?? []).some(({ kind }) => kind === 'DaemonSet');

test.for([3, 4])(
  'pulls for what Helm %i is given on standard input, in a pipe, or from the last release',
  async (version, { scene }) => {
    const [hub, run] = [await createHub(scene), shell(scene, version)];
    const upgrade = 'helm upgrade --install $NS $CHART -n $NS -o json';
    const expectDeployed = async (done, images) => {
      expect([done.code, ranHook(done)]).toEqual([0, false]);
      expect(done.stderr).toContain('Pulled 2 images on 1 node');
      await expectStored({ images, nodes: hub.nodes });
      expect(JSON.parse(await hub.helm('get', 'values', hub.release, '-o', 'json')).singleuser.image).toEqual(
        nameAndTag(images[0]),
      );
    };

    await expectDeployed(await run(`${upgrade} -f -`, { input: dump(hub.values) }), hub.images);

    await hub.changeImage();
    await expectDeployed(await run(`${upgrade} --values <(cat ${hub.valuesFile})`), hub.images);

    const image = await scene.image();
    await expectDeployed(await run(`${upgrade} --reuse-values --set singleuser.image.name=${nameAndTag(image).name}`), [
      image,
    ]);

    expect((await run(upgrade)).stderr).toContain('Skipped');
    await expectNothingLeft(scene);
  },
);

test.for([3, 4])(
  "pulls what Helm %i's post-renderer makes, in a namespace that is yet to be made",
  async (version, { scene }) => {
    const [written, rewritten, namespace] = [scene.reference(), await scene.image(), `${scene.namespace}-new`];
    scene.defer(() => cluster.delete('namespaces', namespace));
    const chart = scene.path('chart');
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), dump({ apiVersion: 'v2', name: 'app', version: '1.0.0' }));
    const spec = {
      nodeSelector: { 'kubernetes.io/hostname': scene.node },
      containers: [{ name: 'app', image: written }],
    };
    const needsCluster =
      '{{ if not (.Capabilities.APIVersions.Has "apps/v1/DaemonSet") }}{{ fail "no capabilities" }}{{ end }}\n';
    writeFileSync(
      join(chart, 'templates/app.yaml'),
      needsCluster + dump({ apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 'app' }, template: { spec } }),
    );
    const script = scene.file('rewrite', `#!/bin/sh\nsed 's|${written}|${rewritten}|'\n`, 0o700);
    const plugins = scene.path('plugins');
    mkdirSync(join(plugins, 'rewrite'), { recursive: true });
    const plugin = {
      apiVersion: 'v1',
      type: 'postrenderer/v1',
      name: 'rewrite',
      version: '1.0.0',
      runtime: 'subprocess',
      runtimeConfig: { platformCommand: [{ command: script }] },
    };
    writeFileSync(join(plugins, 'rewrite/plugin.yaml'), dump(plugin));

    const line = `helm install app ${chart} --namespace ${namespace} --create-namespace --kube-context lab --post-renderer ${version === 3 ? script : 'rewrite'}`;
    const done = await shell(scene, version)(line, { env: version === 4 ? { HELM_PLUGINS: plugins } : {} });

    expect([done.code, done.stdout]).toEqual([0, expect.stringContaining('STATUS: deployed')]);
    await expectStored({ images: [rewritten], nodes: [scene.node] });
  },
);

slowTest.for([3, 4])(
  "Helm %i's rollback warms a hub's earlier images, and leaves its key right",
  async (version, { scene }) => {
    const [hub, run] = [await createHub(scene), shell(scene, version)];
    const first = { images: [...hub.images], values: scene.file('first.yaml', dump(hub.values)) };
    const upgrade = (values) => run(`helm -v 1 upgrade --install $NS $CHART -n $NS -o json -f ${values}`);
    expect((await upgrade(first.values)).stderr).toContain('Pulled 2 images');
    await hub.changeImage();
    expect((await upgrade(hub.valuesFile)).stderr).toContain('Pulled 2 images');
    await runLab('forget', scene.node.replace('node-', ''), first.images[0]);

    const rollback = await run('helm rollback $NS -n $NS');

    expect(rollback).toMatchObject({ code: 0, stderr: expect.stringMatching(/^(?!.*warning).*Pulled 2 images/s) });
    await expectStored({ images: first.images, nodes: hub.nodes });
    const again = await upgrade(first.values);
    expect([again.code, ranHook(again), again.stderr]).toEqual([0, false, expect.stringContaining('Skipped')]);
  },
);

/** A chart whose pods only name their images, one for each hook in `hooks` and one for the release itself. */
function templatesChart(scene, hooks) {
  const chart = scene.path('chart');
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), dump({ apiVersion: 'v2', name: 'app', version: '1.0.0' }));
  for (const name of ['app', ...hooks]) {
    const annotations = name === 'app' ? { note: '{{ `{{ text }}` }}' } : { 'helm.sh/hook': name };
    const spec = {
      nodeSelector: { 'kubernetes.io/hostname': scene.node },
      containers: [{ name: 'app', image: `{{ index .Values "${name}" }}` }],
    };
    const object = { apiVersion: 'v1', kind: 'PodTemplate', metadata: { name, annotations }, template: { spec } };
    writeFileSync(join(chart, `templates/${name}.yaml`), dump(object, { lineWidth: -1 }));
  }
  return chart;
}

slowTest.for([3, 4])(
  "Helm %i's rollback to a revision warms the hooks that it runs, and no others",
  async (version, { scene }) => {
    const [run, app, hook, missing] = [
      shell(scene, version),
      await scene.image(),
      await scene.image(),
      scene.reference(),
    ];
    const real = `${version === 3 ? lab.helm3 : join(lab.bin, 'helm')} upgrade --install app ${templatesChart(scene, ['post-rollback', 'pre-upgrade'])} -n $NS`;
    const deploy = (image, rollbackHook) =>
      `${real} --set app=${image},post-rollback=${rollbackHook},pre-upgrade=${missing}`;
    expect((await run([deploy(app, hook), deploy(app, missing), deploy(missing, missing)].join(' && '))).code).toBe(0);

    expect(await run('helm rollback app 1 -n $NS')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('Pulled 2 images'),
    });
    await expectStored({ images: [app, hook], nodes: [scene.node] });

    expect((await run('helm rollback app 2 -n $NS --no-hooks')).code).toBe(0);
    expect(await run('helm rollback app 99 -n $NS')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Error: .*99/m),
    });
  },
);

test('after Helm it tells whether the containers found their images', async ({ scene }) => {
  const chart = templatesChart(scene, []);
  const app = deployment({ images: [await scene.image(RUNNABLE)], nodes: [scene.node] });
  writeFileSync(join(chart, 'templates/app.yaml'), dump(app));

  const done = await shell(scene)(`helm install app ${chart} -n $NS --wait`);

  expect([done.code, done.stderr]).toEqual([0, expect.stringContaining('1 container started, 1 found the image')]);
  expect(done.stdout).not.toContain('Since the pull');
});

test.skipIf(!isInstalled('helmfile'))('warnings are seen under helmfile', async ({ scene }) => {
  const values = [{ app: await scene.image() }];
  const releases = [{ name: 'app', namespace: scene.namespace, chart: templatesChart(scene, []), values }];
  const helmfile = scene.file('helmfile.yaml', dump({ releases }));
  const env = { KUBE_PREPULL_NODE_SELECTOR: 'pool=none', HELMFILE_UPGRADE_NOTICE_DISABLED: '1' };

  const done = await shell(scene)(`helmfile --file ${helmfile} sync`, { env });

  expect(done).toMatchObject({ code: 0, stderr: expect.stringMatching(/kube-prepull warning: .*no node/i) });
});

slowTest('a failed pull keeps Helm from running, unless fail-on-error is false', async ({ scene }) => {
  const values = { singleuser: { image: nameAndTag(scene.reference()) }, prePuller: { hook: { enabled: false } } };
  const [hub, run] = [await createHub(scene, { values }), shell(scene)];
  const install = `helm install $NS $CHART -n $NS -f ${hub.valuesFile}`;

  expect(await run(install)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('does not exist') });
  expect(await hub.helm('list', '-q')).toBe('');

  expect((await run(install, { env: { KUBE_PREPULL_FAIL_ON_ERROR: 'false' } })).code).toBe(0);
  expect(await hub.helm('list', '-q')).toContain(hub.release);
});

test("anything else goes straight through, with its arguments, input and Helm's exit code", async ({ scene }) => {
  const [run, seen] = [shell(scene), scene.path('seen')];
  const helm = scene.file('helm', `#!/bin/sh\nprintf '[%s]' "$@" >${seen}\ncat\nexit 7\n`, 0o700);

  const done = await run(`helm upgrade a 'b c' --dry-run --set 'x=$(id)' ''`, {
    env: { KUBE_PREPULL_HELM_PATH: helm },
    input: 'given',
  });

  expect(done).toMatchObject({ code: 7, stdout: 'given', stderr: '' });
  expect(readFileSync(seen, 'utf8')).toBe('[upgrade][a][b c][--dry-run][--set][x=$(id)][]');
  expect((await run('helm template a $CHART -f <(echo "fullnameOverride: piped")')).stdout).toContain('piped-hub');
  expect(await scene.requests()).toEqual([]);
});
