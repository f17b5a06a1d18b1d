// Sends the pods of a workload in one of Kueue's queues to the nodes of that queue's flavors.
import type { Need } from '../../../plan/need.ts';
import { constrainPlacement, labelEquals } from '../../../plan/placement.ts';
import { getPath } from '../../../yaml/fields.ts';
import { nearest } from '../../nearest.ts';
import { placementOf } from '../../pod.ts';
import type { ObjectContext } from '../../rendering.ts';
import { locatorOf } from '../pod-needs.ts';
import { mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { findInAnyNamespace } from '../references.ts';
import { replaceNeeds } from '../results.ts';

const GROUP = 'kueue.x-k8s.io';
const QUEUE_LABEL = `${GROUP}/queue-name`;
const LOCAL_QUEUE = { group: GROUP, kind: 'LocalQueue' };
const CLUSTER_QUEUE = { group: GROUP, kind: 'ClusterQueue' };
const FLAVOR = { group: GROUP, kind: 'ResourceFlavor' };

function inQueue(need: Need, name: string, context: ObjectContext): ReadResult | undefined {
  const { allSources, rendering } = context;
  const local = nearest(allSources.getAll(LOCAL_QUEUE, { name, namespace: need.pod?.namespace }), rendering);
  const queue = findInAnyNamespace(context, rendering, CLUSTER_QUEUE, valueAt(local?.body, 'spec.clusterQueue'));
  const flavors = mapsAt(queue?.body, 'spec.resourceGroups.*.flavors.*').map((one) => {
    const flavor = findInAnyNamespace(context, rendering, FLAVOR, one.name);
    const { nodeLabels, tolerations } = mapAt(flavor?.body, 'spec');
    return placementOf({ nodeSelector: nodeLabels, tolerations }, flavor ? locatorOf(flavor) : String);
  });
  if (flavors.length === 0) return undefined;
  // A pod has a flavor from each group of resources, and so may have the tolerations of several.
  const isSeveral = mapsAt(queue?.body, 'spec.resourceGroups.*').length > 1;
  const needs = flavors.flatMap((flavor) => {
    const labels = Object.entries(flavor.nodeSelector);
    if (labels.some(([key, value]) => (getPath(need.placement.nodeSelector, key) ?? value) !== value)) return [];
    const narrowed = constrainPlacement(need.placement, {
      requirements: labels.map(([key, value]) => labelEquals(key, value)),
      terms: [],
      tolerations: (isSeveral ? flavors : [flavor]).flatMap(({ tolerations }) => tolerations),
    });
    return [{ ...need, placement: { ...need.placement, ...narrowed } }];
  });
  return needs.length > 0 ? { needs } : undefined;
}

export const kueueReader: Reader = {
  kinds: [LOCAL_QUEUE],
  lookups: [LOCAL_QUEUE, CLUSTER_QUEUE, FLAVOR],
  read: () => ({}),
  amend: (result, context) =>
    replaceNeeds(result, (need) => {
      const name = getPath(result.labels, QUEUE_LABEL) ?? need.pod?.labels[QUEUE_LABEL];
      return name ? inQueue(need, String(name), context) : undefined;
    }),
};
