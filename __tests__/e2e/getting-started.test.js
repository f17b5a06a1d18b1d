// Follows docs/getting-started.md as a new user would: its files, its commands and its workflow, on the lab.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { dump, load } from 'js-yaml';
import { expect } from 'vitest';
import { MAJOR_TAG, REPOSITORY } from '../../scripts/lib/repository.js';
import { adminKubeconfig } from './harness/api.js';
import {
  cluster,
  expectStored,
  HELPER_IMAGE,
  lab,
  NODES,
  objects,
  pushImage,
  ROOT,
  RUNNABLE,
  test,
} from './harness/index.js';

const { registry, username, password } = lab.privateRegistry;
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const snippets = (text, language) =>
  [...text.matchAll(/^```(\w+)\n([\s\S]*?)^```$/gm)].flatMap(([, own, body]) => (own === language ? [body] : []));

const COMMIT = 'git init -q && git add . && git -c user.name=lab -c user.email=lab@lab.test commit -qm Start';
const ACT = `act push -P ubuntu-latest=-self-hosted -s KUBECONFIG --action-offline-mode --no-cache-server \
  --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1`;

const NPM_OFFLINE = { npm_config_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };

function write(path, content, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** Where only the lab can be reached. */
async function shell(scene, cwd, script, env = {}) {
  const PATH = [join(scene.dir, 'bin'), dirname(lab.node24), lab.bin, process.env.PATH].join(delimiter);
  const command = ['nsenter', `--net=${lab.network}`, 'bash', '-eo', 'pipefail', '-c', script];
  const run = await scene.spawn(command, { cwd, env: { PATH, ...NPM_OFFLINE, ...env }, mayBeSilent: true }).done;
  expect(run.code, run.output).toBe(0);
  return run;
}

async function publish(scene) {
  const folder = scene.path('published');
  const { files } = JSON.parse(read('package.json'));
  for (const name of ['package.json', 'action.yml', ...files])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  await shell(scene, folder, COMMIT);
  return folder;
}

/** The lab has no Docker, so these actions do nothing, and the test pushes the image. */
function dockerStandIns(scene, workflow) {
  const folder = scene.path('docker-action');
  write(join(folder, 'action.yml'), dump({ runs: { using: 'composite', steps: [{ shell: 'bash', run: 'true' }] } }));
  const used = workflow.jobs.deploy.steps.map(({ uses }) => uses).filter((uses) => uses?.startsWith('docker/'));
  return { folder, flags: used.map((uses) => `--local-repository ${uses}=${folder}`).join(' ') };
}

test.for([
  ['a tarball', (published) => `"$(npm pack --silent ${published})"`],
  ['a Git address', (published) => `git+file://${published}`],
])('installed from %s, the page leads to a deploy that downloads nothing', async ([, addressOf], { scene }) => {
  const namespace = `${scene.namespace}-shop`;
  scene.defer(() => cluster.delete('namespaces', namespace));
  for (const kind of ['clusterroles', 'clusterrolebindings'])
    scene.defer(() => cluster.delete(kind, `kube-prepull-${namespace}`));
  const onLab = (text) =>
    text
      .replaceAll('shop', namespace)
      .replaceAll('ghcr.io/acme', `${registry}/${namespace}`)
      .replaceAll('ghcr.io', registry)
      .replace('--replace-images', `--helper-image ${HELPER_IMAGE} $&`);
  const page = read('docs/getting-started.md');
  const [published, project, secret] = [await publish(scene), scene.path('project'), scene.path('secret')];
  for (const file of snippets(page, 'yaml').filter((text) => text.startsWith('# '))) {
    write(join(project, /^# (.*)/.exec(file)[1]), file);
  }
  write(join(scene.dir, 'bin/gh'), `#!/bin/sh\n[ "$*" = 'secret set KUBECONFIG' ] && cat >${secret}\n`, 0o755);
  const [install, ...commands] = snippets(page, 'sh');
  const byHand = onLab('ghcr.io/acme/web:1.0');
  await pushImage(byHand, RUNNABLE);

  await shell(scene, scene.dir, install.replace(/https:\S+/, `--prefix . ${addressOf(published)}`));
  const env = { KUBECONFIG: adminKubeconfig, REGISTRY_USER: username, REGISTRY_TOKEN: password };
  await shell(scene, project, onLab(commands.join('\n')), env);

  await expectStored({ images: [byHand], nodes: NODES });

  const workflow = load(onLab(read('examples/deploy.yml')));
  const action = `${REPOSITORY}@${MAJOR_TAG}`;
  workflow.jobs.deploy.steps.find(({ uses }) => uses === action).with['helper-image'] = HELPER_IMAGE;
  write(join(project, '.github/workflows/deploy.yml'), dump(workflow));
  const docker = dockerStandIns(scene, workflow);
  await shell(scene, docker.folder, COMMIT);
  const sha = (await shell(scene, project, `${COMMIT} && git rev-parse HEAD`)).stdout.trim();
  const built = onLab(`ghcr.io/acme/web:${sha}`);
  await pushImage(built, RUNNABLE);

  const run = await shell(scene, project, `${ACT} ${docker.flags} --local-repository ${action}=${published}`, {
    KUBECONFIG: readFileSync(secret, 'utf8'),
    ACT_DISABLE_VERSION_CHECK: '1',
  });

  expect(run.output).toContain('Pulled 1 image on 3 nodes');
  expect(run.output).not.toContain('::warning');
  const events = (await objects(namespace).list('events')).filter(({ involvedObject }) =>
    involvedObject.name.startsWith('web-'),
  );
  const reasons = events.map(({ reason }) => reason);
  expect(reasons.filter((reason) => reason === 'Started')).toHaveLength(3);
  expect(reasons).not.toContain('Pulling');
  expect(events.find(({ reason }) => reason === 'Pulled').message).toContain(built);
});
