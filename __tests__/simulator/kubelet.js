// A node and its kubelet, which works through each pod's images in turn and posts the pod's status after each pass.
const BACK_OFF_SECONDS = 10;

export class Machine {
  labels = {};
  taints = [];
  age = 86400;
  slots = 110;
  isReady = true;
  hasDiskPressure = false;
  /** Whether the disk guard holds its pods. */
  isTooSmall = false;
  /** How long each image takes, and how many one pod may start before the kubelet's rate limit. */
  seconds = 2;
  burst = Number.POSITIVE_INFINITY;
  images = new Set();
  /** By pod. */
  workers = new Map();

  /** `registry(pull)` gives the error with which a pull of `{ref, node, namespace, now}` fails, if any. */
  constructor(world, name, traits) {
    Object.assign(this, { world, name, uid: `${name}-${world.clock.now()}` }).change(traits);
  }

  allTaints() {
    return this.isReady
      ? this.taints
      : [...this.taints, { key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }];
  }

  change(traits) {
    Object.assign(this, traits);
    this.labels = {
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': 'amd64',
      'kubernetes.io/hostname': this.name,
      ...this.labels,
    };
    this.createdAt ??= new Date(Date.now() - this.age * 1000).toISOString();
    const condition = (type, holds) => ({ type, status: holds ? 'True' : 'False' });
    this.world.api.put('nodes', {
      metadata: { name: this.name, uid: this.uid, labels: this.labels, creationTimestamp: this.createdAt },
      spec: { taints: this.allTaints() },
      status: { conditions: [condition('Ready', this.isReady), condition('DiskPressure', this.hasDiskPressure)] },
    });
  }

  get isDownloading() {
    return this.isReady && [...this.workers.values()].some(({ isDownloading }) => isDownloading);
  }

  *download(pod, { name, image }, worker) {
    const { api, clock, registry } = this.world;
    const { namespace } = pod.metadata;
    const tell = (type, reason, message) => {
      const involvedObject = { kind: 'Pod', name: pod.metadata.name, fieldPath: `spec.containers{${name}}` };
      const key = `${involvedObject.name}.${name}.${reason}`;
      worker.counts[key] = (worker.counts[key] ?? 0) + 1;
      if (++worker.events <= 25)
        api.put('events', {
          metadata: { name: key, namespace },
          involvedObject,
          type,
          reason,
          message,
          count: worker.counts[key],
        });
    };
    if (!this.images.has(image) || registry?.isCheckedAlways) {
      tell('Normal', 'Pulling', `Pulling image "${image}"`);
      const error =
        ++worker.pulls > this.burst
          ? 'pull QPS exceeded'
          : registry?.({ ref: image, node: this.name, namespace, now: clock.now() });
      if (error) {
        tell('Warning', 'Failed', `Failed to pull image "${image}": ${error}`);
        return { state: { waiting: { reason: 'ErrImagePull', message: error } } };
      }
      const seconds = this.seconds[image] ?? (Number(this.seconds) || 2);
      worker.isDownloading = true;
      for (const until = clock.now() + seconds; clock.now() < until; ) yield;
      worker.isDownloading = false;
      this.images.add(image);
      tell('Normal', 'Pulled', `Successfully pulled image "${image}" in ${seconds}s (${seconds}s including waiting)`);
    }
    tell('Normal', 'Started', 'Started container');
    return { imageID: 'sha256:1' };
  }

  *run(pod, worker) {
    const { api, clock } = this.world;
    const post = (status) => api.put('pods', Object.assign(pod, { status: { ...pod.status, ...status } }));
    if (this.hasDiskPressure)
      return post({ phase: 'Failed', message: 'Pod was rejected: The node had condition: [DiskPressure].' });
    const statuses = pod.spec.containers.map(({ name }) => ({
      name,
      state: { waiting: { reason: 'PodInitializing' } },
    }));
    post({ startTime: 'now', containerStatuses: [...statuses] });
    if (this.isTooSmall) {
      const message = '9000000 bytes do not fit: 5000000 of 40000000 are free, and the eviction threshold is 4000000';
      return post({ initContainerStatuses: [{ name: 'disk', state: { terminated: { exitCode: 1, message } } }] });
    }
    statuses[0] = { name: 'helper', imageID: 'sha256:0' };
    for (let backOff = BACK_OFF_SECONDS; ; backOff = Math.min(backOff * 2, 300)) {
      yield;
      const next = [...statuses];
      for (const [index, container] of pod.spec.containers.entries()) {
        if (!next[index].imageID)
          next[index] = { name: container.name, ...(yield* this.download(pod, container, worker)) };
      }
      post({ containerStatuses: next });
      if (next.every(({ imageID }) => imageID)) return;
      yield;
      const backingOff = { state: { waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image "x"' } } };
      post({
        containerStatuses: Object.assign(
          statuses,
          next.map((one) => (one.imageID ? one : { ...one, ...backingOff })),
        ),
      });
      for (const until = clock.now() + backOff; clock.now() < until; ) yield;
      // The limit is so hard to stay under that only a new pod gets further in good time.
      if (backOff >= 300) worker.pulls = 0;
    }
  }

  tick() {
    if (!this.isReady) return;
    const { api, clock } = this.world;
    const own = api.all('pods').filter(({ spec }) => spec.nodeName === this.name);
    for (const pod of this.workers.keys())
      if (!own.includes(pod) || pod.metadata.deletionTimestamp) this.workers.delete(pod);
    for (const pod of own) {
      const { deletionTimestamp } = pod.metadata;
      if (deletionTimestamp && clock.now() >= Date.parse(deletionTimestamp) / 1000 + 1) api.remove('pods', pod);
      if (deletionTimestamp) continue;
      if (!this.workers.has(pod)) {
        const worker = { events: 0, pulls: 0, counts: {} };
        this.workers.set(pod, Object.assign(worker, { steps: this.run(pod, worker) }));
      }
      this.workers.get(pod).steps.next();
    }
  }
}
