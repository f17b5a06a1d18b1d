// A release of the real JupyterHub chart, whose hook is the peer.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pushImage } from '../../scripts/lib/images.js';
import { ADMIN_KUBECONFIG } from './api.js';
import { timed } from './process.js';
import { NAMESPACE } from './product.js';
import { scratch } from './scratch.js';

const AWAITER = 'registry.test/bench/image-awaiter:1';
const API_SERVICE_IP = '10.96.0.1';

function nameAndTag(image) {
  const colon = image.lastIndexOf(':');
  return { name: image.slice(0, colon), tag: image.slice(colon + 1) };
}

/** A values file for these images: the users', the network tools', and any extra. The hub itself never starts. */
export function valuesFor([user, tools, ...extra]) {
  const nodeSelector = { 'bench.test/nowhere': 'true' };
  const values = {
    hub: { nodeSelector },
    proxy: { chp: { nodeSelector }, service: { type: 'ClusterIP' } },
    scheduling: { userScheduler: { enabled: false } },
    singleuser: { image: nameAndTag(user), networkTools: { image: nameAndTag(tools) } },
    prePuller: {
      hook: { image: nameAndTag(AWAITER) },
      continuous: { enabled: false },
      extraImages: Object.fromEntries(extra.map((image, index) => [`extra-${index}`, nameAndTag(image)])),
    },
  };
  return scratch('values.json', JSON.stringify(values));
}

/** Pushes the awaiter, and gives a copy of the chart in which it finds the API server, as the lab has no DNS. */
export async function prepareHook(chart, awaiter) {
  await pushImage(AWAITER, { shell: false, files: { 'image-awaiter': readFileSync(awaiter) } });
  const copy = scratch('chart');
  cpSync(chart, copy, { recursive: true });
  const job = join(copy, 'templates/image-puller/job.yaml');
  const [text, anchor] = [readFileSync(job, 'utf8'), /^( +)restartPolicy: Never$/m];
  assert.match(text, anchor, "the chart's awaiter Job has no restartPolicy to put hostAliases beside");
  const aliases = `hostAliases: [{ip: ${API_SERVICE_IP}, hostnames: [kubernetes.default.svc]}]`;
  writeFileSync(job, text.replace(anchor, `$&\n$1${aliases}`));
  return { chart: copy, awaiterImage: AWAITER };
}

export function helm(...args) {
  return timed(['helm', ...args, '--namespace', NAMESPACE], { KUBECONFIG: ADMIN_KUBECONFIG });
}

/** `helm upgrade --install`, which must run the hook if and only if it is on. */
export async function upgrade({ release, chart, values }, { hook }) {
  const flags = ['--values', values, '--set', `prePuller.hook.enabled=${hook}`, '--output', 'json'];
  const run = await helm('upgrade', '--install', release, chart, ...flags);
  const ranHook = (JSON.parse(run.stdout).hooks ?? []).some(({ kind }) => kind === 'DaemonSet');
  assert.equal(ranHook, hook, `the chart's hook ${ranHook ? 'ran' : 'did not run'}`);
  return run;
}
