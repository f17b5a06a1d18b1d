// Turns a pod spec into needs: each image, with the pod's placement and pull secrets.

import type { Need } from '../../plan/need.ts';
import { asString, type Fields, getPath } from '../../yaml/fields.ts';
import type { Manifest } from '../extraction.ts';
import { describeObject, titleOf } from '../objects.ts';
import { type ContainerImage, containerImages, type Locator, placementOf, secretNames } from '../pod.ts';
import { workloadPod } from '../workload-pod.ts';

export function locatorOf(object: Manifest): Locator {
  return (text) => `${object.locate(text)} (${titleOf(object)})`;
}

/** Made out here, so that a need keeps no parsed object alive. */
function imageLocator(locate: Manifest['locate'], image: string): () => string {
  return () => locate(image.replace(/\{\{.*/s, '{{'));
}

/** `images` are the spec's own, unless the object keeps them elsewhere. */
export function podNeeds(
  object: Manifest,
  spec: Fields,
  images: readonly ContainerImage[] = containerImages(spec, locatorOf(object)),
): Need[] {
  if (images.length === 0) return [];
  const { namespace } = object;
  const from = describeObject(object);
  const placement = placementOf(spec, locatorOf(object));
  const secrets = secretNames(spec.imagePullSecrets).map((name) => ({ name, namespace }));
  // Kubernetes gives a pod its account's pull secrets only if it lists none itself.
  const accountName = asString(spec.serviceAccountName ?? spec.serviceAccount) ?? 'default';
  const account = secrets.length > 0 ? undefined : { name: accountName, namespace };
  const pod = workloadPod(object, spec);
  const replicas = getPath(object.body, 'spec', 'replicas');
  const pods = typeof replicas === 'number' ? replicas : undefined;
  return images.map(({ image, policy }) => {
    return { image, policy, placement, secrets, account, pod, pods, from, locate: imageLocator(object.locate, image) };
  });
}
