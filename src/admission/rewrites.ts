// Finds the images that admission would rewrite in a puller's pod, as a rule that adds a prefix does a second time.
import type { ClusterReader } from '../cluster/cluster.ts';
import { RESTRICTED } from '../cluster/pod-security.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL } from '../cluster/resources.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { normaliseReference } from '../plan/reference.ts';
import type { SelectedNeed } from '../plan/select.ts';
import type { Rewritable } from './changes.ts';
import { dryRunPods } from './dry-run.ts';

/** For each such image, the name by which a puller in `namespace` has to ask for it. Undefined if none gives it. */
export async function namesToAskBy(
  ctx: RunContext,
  cluster: ClusterReader,
  needs: readonly (SelectedNeed & Rewritable)[],
  namespace: string,
): Promise<Map<string, string | undefined>> {
  const names = unique(needs.flatMap(({ ref, written }) => (written ? [ref, written] : ref)));
  if (names.length === 0) return new Map();
  const containers = names.map((image, at) => ({ name: `image-${at}`, image, securityContext: RESTRICTED }));
  const labels = { [MANAGED_BY_LABEL]: FIELD_MANAGER };
  const pod = { name: FIELD_MANAGER, namespace, labels, annotations: {}, spec: { containers } };
  const answer = (await dryRunPods(ctx, cluster, new Map([[pod, []]]), namespace)).get(pod);
  const admitted = typeof answer === 'object' ? answer.admitted.spec?.containers : undefined;
  const byContainer = new Map(admitted?.map(({ name, image }) => [name, image]));
  const given = new Map(
    containers.map(({ name, image }) => [image, normaliseReference(byContainer.get(name) ?? image)]),
  );
  const askedFor = new Map([...given].map(([name, ref]) => [ref, name]));
  return new Map(
    needs.filter(({ ref }) => given.get(ref) !== normaliseReference(ref)).map(({ ref }) => [ref, askedFor.get(ref)]),
  );
}
