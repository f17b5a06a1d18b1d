// What a kubelet reports, at the sizes of a cloud cluster's objects.
import { createHash } from 'node:crypto';
import { range } from '../lib/sample.js';

const hash = (text) => createHash('sha256').update(text).digest('hex');
const timestamp = () => new Date().toISOString().replace(/\.\d+/, '');
const condition = (type, isTrue) => ({ type, status: isTrue ? 'True' : 'False', lastTransitionTime: timestamp() });

/** A node's status lists at most 50 images, and they are most of its size. */
const IMAGES = range(50).map((index) => {
  const name = `registry.test/platform/team-${index}/service`;
  return { names: [`${name}@sha256:${hash(name)}`, `${name}:1.${index}.0`], sizeBytes: 1e9 - index };
});

export const nodeName = (number) => `simulated-${String(number).padStart(5, '0')}`;

export function nodeObject(name) {
  const resources = { cpu: '16', memory: '64Gi', pods: '110', 'ephemeral-storage': '200Gi' };
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    ...Object.fromEntries(range(20).map((index) => [`cloud.test/property-${index}`, `value-of-property-${index}`])),
  };
  const conditions = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
    ...condition(type, type === 'Ready'),
    lastHeartbeatTime: timestamp(),
    reason: `Kubelet${type}`,
    message: 'the kubelet is posting its status',
  }));
  const nodeInfo = { architecture: 'amd64', operatingSystem: 'linux', machineID: hash(name), bootID: hash(name) };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    spec: { providerID: `cloud://zone-a/${name}` },
    status: { capacity: resources, allocatable: resources, conditions, nodeInfo, images: IMAGES },
  };
}

function containerStatus({ name, image, resources, volumeMounts }, state) {
  const status = { name, image, imageID: '', state, lastState: {}, ready: false, started: false, restartCount: 0 };
  if (state.waiting) return { ...status, volumeMounts };
  return {
    ...status,
    ready: true,
    started: Boolean(state.running),
    imageID: `${image.replace(/:[^:/]+$/, '')}@sha256:${hash(image)}`,
    containerID: `containerd://${hash(name)}`,
    allocatedResources: resources?.requests,
    resources,
    volumeMounts,
  };
}

/** A disk guard ends with what it has measured. */
function guardStatuses({ initContainers }, step) {
  const message = '1 bytes fit: 161061273600 of 214748364800 are free, and the eviction threshold is 21474836480';
  const terminated = { exitCode: 0, reason: 'Completed', message, finishedAt: timestamp() };
  const state = step === 0 ? { waiting: { reason: 'PodInitializing' } } : { terminated };
  return initContainers?.map((container) => containerStatus(container, state));
}

/** The statuses that a pod goes through: accepted, given its sandbox, running. Only the last shows its images. */
export function podStatuses(spec) {
  const waiting = { waiting: { reason: 'ContainerCreating' } };
  const running = { running: { startedAt: timestamp() } };
  return [waiting, waiting, running].map((state, step) => ({
    phase: state === running ? 'Running' : 'Pending',
    startTime: timestamp(),
    conditions: [
      ...['PodScheduled', 'Initialized'].map((type) => condition(type, true)),
      condition('PodReadyToStartContainers', step > 0),
      ...['ContainersReady', 'Ready'].map((type) => condition(type, state === running)),
    ],
    initContainerStatuses: guardStatuses(spec, step),
    containerStatuses: spec.containers.map((container) => containerStatus(container, state)),
  }));
}
