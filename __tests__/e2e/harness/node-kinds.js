// Nodes as some platforms set them up, made from the node options of `lab help`.
import { execFileSync } from 'node:child_process';
import { basename } from 'node:path';
import { lab, runLab } from '../../../scripts/lib/lab.js';
import { cluster } from './api.js';

/**
 * A node on containerd 2 that discards unpacked layers, and a RuntimeClass whose handler has a snapshotter of its own,
 * as Kata and gVisor do. Gives the node with its `runtimeClassName`, and the `annotations` that a pod of it needs.
 */
export async function addSandboxedNode(scene, { unpacksOnPull = true } = {}) {
  const handler = 'sandboxed';
  const settings = [
    'containerd.discard_unpacked_layers = true',
    'containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"',
    `containerd.runtimes.${handler} = {runtime_type = "io.containerd.runc.v2", snapshotter = "native"}`,
  ];
  // Without this, containerd 2.1 pulls for its default snapshotter, and unpacks for the handler's as a container is made.
  if (unpacksOnPull) {
    settings.push(`[plugins."io.containerd.cri.v1.images".runtime_platforms.${handler}]`, 'snapshotter = "native"');
  }
  const node = await scene.addNode('--containerd-2', ...settings.flatMap((line) => ['--containerd', line]));
  const pull = ['images', 'pull', '--local', '--snapshotter', 'native', '--hosts-dir', `${lab.state}/hosts`];
  await runLab('ctr', node.name.slice('node-'.length), ...pull, 'registry.k8s.io/pause:3.10');

  const name = `${scene.namespace}-${node.name}`;
  scene.defer(() => cluster.delete('runtimeclasses', name));
  await cluster.create('runtimeclasses', { metadata: { name }, handler });
  return { ...node, runtimeClassName: name, annotations: { 'io.containerd.cri.runtime-handler': handler } };
}

/** A node that gives each container a block device of 64 MB, as devmapper does. It needs loop devices and mkfs.ext4. */
export function addBlockNode(scene) {
  const scratch = scene.file('scratch.ext4', '');
  execFileSync('mkfs.ext4', ['-q', scratch, '64m']);
  const settings = [
    'containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", snapshotter = "blockfile"}',
    '[plugins."io.containerd.snapshotter.v1.blockfile"]',
    `scratch_file = "${scratch}"`,
  ];
  const disk = ['--disk', '2g', '--evict-below', '100Mi'];
  return scene.addNode('--containerd-2', ...disk, ...settings.flatMap((line) => ['--containerd', line]));
}

/**
 * The node options for a kubelet credential provider with the private registry's login. With `annotation`, it is given
 * the token of a pod's ServiceAccount, and is asked only for an account that has that annotation.
 */
export function credentialProvider(scene, { annotation } = {}) {
  const { registry, username, password } = lab.privateRegistry;
  const apiVersion = 'credentialprovider.kubelet.k8s.io/v1';
  const auth = { [registry]: { username, password } };
  const answer = { apiVersion, kind: 'CredentialProviderResponse', cacheKeyType: 'Registry', auth };
  const program = scene.file('provider', `#!/bin/sh\ncat >/dev/null\necho '${JSON.stringify(answer)}'\n`, 0o700);
  const tokenAttributes = annotation && {
    serviceAccountTokenAudience: 'registry',
    cacheType: 'ServiceAccount',
    requireServiceAccount: true,
    requiredServiceAccountAnnotationKeys: [annotation],
  };
  const config = scene.file('providers.json', {
    apiVersion: 'kubelet.config.k8s.io/v1',
    kind: 'CredentialProviderConfig',
    providers: [
      { name: basename(program), apiVersion, matchImages: [registry], defaultCacheDuration: '0s', tokenAttributes },
    ],
  });
  return ['--credential-provider', config];
}
