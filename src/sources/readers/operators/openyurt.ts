// Reads the OpenYurt kinds that make a workload for each pool of nodes.
import { asList, type Fields } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import { mapAt, mapsAt, podSpecsAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { readPods, unknownImage } from '../results.ts';
import { inSubset } from './kruise.ts';

const TEMPLATE = 'workloadTemplate.*.spec.template.spec';
const POOL_LABEL = 'apps.openyurt.io/nodepool';
const DECISIVE_PATH =
  /\/(?:image|tolerations|nodeSelector|affinity)(?:\/|$)|(?:\/template|\/spec|ontainers(?:\/[^/]+)?)$/;

/** A selector goes by the labels of NodePools, which no node has, so it stands for every pool. */
function termFor({ pools, nodepoolSelector }: Fields): Fields {
  const isNamed = !nodepoolSelector && asList(pools).length > 0;
  return {
    matchExpressions: [{ key: POOL_LABEL, ...(isNamed ? { operator: 'In', values: pools } : { operator: 'Exists' }) }],
  };
}

/** The pools of either version of the API, as OpenKruise's subsets. */
function subsetsOf(spec: Fields): Fields[] {
  if (!spec.workload) {
    return mapsAt(spec, 'topology.pools.*').map((pool) => ({ ...pool, patch: mapAt(pool, 'patch.spec.template') }));
  }
  const tweaked = mapsAt(spec, 'workload.workloadTweaks.*').map((tweak) => {
    const containers = mapsAt(tweak, 'tweaks.containerImages.*').map(({ name, targetImage }) => ({
      name,
      image: targetImage,
    }));
    return { nodeSelectorTerm: termFor(tweak.nodepoolSelector ? spec : tweak), patch: { spec: { containers } } };
  });
  return [{ nodeSelectorTerm: termFor(spec) }, ...tweaked];
}

function readAppSet(object: Manifest): ReadResult {
  const spec = mapAt(object.body, 'spec');
  const subsets = subsetsOf(spec);
  const { needs = [] } = readPods(object, podSpecsAt(spec.workload ?? spec, TEMPLATE));
  const patches = mapsAt(spec, 'workload.workloadTweaks.*.tweaks.patches.*');
  return {
    needs:
      subsets.length === 0 ? needs : needs.flatMap((need) => subsets.flatMap((one) => inSubset(need, one, object))),
    ...(patches.some(({ path }) => DECISIVE_PATH.test(String(path))) &&
      unknownImage(
        object,
        "patches a pool's images or placement, which is not followed",
        'add the workload that it makes there to manifests',
      )),
  };
}

export const openYurtReader: Reader = {
  kinds: kindsOf('apps.openyurt.io', 'YurtAppSet', 'UnitedDeployment'),
  read: readAppSet,
};
