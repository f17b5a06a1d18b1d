// Installs what a fresh clone lacks. It imports no package, since there may be none yet.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { heading, isInstalled, ROOT, run } from './commands.js';
import { clientsInstalled, lab, serversInstalled } from './lab.js';

const PROGRAMS = { ip: 'iproute2', nsenter: 'util-linux', unshare: 'util-linux', openssl: 'openssl', curl: 'curl' };

export async function installPackages() {
  if (existsSync(join(ROOT, 'node_modules'))) return;
  heading('npm ci');
  if (!(await run(['npm', 'ci', '--include=dev']))) throw new Error('npm ci failed');
}

/** Installs as much of the lab as this machine allows. Gives what keeps a cluster from running, if anything. */
export async function installLab({ clientsOnly = false } = {}) {
  if (process.platform !== 'linux') return [`Linux (this is ${process.platform})`];
  const missing = whatIsMissing();
  const part = clientsOnly || missing.length > 0 ? ['clients'] : [];
  const installed = clientsInstalled() && (part.length > 0 || serversInstalled());
  if (installed || !(clientsInstalled() || isInstalled('micromamba'))) return missing;
  heading("Installing the lab's programs, once");
  return (await run([lab.script, 'install', ...part]))
    ? missing
    : [...missing, 'its programs (the install failed; see above)'];
}

function whatIsMissing() {
  const path = `${process.env.PATH}:/usr/sbin:/sbin`;
  const missing = Object.entries(PROGRAMS)
    .filter(([program]) => !isInstalled(program, path))
    .map(([program, source]) => `${program} (from the package ${source})`);
  if (process.getuid() !== 0) missing.push('root (try: sudo env "PATH=$PATH" npm ...)');
  else if (isInstalled('unshare') && spawnSync('unshare', ['--net', '--mount', 'true']).status !== 0) {
    missing.push('the right to make network and mount namespaces (in a container: --privileged)');
  }
  if (!clientsInstalled() && !isInstalled('micromamba'))
    missing.push('micromamba (to fetch Kubernetes, Helm and act from conda-forge)');
  if (!serversInstalled() && !isInstalled('apt-get'))
    missing.push("Debian's or Ubuntu's apt-get (to fetch containerd and etcd)");
  return missing;
}

export function explainMissing(missing) {
  return ['The throwaway cluster cannot run here. It needs:', ...missing.map((what) => `  - ${what}`)].join('\n');
}
