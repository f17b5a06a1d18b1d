// The watch events that a cluster sends for one DaemonSet.
import { nodeName, podStatuses } from './objects.js';

const NODE = '@NODE@';
const VERSION = '@VERSION@';

/** The API server's record of who set which field, which is a good part of each object that it sends. */
function fieldsOf(value) {
  if (typeof value !== 'object' || value === null) return {};
  const entries = Array.isArray(value)
    ? value.filter((item) => item.name).map((item) => [`k:{"name":"${item.name}"}`, { '.': {}, ...fieldsOf(item) }])
    : Object.entries(value).map(([key, item]) => [`f:${key}`, fieldsOf(item)]);
  return Object.fromEntries(entries);
}

export function stored(object, resourceVersion) {
  const managedFields = [{ manager: 'replay', operation: 'Update', fieldsV1: fieldsOf({ ...object, status: {} }) }];
  return { ...object, metadata: { ...object.metadata, uid: object.metadata.name, resourceVersion, managedFields } };
}

function forEachNode(patterns, nodes) {
  return {
    count: nodes * patterns.length,
    /** Versions count from 1. */
    line(version) {
      const node = nodeName(Math.ceil(version / patterns.length));
      return patterns[(version - 1) % patterns.length].replaceAll(NODE, node).replace(VERSION, version);
    },
  };
}

/** A kubelet's 25 events about a pod hold about this many of `Pulling` and `Pulled`. */
const PULL_EVENTS = 13;

/** What the kubelets tell of their pulls, in the same form as `podEvents`. */
export function pullEvents({ metadata: { name }, spec: { template } }, nodes) {
  const told = template.spec.containers.flatMap(({ name: container, image }) => {
    const involvedObject = { kind: 'Pod', name: `${name}-${NODE}`, fieldPath: `spec.containers{${container}}` };
    const pulled = `Successfully pulled image "${image}" in 1.5s (1.5s including waiting). Image size: 50000000 bytes.`;
    return [
      { involvedObject, reason: 'Pulling', message: `Pulling image "${image}"` },
      { involvedObject, reason: 'Pulled', message: pulled },
    ];
  });
  const patterns = told.slice(0, PULL_EVENTS).map((event, index) => {
    const metadata = { name: `${name}-${NODE}.${index}` };
    const object = { kind: 'Event', metadata, type: 'Normal', source: { component: 'kubelet', host: NODE }, ...event };
    return `${JSON.stringify({ type: 'ADDED', object: stored(object, VERSION) })}\n`;
  });
  return forEachNode(patterns, nodes);
}

/** Each pod is created, is scheduled, and has its kubelet's statuses. Gives their `count`, and the line of each. */
export function podEvents(daemonSet, nodes) {
  const [{ name }, { template }] = [daemonSet.metadata, daemonSet.spec];
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [NODE] }];
  const required = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } };
  const defaults = { terminationMessagePath: '/dev/termination-log', terminationMessagePolicy: 'File' };
  const containers = template.spec.containers.map((container) => ({ ...defaults, ...container }));
  const created = { ...template.spec, containers, affinity: { nodeAffinity: required } };
  const scheduled = { ...created, nodeName: NODE };
  const steps = [
    { spec: created, status: { phase: 'Pending' } },
    { spec: scheduled, status: { phase: 'Pending' } },
    ...podStatuses(scheduled).map((status) => ({ spec: scheduled, status })),
  ];
  const metadata = { ...template.metadata, name: `${name}-${NODE}` };
  const patterns = steps.map((step, index) => {
    const object = stored({ apiVersion: 'v1', kind: 'Pod', metadata, ...step }, VERSION);
    return `${JSON.stringify({ type: index === 0 ? 'ADDED' : 'MODIFIED', object })}\n`;
  });
  return forEachNode(patterns, nodes);
}
