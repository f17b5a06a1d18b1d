// Reads a kind that has no reader: searches it for pod specs, and for an operator's `spec.image`.

import { findPlaceholder } from '../../placeholders.ts';
import { asMap, asString, type Fields, getPath, isMap } from '../../yaml/fields.ts';
import { type Manifest, mergeExtractions } from '../extraction.ts';
import { kindKey } from '../kinds.ts';
import { imageText } from '../pod.ts';
import { imageFromParts } from '../search/image-parts.ts';
import { misspeltKind } from '../search/misspellings.ts';
import { hasRegistryHost, hasTagOrDigest } from '../search/probable-image.ts';
import { describesPods } from '../search/worth-searching.ts';
import { leavesImageToOperator } from './operator-picked.ts';
import { locatorOf, podNeeds } from './pod-needs.ts';
import { mapsAt } from './pod-specs.ts';
import type { ReadResult } from './reader.ts';
import { isResourceSet, readResourceSet } from './resource-set.ts';
import { readPods, unknownImage } from './results.ts';
import { extendScope, fill, readFilledPod } from './workflows/parameters.ts';
import { WORKLOAD_GROUPS } from './workloads.ts';

/** Notes each pod spec with the `metadata` beside it. */
function collectPodSpecs(value: unknown, specs: Map<Fields, unknown>, metadata?: unknown): void {
  if (Array.isArray(value)) for (const item of value) collectPodSpecs(item, specs);
  if (!isMap(value)) return;
  if (Array.isArray(value.containers) || Array.isArray(value.initContainers)) specs.set(value, metadata);
  for (const item of Object.values(value)) collectPodSpecs(item, specs, value.metadata);
}

/** Their `image` is the disk of a virtual machine. */
const MACHINE_GROUPS = /(?:^|\.)cluster\.x-k8s\.io$|^compute\.|^ec2\./;
/** A path, a title, an ARN or Azure's `publisher:offer:sku:version`. */
const MACHINE_IMAGE = /^\/|\s|^[^/@]*:[^/@]*:/;

/** An operator's own, such as `{{args.tag}}`. A shell's variables have no dot, and Helm's start with one. */
const PARAMETER = /(?:\{\{|\$\{|\$\()\s*([a-zA-Z]\w*\.[\w.-]+)\s*(?:\}\}|\}|\))/g;

/** The kinds of other installers than Flux, Argo CD and k3s. */
const INSTALLS =
  /^(?:fleet\.cattle\.io\/(?:GitRepo|HelmOp)|helm\.(?:m\.)?crossplane\.io\/Release|helm\.k0sproject\.io\/Chart|helm\.fluxcd\.io\/HelmRelease|kappctrl\.k14s\.io\/App|packaging\.carvel\.dev\/PackageInstall)$/;
const NOT_FOLLOWED = 'installs a chart, package or repository, which is not followed';

const PICKED = 'has no image, so its operator picks one';

/** Where operators take a patch for the pods that run `spec.image`. */
const POD_PATCHES = ['podTemplate.spec', 'podTemplate', 'template.spec', 'podSpec', 'pod', 'scheduling'];

function readPodSpec(object: Manifest, spec: Fields): ReadResult {
  if (!mapsAt(spec, '*.*').some(({ image }) => String(image).search(PARAMETER) >= 0)) return readPods(object, [spec]);
  // Argo Rollouts keeps their values in `spec.args`.
  const values = mapsAt(object.body, 'spec.args.*').map(({ name, value }) => [String(name), value] as const);
  return readFilledPod(object, asMap(fill(spec, extendScope(new Map(), 'args.', values), PARAMETER)));
}

/** Many operators take an image, and the fields that place a pod, in the object's own `spec`. */
function readOperatorSpec(object: Manifest, spec: Fields): ReadResult {
  // Some, CloudNativePG for one, keep the selector and tolerations under `affinity`.
  const { nodeSelector = spec.nodeSelector, tolerations = spec.tolerations } = asMap(spec.affinity);
  const imagePullSecrets = spec.imagePullSecrets ?? getPath(spec, 'image', 'pullSecrets');
  const podSpec = { ...spec, nodeSelector, tolerations, imagePullSecrets };
  const needs = podNeeds(object, podSpec);
  const written = imageText(spec.image ?? spec.imageName, locatorOf(object));
  const image = imageFromParts(asMap(spec.image), 'image') ?? written;
  if (!image || image.includes('://')) return { needs };

  // Without a patch's tolerations, the very nodes that are set aside for these pods would be missed.
  const patches = POD_PATCHES.flatMap((path) => mapsAt(spec, path)).filter(
    (patch) => patch.tolerations && !mapsAt(patch, 'containers.*')[0]?.image,
  );
  // The `containers` of one of Crunchy's instances are only its sidecars.
  const instances = mapsAt(spec, 'instances.*').filter(({ tolerations }) => tolerations);
  const pods = [podSpec, ...[...patches, ...instances].map((patch) => ({ ...podSpec, ...patch }))];
  const policy = asString(spec.imagePullPolicy ?? getPath(spec, 'image', 'pullPolicy'));
  const needsOf = (text: string) => pods.flatMap((pod) => podNeeds(object, pod, [{ image: text, policy }]));
  const leaveOut = (text: string, reason: string, isProbable: boolean): ReadResult => ({
    needs,
    optional: needsOf(text).map((need) => ({
      ...need,
      reason: `${reason} (image-path or images adds it)`,
      isProbable,
    })),
  });
  const assembled = imageFromParts({ ...spec, image }, 'spec');
  if (findPlaceholder(image)) return { needs: [...needs, ...needsOf(image)] };
  if (MACHINE_IMAGE.test(image) || (MACHINE_GROUPS.test(object.group) && !hasTagOrDigest(image)))
    return leaveOut(image, "it is a machine's image", false);
  if (assembled)
    return leaveOut(assembled, 'it is put together from fields that only its operator knows for sure', true);
  if (hasTagOrDigest(image) || hasRegistryHost(image)) return { needs: [...needs, ...needsOf(image)] };
  return leaveOut(image, "with no tag, digest or registry, it is as likely a machine's image", true);
}

export function readUnknownKind(object: Manifest): ReadResult {
  const { group, body } = object;
  if (WORKLOAD_GROUPS.includes(group)) return { unknownImages: misspeltKind(object) };
  const installs = INSTALLS.test(kindKey(object))
    ? unknownImage(object, NOT_FOLLOWED, 'add its rendered output to manifests')
    : {};
  if (describesPods(object)) return installs;
  const specs = new Map<Fields, unknown>(isMap(body.spec) ? [[body.spec, undefined]] : []);
  for (const [key, value] of Object.entries(body)) {
    if (key !== 'status') collectPodSpecs(value, specs);
  }
  if (isResourceSet(object)) return readResourceSet(object, [...specs.keys()]);
  return mergeExtractions([
    ...[...specs].map(([spec, metadata]) =>
      spec === body.spec ? readOperatorSpec(object, spec) : readPodSpec(object, { metadata, ...spec }),
    ),
    !MACHINE_GROUPS.test(group) && leavesImageToOperator(object) ? unknownImage(object, PICKED) : {},
    installs,
  ]);
}
