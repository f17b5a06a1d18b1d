// Builds small OCI images and pushes them to the lab's registry.
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { lab } from './lab.js';
import { tar } from './tar.js';

const OCI = 'application/vnd.oci.image';
const HOST_ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

const digestOf = (data) => `sha256:${createHash('sha256').update(data).digest('hex')}`;
const blob = (type, data) => ({
  data,
  descriptor: { mediaType: `${OCI}.${type}`, digest: digestOf(data), size: data.length },
});
const jsonBlob = (type, value) => blob(type, Buffer.from(JSON.stringify(value)));
const layer = (archive) => ({
  diffId: digestOf(archive),
  ...blob('layer.v1.tar+gzip', gzipSync(archive, { level: 1 })),
});

/** About `mb` megabytes when compressed, and `ratio` times that when unpacked. */
function content(mb, ratio) {
  const noise = randomBytes(Math.round(mb * 1e6) + 16);
  const data = Buffer.alloc(Math.round(noise.length * ratio));
  for (let start = 0; start < noise.length; start += 4096)
    noise.copy(data, Math.round(start * ratio), start, start + 4096);
  return data;
}

let shellLayer;
function busybox() {
  const applets = ['sh', 'sleep', 'echo', 'cp', 'true'].map((name) => [`bin/${name}`, 'busybox']);
  shellLayer ??= layer(tar({ 'bin/busybox': readFileSync(lab.busybox) }, Object.fromEntries(applets)));
  return shellLayer;
}

/**
 * Pushes an image with content of its own, and returns its digest. `push-image --help` explains the options. Images
 * that are given the same bytes as `base` share a layer.
 */
export async function pushImage(reference, options = {}) {
  const {
    mb = 0,
    ratio = 1,
    base,
    shell = true,
    files = {},
    arch = HOST_ARCH,
    pause,
    user,
    workdir,
    volume,
    index,
  } = options;
  const layers = [
    ...(shell ? [busybox()] : []),
    ...(base ? [layer(tar({ base }))] : []),
    layer(tar({ data: content(mb, ratio), ...files })),
  ];
  const platform = { architecture: arch, os: arch === 'wasm' ? 'wasip1' : 'linux' };
  const config = jsonBlob('config.v1+json', {
    ...platform,
    config: {
      Entrypoint: pause ? ['/bin/sleep', '2147483647'] : undefined,
      User: user,
      WorkingDir: workdir,
      Volumes: volume ? { [volume]: {} } : undefined,
    },
    rootfs: { type: 'layers', diff_ids: layers.map(({ diffId }) => diffId) },
  });
  const manifest = document('manifest', {
    config: config.descriptor,
    layers: layers.map(({ descriptor }) => descriptor),
  });
  const top = index ? document('index', { manifests: [{ ...manifest.descriptor, platform }] }) : manifest;

  const { repository, tag } = locate(reference);
  const address = `http://${lab.registry}/v2/${repository}`;
  for (const part of [config, ...layers]) await upload(address, part);
  if (index)
    await send(
      'PUT',
      `${address}/manifests/${manifest.descriptor.digest}`,
      manifest.data,
      manifest.descriptor.mediaType,
    );
  await send('PUT', `${address}/manifests/${tag}`, top.data, top.descriptor.mediaType);
  return top.descriptor.digest;
}

function document(kind, fields) {
  return jsonBlob(`${kind}.v1+json`, { schemaVersion: 2, mediaType: `${OCI}.${kind}.v1+json`, ...fields });
}

/** The path that containerd asks a mirror for: no registry host, and `library/` before short names. */
function locate(reference) {
  const parts = reference.split('/');
  const host = parts.length > 1 && /[.:]|^localhost$/.test(parts[0]) ? parts.shift() : 'docker.io';
  if (host === 'docker.io' && parts.length === 1) parts.unshift('library');
  const [repository, tag = 'latest'] = parts.join('/').split(':');
  return { repository, tag };
}

async function upload(base, { data, descriptor: { digest } }) {
  // Every lab has the shell layer in its pause image, from where it is linked and not sent again.
  const mount = digest === shellLayer?.descriptor.digest ? `?mount=${digest}&from=pause` : '';
  const started = await send('POST', `${base}/blobs/uploads/${mount}`);
  if (started.status !== 201) await send('PUT', `${started.headers.get('location')}&digest=${digest}`, data);
}

async function send(method, url, body, type = 'application/octet-stream') {
  const response = await fetch(url, { method, body, headers: { 'content-type': type } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${text}`);
  return response;
}
