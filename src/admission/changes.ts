// Works out what admission changed in a pod, and makes the same changes to its needs.
import type { Need } from '../plan/need.ts';
import { canonicalPlacement, constrainPlacement, labelEquals, type Placement } from '../plan/placement.ts';
import { formatReference, parseReference } from '../plan/reference.ts';
import { type ContainerImage, placementOf, secretNames } from '../sources/pod.ts';
import type { Pod } from './dry-run.ts';

/** An entry of the report: how the cluster's pod differs from its template. */
export interface AdmissionChange {
  readonly from: string;
  readonly added: readonly string[];
  readonly rewritten: readonly { readonly image: string; readonly to: string }[];
  /** Where the pod can land, if that changed. */
  readonly placement: Placement | null;
  readonly pullSecrets: readonly string[];
  readonly runtimeClass: string | null;
}

export interface Rewritable {
  /** The image in the source, if admission gave the pod another. */
  readonly written?: string | undefined;
}

export interface AdmittedPod {
  /** One for each that was given, and those of the images that admission added. */
  readonly own: readonly (Need & Rewritable)[];
  readonly added: readonly Need[];
  readonly change: AdmissionChange | undefined;
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function refOf(image: string): string {
  const parsed = parseReference(image);
  return typeof parsed === 'string' ? image : formatReference(parsed);
}

/** By the name of the container or volume, as a webhook may reorder containers or make one an init container. */
function imagesByName({ spec }: Pod): Map<string, ContainerImage> {
  const images = new Map<string, ContainerImage>();
  for (const { name, image, imagePullPolicy } of [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]) {
    if (image) images.set(name, { image, policy: imagePullPolicy });
  }
  for (const { name, image } of spec?.volumes ?? []) {
    if (image?.reference) images.set(`volume ${name}`, { image: image.reference, policy: image.pullPolicy });
  }
  return images;
}

function placementIn({ spec }: Pod): Placement {
  return canonicalPlacement(placementOf({ ...spec }, () => "the cluster's answer to a dry run"));
}

/** Only the difference is applied, as the options and the readers have had their say in `placement`. */
function moved(placement: Placement, before: Placement, after: Placement): Placement {
  const labelsOnlyIn = (one: Placement, other: Placement) =>
    Object.entries(one.nodeSelector).filter(([key, value]) => other.nodeSelector[key] !== value);
  const nodeSelector = { ...placement.nodeSelector };
  for (const [key] of labelsOnlyIn(before, after)) delete nodeSelector[key];
  const hasNewTerms = !isSame(before.nodeSelectorTerms, after.nodeSelectorTerms);
  const isReplaced = hasNewTerms && isSame(placement.nodeSelectorTerms, before.nodeSelectorTerms);
  const onlyIn = <T>(some: readonly T[], others: readonly T[]) =>
    some.filter((one) => !others.some((other) => isSame(one, other)));
  const kept = onlyIn(placement.resources, onlyIn(before.resources, after.resources));
  return constrainPlacement(
    {
      ...placement,
      nodeSelector,
      nodeSelectorTerms: isReplaced ? [] : placement.nodeSelectorTerms,
      resources: [...kept, ...onlyIn(after.resources, before.resources)],
    },
    {
      requirements: labelsOnlyIn(after, before).map(([key, value]) => labelEquals(key, value)),
      terms: hasNewTerms ? after.nodeSelectorTerms : [],
      // Every pod is given tolerations for the taints of an unwell node.
      tolerations: onlyIn(after.tolerations, before.tolerations).filter(
        ({ key }) => !key?.startsWith('node.kubernetes.io/'),
      ),
    },
  );
}

export function applyAnswer(needs: readonly [Need, ...Need[]], sent: Pod, admitted: Pod): AdmittedPod {
  const [first] = needs;
  const [before, after] = [imagesByName(sent), imagesByName(admitted)];
  const [placedBefore, placedAfter] = [placementIn(sent), placementIn(admitted)];
  const listed = [...secretNames(sent.spec?.imagePullSecrets), ...first.secrets.map(({ name }) => name)];
  const pullSecrets = secretNames(admitted.spec?.imagePullSecrets).filter((name) => !listed.includes(name));
  const { runtimeClassName, serviceAccountName } = admitted.spec ?? {};
  const pod = first.pod && {
    ...first.pod,
    annotations: admitted.metadata?.annotations ?? {},
    spec: {
      ...first.pod.spec,
      runtimeClassName,
      resourceClaims: admitted.spec?.resourceClaims,
      ...(serviceAccountName === 'default' ? {} : { serviceAccountName }),
    },
  };
  const inPod = (need: Need): Need => ({
    ...need,
    pod,
    placement: moved(need.placement, placedBefore, placedAfter),
    secrets: [...need.secrets, ...pullSecrets.map((name) => ({ name, namespace: pod?.namespace }))],
  });

  const rewritten = [...before]
    .map(([name, { image }]) => ({ image, to: after.get(name)?.image ?? image }))
    .filter(({ image }) => needs.some((need) => need.image === image));
  const own = needs.flatMap((need) =>
    rewritten
      .filter(({ image }) => image === need.image)
      .map(({ image, to }) => {
        const isRewritten = image !== 'auto' && refOf(image) !== refOf(to);
        return { ...inPod(need), image: to, written: isRewritten ? refOf(image) : undefined };
      }),
  );
  const added = [...after]
    .filter(([name]) => !before.has(name))
    .map(([name, image]) => ({ ...inPod(first), ...image, from: `${first.from}, where admission adds ${name}` }));

  const { placement } = inPod(first);
  const change: AdmissionChange = {
    from: first.from,
    added: added.map(({ image }) => refOf(image)),
    rewritten: rewritten
      .map(({ image, to }) => ({ image: image === 'auto' ? image : refOf(image), to: refOf(to) }))
      .filter(({ image, to }) => refOf(image) !== to),
    placement: isSame(placement, first.placement) ? null : placement,
    pullSecrets,
    runtimeClass: runtimeClassName === sent.spec?.runtimeClassName ? null : (runtimeClassName ?? null),
  };
  const { from: _, ...differences } = change;
  return { own, added, change: Object.values(differences).flat().some(Boolean) ? change : undefined };
}
