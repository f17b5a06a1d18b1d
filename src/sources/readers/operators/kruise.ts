// Reads the OpenKruise kinds that decide, outside a pod's template, where it lands and what runs beside it.
import { groupBy } from '../../../collections.ts';
import type { Need } from '../../../plan/need.ts';
import { intersectTerms } from '../../../plan/placement.ts';
import { asList, asMap, type Fields, isMap } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import { meetsSelector } from '../../label-selector.ts';
import { titleOf } from '../../objects.ts';
import { containerImages, placementOf } from '../../pod.ts';
import type { ObjectContext } from '../../rendering.ts';
import { locatorOf, podNeeds } from '../pod-needs.ts';
import { mapAt, mapsAt, patchPodSpec, podSpecsAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { kindsOf, namespaceOf } from '../references.ts';
import { readPods } from '../results.ts';

const GROUP = 'apps.kruise.io';

/** What becomes of a need in a subset, which narrows its pod's nodes, adds tolerations, and may patch its images. */
export function inSubset(need: Need, subset: Fields, owner: Manifest): Need[] {
  const locate = locatorOf(owner);
  const patch = mapAt(subset, 'patch.spec');
  const required = { nodeSelectorTerms: [subset.nodeSelectorTerm ?? subset.requiredNodeSelectorTerm] };
  const own = { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } } };
  const all = [
    need.placement,
    placementOf(patch, locate),
    placementOf({ ...own, tolerations: subset.tolerations }, locate),
  ];
  const placement = {
    ...need.placement,
    nodeSelector: Object.fromEntries(all.flatMap(({ nodeSelector }) => Object.entries(nodeSelector))),
    nodeSelectorTerms: all.map(({ nodeSelectorTerms }) => nodeSelectorTerms).reduce(intersectTerms),
    tolerations: all.flatMap(({ tolerations }) => tolerations),
    resources: all.flatMap(({ resources }) => resources),
  };
  const [before, after] = [{}, patch].map((one) => containerImages(patchPodSpec(need.pod?.spec ?? {}, one), locate));
  const isIn = (images: typeof before, image: string) => images?.some((one) => one.image === image);
  const added = after?.filter(({ image }) => !isIn(before, image)) ?? [];
  const isPatchedAway = isIn(before, need.image) && !isIn(after, need.image);
  return [...(isPatchedAway ? [] : [need]), ...added].map((image) => ({ ...need, ...image, placement }));
}

function readUnitedDeployment(object: Manifest): ReadResult {
  const subsets = mapsAt(object.body, 'spec.topology.subsets.*');
  const { needs = [] } = readPods(object, podSpecsAt(object.body, 'spec.template.*.spec.template.spec'));
  return {
    needs:
      subsets.length === 0
        ? needs
        : needs.flatMap((need) => subsets.flatMap((subset) => inSubset(need, subset, object))),
  };
}

/** One need for each pod and each of its placements. */
function podsOf(needs: readonly Need[]): Need[] {
  return [...groupBy(needs, ({ placement }) => placement).values()].flatMap((same) =>
    [...groupBy(same, ({ pod }) => pod).values()].map(([first]) => first),
  );
}

function readWorkloadSpread(spread: Manifest, context: ObjectContext): ReadResult {
  const { kind, name } = mapAt(spread.body, 'spec.targetRef');
  const subsets = mapsAt(spread.body, 'spec.subsets.*');
  const isTarget = ({ pod, from }: Need) =>
    pod?.name === name &&
    (pod?.namespace ?? context.options.namespace) === namespaceOf(spread, context) &&
    from.split(' > ').at(-1)?.startsWith(`${kind}/`);
  // Pods for which no subset has room are left as they are.
  const takesAll = subsets.some(({ maxReplicas }) => maxReplicas === undefined);
  const change = (needs: readonly Need[]) => [
    ...needs.filter((need) => !takesAll || !isTarget(need)),
    ...needs.filter(isTarget).flatMap((need) => subsets.flatMap((subset) => inSubset(need, subset, spread))),
  ];
  return { podChanges: [change] };
}

/** Its images go with the pods that it selects. If the sources have none, they go to every node. */
function readSidecarSet(set: Manifest, { options }: ObjectContext): ReadResult {
  const spec = asMap(set.body.spec);
  const spares = mapsAt(spec, 'containers.*.upgradeStrategy').map((one) => ({ image: one.hotUpgradeEmptyImage }));
  const own = podNeeds(set, { ...spec, containers: [...asList(spec.containers), ...spares] });
  const isOwn = ({ pod }: Need) => pod === own[0]?.pod;
  const isSelected = ({ pod }: Need) =>
    pod !== undefined &&
    isMap(spec.selector) &&
    (!spec.namespace || spec.namespace === (pod.namespace ?? options.namespace)) &&
    meetsSelector(spec.selector, pod.labels);
  const change = (needs: readonly Need[]) => {
    const others = needs.filter((need) => !isOwn(need));
    const injected = podsOf(others.filter(isSelected)).flatMap((host) =>
      own.map(({ image, policy, secrets, locate }) => ({
        ...host,
        image,
        policy,
        locate,
        secrets: [...host.secrets, ...secrets.map(({ name }) => ({ name, namespace: host.pod?.namespace }))],
        from: `${host.from}, where ${titleOf(set)} adds it`,
      })),
    );
    return injected.length > 0 ? [...others, ...injected] : needs;
  };
  return { needs: own, podChanges: [change] };
}

export const kruiseReaders: readonly Reader[] = [
  { kinds: kindsOf(GROUP, 'UnitedDeployment'), read: readUnitedDeployment },
  { kinds: kindsOf(GROUP, 'WorkloadSpread'), read: readWorkloadSpread },
  { kinds: kindsOf(GROUP, 'SidecarSet'), read: readSidecarSet },
];
