// Finds the images that admission would rewrite a second time in a puller's pod, as a rule that adds a prefix does.
import type { ClusterReader } from '../cluster/cluster.ts';
import { RESTRICTED } from '../cluster/pod-security.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL } from '../cluster/resources.ts';
import type { RunContext } from '../context.ts';
import { normaliseReference } from '../plan/reference.ts';
import type { AdmissionChange } from './changes.ts';
import { dryRunPods } from './dry-run.ts';

/** For each such image, the written name, by which a puller in `namespace` has to ask for it. */
export async function namesToAskBy(
  ctx: RunContext,
  cluster: ClusterReader,
  rewrites: AdmissionChange['rewritten'],
  namespace: string,
): Promise<Map<string, string>> {
  const written = new Map(rewrites.filter(({ image }) => image !== 'auto').map(({ image, to }) => [to, image]));
  if (written.size === 0) return written;
  const containers = [...written.keys()].map((image, at) => ({
    name: `image-${at}`,
    image,
    securityContext: RESTRICTED,
  }));
  const labels = { [MANAGED_BY_LABEL]: FIELD_MANAGER };
  const pod = { name: FIELD_MANAGER, namespace, labels, annotations: {}, spec: { containers } };
  const answer = (await dryRunPods(ctx, cluster, new Map([[pod, []]]), namespace)).get(pod);
  const admitted = typeof answer === 'object' ? answer.admitted.spec?.containers : undefined;
  for (const { name, image } of containers) {
    const again = admitted?.find((one) => one.name === name)?.image ?? image;
    if (normaliseReference(again) === image) written.delete(image);
  }
  return written;
}
