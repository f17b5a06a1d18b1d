// Where the lab keeps things, and how to run it. The paths and addresses follow scripts/lab/lab.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const id = process.env.LAB_ID || '1';
const tools = process.env.LAB_TOOLS || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'prepull-lab');
const net = `10.77.${id}`;

export const lab = {
  id,
  script: fileURLToPath(new URL('../lab/lab', import.meta.url)),
  state: join(process.env.TMPDIR || '/tmp', `prepull-lab-${id}`),
  bin: join(tools, 'bin'),
  helm3: join(tools, 'helm3/bin/helm'),
  node24: join(tools, 'conda/bin/node'),
  /** The folders of the servers that Argo CD needs: Redis, etcd and the API server. */
  argoCdPath: ['argo-cd/bin', 'conda/bin'].map((path) => join(tools, path)).join(delimiter),
  busybox: join(tools, 'busybox'),
  ctr: join(tools, 'deb/usr/bin/ctr'),
  /** The network namespace from which only the cluster can be reached. */
  network: `/run/netns/lab${id}-control`,
  /** This machine, as the cluster sees it. */
  host: `${net}.254`,
  control: `${net}.1`,
  server: `https://${net}.1`,
  spareServer: `https://${net}.1:6443`,
  registry: `${net}.1:5000`,
  privateRegistry: { registry: `${net}.1:5001`, username: 'lab', password: 'lab-private-password' },
};

export const nodeAddress = (number) => `${net}.${10 + number}`;

export async function runLab(...args) {
  const { stdout } = await promisify(execFile)(lab.script, args.map(String));
  return stdout;
}

export const clientsInstalled = () => existsSync(join(lab.bin, 'argocd'));
export const serversInstalled = () =>
  existsSync(lab.busybox) && existsSync(join(tools, 'containerd-forky/usr/bin/containerd'));

/** Variables that offer the lab's clients, if installed, and hide the user's cluster. */
export function toolEnv() {
  const noCluster = {
    KUBECONFIG: fileURLToPath(new URL('no-such-kubeconfig', import.meta.url)),
    KUBERNETES_SERVICE_HOST: '',
  };
  if (!existsSync(lab.bin)) return noCluster;
  return { ...noCluster, PATH: lab.bin + delimiter + process.env.PATH, LAB_HELM3: lab.helm3, LAB_NODE24: lab.node24 };
}
