// Hands the status single Kubernetes objects, in an order and at times that the simulator would not choose.
import { containerName, PULLER_LABEL } from '../../src/puller/names.ts';
import { splitIntoPullers } from '../../src/puller/pullers.ts';
import { reconciler } from '../../src/reconciler/reconcile.ts';
import { computeStatus } from '../../src/status/compute.ts';
import { Observer } from '../../src/status/observer.ts';
import { nodeResults } from '../../src/status/results.ts';
import { permanentPullers } from '../../src/status/wait.ts';
import { planOf } from '../simulator/simulate.js';

export const PULLED = { imageID: 'sha256:1' };
export const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });

export function world({ images = ['r.test/a:1'], digests, podsPerNode = 1, arePermanent, placement, ...given } = {}) {
  const plan = planOf(images, placement, digests);
  const pullers = splitIntoPullers(plan, podsPerNode, (_, group, part) => `p${group}-${part}`);
  let writes;
  const apply = (_, puller, spec) => void writes.apply.push({ puller, spec });
  const writer = {
    create: apply,
    update: apply,
    replacePods: (_, pods) => writes.replace.push(...pods),
    releasePods() {},
  };
  const scopes = [{ namespace: 'home', pullers, writer }];
  const clock = { now: () => self.time };
  const { expectations, act } = arePermanent ? permanentPullers({ scopes }, 0) : reconciler(scopes, []);
  const options = { schedulingWait: 10, stragglerWait: 300, helperImage: 'helper:1', ...given };
  const observer = new Observer({ groups: plan.groups, scopes, options }, expectations, clock.now);
  const { snapshot, history } = observer;
  const compute = () => computeStatus(observer.observed());
  // As in a run, a status is computed after each change.
  const handlers = { ...observer.in(scopes[0]), node: observer.node, nodeDeleted: observer.nodeDeleted };
  const observe = Object.fromEntries(
    Object.entries(handlers).map(([name, handle]) => [name, (...args) => [handle(...args), compute()]]),
  );
  const self = {
    time: 0,
    pullers,
    observe,
    snapshot,
    history,
    compute,
    warning: (name, reason, message) =>
      observe.warning({ metadata: {}, lastTimestamp: self.time, involvedObject: { name }, reason, message }),
    /** `age` is in seconds, and `images` is its status's list. */
    node(name, { ready = true, uid = name, architecture = 'amd64', age = 86400, taints, images, ...more } = {}) {
      const labels = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': architecture, ...more.labels };
      const conditions = [{ type: 'Ready', status: ready ? 'True' : 'Unknown' }];
      const metadata = { name, uid, labels, creationTimestamp: new Date(0).toISOString() };
      observe.node({ metadata, spec: { taints }, status: { conditions, images, ...more.status } }, age * 1000);
    },
    /** A kubelet's event about the pull of an image. */
    pullError(pod, message, { image = pullers[0].images[0], count = 1, name = 'event' } = {}) {
      const involvedObject = {
        kind: 'Pod',
        name: pod,
        fieldPath: `spec.containers{${image === 'helper' ? image : containerName(image)}}`,
      };
      const words = `Failed to pull image "${image.ref}": ${message}`;
      observe.warning({
        metadata: { name: `${pod}.${name}` },
        involvedObject,
        reason: 'Failed',
        message: words,
        count,
      });
    },
    /** An event of the kubelet's about a container: an image's, or `helper`. */
    containerEvent(pod, container, reason, message = '') {
      const name = container === 'helper' ? container : containerName(container);
      const involvedObject = { kind: 'Pod', name: pod, fieldPath: `spec.containers{${name}}` };
      const type = reason.startsWith('Failed') ? 'Warning' : 'Normal';
      observe.pullEvent({ metadata: {}, involvedObject, type, reason, message });
    },
    daemonSet(desired, { puller = pullers[0], generation = 1, observed = generation } = {}) {
      const status = { observedGeneration: observed, desiredNumberScheduled: desired };
      observe.daemonSet({ metadata: { name: puller.name, generation }, status });
    },
    /** `statuses` is a container status for each of the pod's images, or one of the names in `parts`. */
    pod(node, statuses, { puller = pullers[0], name = `${puller.name}-${node}`, held = puller.images, init } = {}) {
      const containers = held.map((image) => ({ name: containerName(image) }));
      const matchFields = [{ key: 'metadata.name', operator: 'In', values: [node] }];
      const affinity = {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } },
      };
      const parts = {
        gated: { spec: { schedulingGates: [{ name: 'kube-prepull/wave' }] } },
        queued: { spec: { schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }] } },
        scheduled: { spec: { nodeName: node } },
        unschedulable: {
          status: { conditions: [{ type: 'PodScheduled', reason: 'Unschedulable', message: 'Too many pods' }] },
        },
      }[statuses] ?? {
        spec: { nodeName: node },
        status: {
          startTime: 'now',
          initContainerStatuses: init && [{ name: 'mesh-init', ...init }],
          containerStatuses: containers.map((one, index) => ({ ...one, ...statuses[index] })),
        },
      };
      const metadata = { name, labels: { [PULLER_LABEL]: puller.name } };
      observe.pod({ metadata, spec: { containers, affinity, ...parts.spec }, status: parts.status });
    },
    /** The status's kind at each of these times. */
    kindsAt: (...times) => times.map((time) => Object.assign(self, { time }).status().kind),
    /** What the reconciler writes next. */
    async step() {
      writes = { apply: [], replace: [] };
      await act?.({ clock }, compute(), observer.observed());
      return writes;
    },
    /** Known nodes, a puller that is applied and observed, and a pod with these statuses on each node. */
    begin(pods) {
      for (const name of Object.keys(pods)) self.node(name);
      history.listedAt = self.time;
      void self.step();
      self.daemonSet(Object.keys(pods).length);
      for (const [name, statuses] of Object.entries(pods)) self.pod(name, statuses);
      return self;
    },
    status() {
      const { kind, problems, verdicts } = compute();
      const results = nodeResults(verdicts);
      return { kind, problems, results, nodes: Object.fromEntries(results.map(({ name, state }) => [name, state])) };
    },
  };
  return self;
}
