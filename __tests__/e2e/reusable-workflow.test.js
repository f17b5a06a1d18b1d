import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { dump, load, loadAll } from 'js-yaml';
import { expect } from 'vitest';
import { MAJOR_TAG, REPOSITORY } from '../../scripts/lib/repository.js';
import {
  CHART_KEY,
  cluster,
  createHub,
  deployment,
  expectNoDownload,
  expectNothingLeft,
  expectStored,
  HELPER_IMAGE,
  imagesOn,
  lab,
  NODES,
  nameAndTag,
  objects,
  ROOT,
  RUNNABLE,
  slowTest,
  test,
  tokenFor,
} from './harness/index.js';

const OFFLINE =
  '--action-offline-mode --no-cache-server --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1';
const PRODUCT = ['action.yml', 'dist', 'examples', '.github/workflows/prepull.yml'];

async function repository(scene, folder, copies, files = {}) {
  mkdirSync(join(folder, '.github/workflows'), { recursive: true });
  for (const name of copies) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : dump(content));
  }
  const commit = 'git -c user.name=lab -c user.email=lab@lab.test commit -qm Start';
  const run = await scene.spawn(['sh', '-c', `git init -q && git add . && ${commit} && git tag v2`], { cwd: folder })
    .done;
  expect(run.code, run.output).toBe(0);
  return folder;
}

/** Runs an act command line on Node 24, where only the lab can be reached. */
function act(scene, cwd, command, env) {
  const PATH = [dirname(lab.node24), process.env.PATH].join(delimiter);
  return scene.spawn(['nsenter', `--net=${lab.network}`, 'bash', '-c', `${command} ${OFFLINE}`], {
    cwd,
    env: { PATH, ACT_DISABLE_VERSION_CHECK: '1', ...env },
  }).done;
}

test("the manual's act command pulls, and skips when it is run again", async ({ scene }) => {
  const image = await scene.image();
  const [, documented] = /```sh\n(act [^`]*)\n```/.exec(readFileSync(join(ROOT, 'docs/workflow.md'), 'utf8'));
  const command = `${documented.replace('redis:7', image)} --input helper-image=${HELPER_IMAGE}`;
  const clone = await repository(scene, scene.path('clone'), PRODUCT);
  const env = { KUBECONFIG: scene.kubeconfig({ namespace: scene.namespace }) };

  for (const result of ['pulled', 'skipped']) {
    const run = await act(scene, clone, command, env);
    expect(run.code).toBe(0);
    expect(run.output).toContain(`The result is ${result}, for checksum ${(await scene.record()).checksum}`);
  }
  await expectStored({ images: [image], nodes: NODES });
  await expectNothingLeft(scene);
});

slowTest('a caller in another repository pulls a hub, then skips, and gets every output', async ({ scene }) => {
  const hub = await createHub(scene);
  const secretImage = await scene.image();
  const published = await repository(scene, join(scene.dir, 'forge/OWNER/kube-prepull'), PRODUCT);
  writeFileSync(join(scene.dir, '.gitconfig'), `[url "file://${scene.dir}/forge/"]\ninsteadOf = https://github.com/\n`);
  const outputs = scene.path('outputs.json');
  const call = (more) => ({
    uses: 'OWNER/kube-prepull/.github/workflows/prepull.yml@v2',
    with: {
      'action-source': 'OWNER/kube-prepull@v2',
      chart: hub.options.chart,
      release: hub.release,
      values: 'config.yaml',
      namespace: scene.namespace,
      'helper-image': HELPER_IMAGE,
      ...more,
    },
    secrets: { kubeconfig: '${{ secrets.CLUSTER }}', secret_values: '${{ secrets.VALUES }}' },
  });
  const jobs = {
    first: call({ environment: 'staging' }),
    again: { needs: 'first', ...call({ 'runs-on': '["ubuntu-latest"]' }) },
    read: {
      needs: ['first', 'again'],
      'runs-on': 'ubuntu-latest',
      steps: [{ env: { NEEDS: '${{ toJSON(needs) }}' }, run: `printenv NEEDS >"${outputs}"` }],
    },
  };
  const caller = await repository(scene, scene.path('caller'), [], {
    'config.yaml': hub.values,
    '.github/workflows/deploy.yml': { on: 'push', jobs },
  });

  const flags = `-s CLUSTER -s VALUES --local-repository OWNER/kube-prepull@v2=${published}`;
  const run = await act(scene, caller, `act push -P ubuntu-latest=-self-hosted ${flags}`, {
    CLUSTER: readFileSync(scene.defaults.kubeconfig).toString('base64'),
    VALUES: JSON.stringify({ prePuller: { extraImages: { more: nameAndTag(secretImage) } } }),
  });

  expect(run.code).toBe(0);
  const { first, again } = JSON.parse(readFileSync(outputs, 'utf8'));
  const images = [...hub.images, secretImage];
  const { checksum } = await scene.record(hub.record);
  expect(Object.keys(first.outputs).sort()).toEqual(
    Object.keys(load(readFileSync(join(ROOT, 'action.yml'), 'utf8')).outputs).sort(),
  );
  expect(first.outputs).toMatchObject({ result: 'pulled', changed: 'true', checksum, 'nodes-ready': '1' });
  expect(first.outputs['chart-checksum']).toBe((await hub.configMap()).data[CHART_KEY]);
  expect(JSON.parse(first.outputs.images)).toEqual(images.toSorted());
  expect(again.outputs).toMatchObject({ result: 'skipped', changed: 'false', 'previous-checksum': checksum });
  expect(run.output).toContain('Success - Post kube-prepull');
  expect(run.output).not.toContain(scene.token);
  await expectStored({ images, nodes: hub.nodes });
  await expectNothingLeft(scene);
});

/** The lab cannot reach GitHub for the artifact actions, so these pass the one file through a folder. */
async function artifactActions(scene) {
  const store = scene.path('artifact');
  const scripts = {
    'upload-artifact@v4': `cp "\${{ inputs.path }}" ${store}`,
    'download-artifact@v5': `cp ${store} plan.json`,
  };
  const flags = Object.entries(scripts).map(async ([name, run]) => {
    const action = {
      name,
      inputs: { name: {}, path: {} },
      runs: { using: 'composite', steps: [{ shell: 'bash', run }] },
    };
    return `--local-repository actions/${name}=${await repository(scene, scene.path('action'), [], { 'action.yml': action })}`;
  });
  return (await Promise.all(flags)).join(' ');
}

test("the GitOps example pulls a pull request's private image, as the account that it prints", async ({ newScene }) => {
  const [scene, shop] = [await newScene(), await newScene()];
  const { registry, username, password } = lab.privateRegistry;
  const stringData = { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) };
  await shop.objects.create('secrets', {
    metadata: { name: 'login' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData,
  });
  const [unchanged, fresh] = [await scene.image(), await scene.image({ registry, ...RUNNABLE })];
  const app = (name, image) =>
    deployment({
      name,
      namespace: shop.namespace,
      images: [image],
      nodes: [scene.node],
      spec: { imagePullSecrets: [{ name: 'login' }] },
    });
  const example = readFileSync(join(ROOT, 'examples/gitops.yml'), 'utf8')
    .replaceAll('namespace: prepull', `namespace: ${scene.namespace}`)
    .replace(/^( +)from-plan: .*$/m, `$&\n$1helper-image: ${HELPER_IMAGE}`);
  const checkout = await repository(scene, scene.path('gitops'), [], {
    '.github/workflows/prepull.yml': example,
    'clusters/production/other.yaml': app('other', unchanged),
    'clusters/production/app.yaml': app('app', scene.reference(registry)),
  });
  const sha = (await scene.spawn(['git', 'rev-parse', 'HEAD'], { cwd: checkout }).done).stdout.trim();
  writeFileSync(join(checkout, 'clusters/production/app.yaml'), dump(app('app', fresh)));
  const rules = await scene.cli({ mode: 'rbac', manifests: join(checkout, 'clusters/production') });
  for (const object of loadAll(rules.stdout).filter(Boolean)) {
    const [resource, { name, namespace }] = [`${object.kind.toLowerCase()}s`, object.metadata];
    await objects(namespace).create(resource, object);
    if (!namespace) scene.defer(() => cluster.delete(resource, name));
  }
  const CLUSTER = readFileSync(
    scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'kube-prepull') } }),
    'utf8',
  );
  const event = scene.file('event.json', { pull_request: { base: { sha }, head: { repo: { fork: false } } } });
  const published = await repository(scene, scene.path('product'), PRODUCT);
  const actions = `--local-repository ${REPOSITORY}@${MAJOR_TAG}=${published} ${await artifactActions(scene)}`;

  const command = `act pull_request -e ${event} -P ubuntu-latest=-self-hosted -s KUBECONFIG="$CLUSTER" ${actions}`;
  const run = await act(scene, checkout, command, { CLUSTER });

  expect(run.code, run.output).toBe(0);
  expect(run.output).toContain('Pulled 1 image on 1 node');
  expect(run.output).not.toMatch(/::warning/);
  await expectNoDownload(shop, app('app', fresh));
  expect(await imagesOn(scene.node)).not.toContain(unchanged);
  expect(await scene.record()).toBeUndefined();
});

test("the reusable workflow's base has the history that it needs", async ({ scene }) => {
  const published = await repository(scene, join(scene.dir, 'forge/OWNER/kube-prepull'), PRODUCT);
  const { steps } = load(readFileSync(join(published, '.github/workflows/prepull.yml'), 'utf8')).jobs.prepull;
  // act copies the caller's folder in place of a checkout, so the depth that a runner would be given is printed.
  const depth = { env: { DEPTH: steps[0].with['fetch-depth'] }, run: 'echo "depth=$DEPTH"' };
  const jobs = { depth: { 'runs-on': 'ubuntu-latest', steps: [depth] } };
  const on = { workflow_dispatch: { inputs: { base: { type: 'string' } } } };
  const caller = await repository(scene, scene.path('caller'), [], { '.github/workflows/depth.yml': { on, jobs } });
  const outputWith = async (flags) =>
    (await act(scene, caller, `act workflow_dispatch -P ubuntu-latest=-self-hosted ${flags}`)).output;

  expect(await outputWith('--input base=origin/main')).toContain('depth=0');
  expect(await outputWith('')).toContain('depth=1');
});
