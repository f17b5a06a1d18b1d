// npm run demo: runs the real product three times on a throwaway cluster, or plans offline where none can run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { heading, isInstalled, run } from './lib/commands.js';
import { pushImage } from './lib/images.js';
import { explainMissing, installLab } from './lib/install.js';
import { lab, runLab, toolEnv } from './lib/lab.js';
import { startLab } from './lib/lab-lifetime.js';

const NODES = [1, 2, 3];
const HELPER = 'registry.test/busybox:1';
const NOTEBOOK = 'registry.test/demo/notebook';
const TOOLS = 'registry.test/fixture/network-tools:1';

const chart = '__tests__/fixtures/hub-chart';
const values = (tag) => [
  '--set-string',
  `singleuser.image.name=${NOTEBOOK}`,
  '--set-string',
  `singleuser.image.tag=${tag}`,
];
const hub = (tag) => ['--chart', chart, '--release', 'demo', ...values(tag)];

async function prepull(args, env) {
  console.log(`$ kube-prepull ${args.join(' ')}`);
  if (!(await run([process.execPath, 'dist/cli.js', ...args], { ...toolEnv(), ...env })))
    throw new Error('kube-prepull failed');
}

async function pull(title, tag, expected) {
  heading(title);
  const report = join(lab.state, 'report.json');
  const args = [...hub(tag), '--namespace', 'demo', '--create-namespace', '--helper-image', HELPER, '--report', report];
  await prepull(args, { KUBECONFIG: join(lab.state, 'runner.kubeconfig') });
  const { result } = JSON.parse(readFileSync(report, 'utf8'));
  if (result !== expected) throw new Error(`The result should be "${expected}", and is "${result}"`);
}

async function showStores() {
  console.log('\nThe notebook images that containerd holds:');
  for (const node of NODES) {
    const images = (await runLab('ctr', node, 'images', 'ls', '-q')).split('\n');
    console.log(`  node-${node}: ${images.filter((image) => image.startsWith(`${NOTEBOOK}:`)).join(', ')}`);
  }
}

async function onCluster() {
  heading(`Starting a throwaway cluster of ${NODES.length} nodes`);
  const stop = await startLab(NODES.length);
  try {
    for (const image of [HELPER, TOOLS]) await pushImage(image);
    for (const tag of ['2026.1', '2026.2']) await pushImage(`${NOTEBOOK}:${tag}`, { mb: 20 });
    await pull('1 of 3: a first deploy pulls', '2026.1', 'pulled');
    await showStores();
    await pull('2 of 3: the same deploy again is skipped', '2026.1', 'skipped');
    await pull('3 of 3: one image has changed', '2026.2', 'pulled');
    await showStores();
  } finally {
    heading('Taking the cluster down');
    stop();
  }
}

async function offline(missing) {
  console.log(explainMissing(missing));
  heading('An offline plan instead');
  const source = isInstalled('helm', toolEnv().PATH) ? hub('2026.1') : ['--images', `${NOTEBOOK}:2026.1,${TOOLS}`];
  await prepull(['plan', '--offline', ...source]);
}

// dist/ is committed and needs no node_modules, so only the lab is installed.
try {
  const missing = await installLab();
  await (missing.length === 0 ? onCluster() : offline(missing));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
