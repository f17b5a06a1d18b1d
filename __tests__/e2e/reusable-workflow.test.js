import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { dump, load } from 'js-yaml';
import { expect } from 'vitest';
import {
  CHART_KEY,
  createHub,
  expectNothingLeft,
  expectStored,
  HELPER_IMAGE,
  lab,
  NODES,
  nameAndTag,
  ROOT,
  test,
} from './harness/index.js';

const OFFLINE =
  '--action-offline-mode --no-cache-server --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1';
const PRODUCT = ['action.yml', 'dist', 'examples', '.github/workflows/prepull.yml'];

async function repository(scene, folder, copies, files = {}) {
  mkdirSync(join(folder, '.github/workflows'), { recursive: true });
  for (const name of copies) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), dump(content));
  const commit = 'git -c user.name=lab -c user.email=lab@lab.test commit -qm Start';
  const run = await scene.spawn(['sh', '-c', `git init -q && git add . && ${commit} && git tag v1`], { cwd: folder })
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

test('a caller in another repository pulls a hub, then skips, and gets every output', async ({ scene }) => {
  const hub = await createHub(scene);
  const secretImage = await scene.image();
  const published = await repository(scene, join(scene.dir, 'forge/OWNER/kube-prepull'), PRODUCT);
  writeFileSync(join(scene.dir, '.gitconfig'), `[url "file://${scene.dir}/forge/"]\ninsteadOf = https://github.com/\n`);
  const outputs = scene.path('outputs.json');
  const call = (more) => ({
    uses: 'OWNER/kube-prepull/.github/workflows/prepull.yml@v1',
    with: {
      'action-source': 'OWNER/kube-prepull@v1',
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

  const flags = `-s CLUSTER -s VALUES --local-repository OWNER/kube-prepull@v1=${published}`;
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
