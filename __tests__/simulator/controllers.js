// The DaemonSet controller with its quota, the garbage collector, and the scheduler.
import { admits } from '../support.js';

const isLive = ({ metadata }) => !metadata.deletionTimestamp;
const termsOf = (spec) =>
  spec.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms ?? [];
const TOLERATED = ['disk-pressure', 'unschedulable'].map((key) => ({
  key: `node.kubernetes.io/${key}`,
  operator: 'Exists',
}));

export const nodeNameOf = ({ spec }) => termsOf(spec)[0].matchFields[0].values[0];

/** `quota` limits the `pods` and the `containers` of each namespace. `admit` gives admission's refusal of a pod, if any. */
export function controllers(api, clock, machines, { quota = {}, admit }) {
  const backOffs = new Map();
  let serial = 0;

  function refusalOf(pod) {
    const all = [
      pod,
      ...api
        .all('pods')
        .filter(({ metadata, status }) => metadata.namespace === pod.metadata.namespace && status.phase !== 'Failed'),
    ];
    if (all.length > quota.pods) return 'is forbidden: exceeded quota: tight, requested: pods=1';
    const isOver = all.flatMap(({ spec }) => spec.containers).length > quota.containers;
    return isOver ? 'is forbidden: exceeded quota: tight, requested: requests.memory=8Mi' : admit?.(pod, clock.now());
  }

  /** After a refusal it waits for longer each time, unless the DaemonSet changes. */
  function createPod({ metadata: { name, namespace, uid, generation }, spec: { template } }, node) {
    const last = backOffs.get(uid);
    if (last?.generation === generation && clock.now() < last.until) return;
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
    const pod = structuredClone({
      metadata: {
        ...template.metadata,
        name: `${name}-${++serial}`,
        namespace,
        generation: 1,
        ownerReferences: [{ uid }],
      },
      spec: {
        ...template.spec,
        affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
      },
      status: { phase: 'Pending' },
    });
    const message = refusalOf(pod);
    if (!message) return api.put('pods', pod);
    const count = (last?.count ?? 0) + 1;
    backOffs.set(uid, { generation, count, until: clock.now() + 2 ** (count - 1) });
    const event = { type: 'Warning', reason: 'FailedCreate', message: `Error creating: ${message}`, count };
    if (count <= 25)
      api.put('events', { metadata: { name, namespace }, involvedObject: { kind: 'DaemonSet', name }, ...event });
  }

  function syncDaemonSet(daemonSet) {
    const {
      metadata,
      spec: { template, selector },
    } = daemonSet;
    const { nodeSelector, tolerations = [] } = template.spec;
    const placement = {
      nodeSelector,
      nodeSelectorTerms: termsOf(template.spec),
      tolerations: [...tolerations, ...TOLERATED],
      resources: [],
    };
    const own = api
      .all('pods')
      .filter(
        (pod) =>
          pod.metadata.namespace === metadata.namespace &&
          Object.entries(selector.matchLabels).every(([key, value]) => pod.metadata.labels[key] === value),
      );
    // A NoSchedule taint keeps a pod from coming, and not from staying.
    const mayStay = (machine) => machine && admits(placement, { ...machine, taints: [] });
    for (const pod of own) {
      if (isLive(pod) && (pod.status.phase === 'Failed' || !mayStay(machines.get(nodeNameOf(pod)))))
        api.delete('pods', pod);
    }
    const wanted = [...machines.values()].filter((machine) =>
      admits(placement, { ...machine, taints: machine.allTaints() }),
    );
    for (const { name } of wanted) if (!own.some((pod) => nodeNameOf(pod) === name)) createPod(daemonSet, name);
    api.put(
      'daemonsets',
      Object.assign(daemonSet, {
        status: { observedGeneration: metadata.generation, desiredNumberScheduled: wanted.length },
      }),
    );
  }

  function collectGarbage() {
    const uids = new Set(['jobs', 'daemonsets'].flatMap(api.all).map(({ metadata }) => metadata.uid));
    for (const resource of ['secrets', 'daemonsets', 'pods']) {
      for (const object of api.all(resource))
        if (object.metadata.ownerReferences?.some(({ uid }) => !uids.has(uid))) api.delete(resource, object);
    }
    for (const pod of api.all('pods')) if (!machines.has(nodeNameOf(pod))) api.remove('pods', pod);
  }

  function schedule(pod) {
    const { name, slots } = machines.get(nodeNameOf(pod));
    const fits = api.all('pods').filter(({ spec }) => spec.nodeName === name).length < slots;
    if (fits) pod.spec.nodeName = name;
    pod.status.conditions = fits
      ? []
      : [{ type: 'PodScheduled', reason: 'Unschedulable', message: '0/3 nodes are available: 1 Too many pods' }];
    api.put('pods', pod);
  }

  return () => {
    collectGarbage();
    api
      .all('pods')
      .filter(({ spec }) => !spec.nodeName && !spec.schedulingGates?.length)
      .forEach(schedule);
    api.all('daemonsets').forEach(syncDaemonSet);
  };
}
