// Builds a puller's pod template.

import { RESTRICTED } from '../cluster/pod-security.ts';
import type { Container, PodTemplate } from '../cluster/resources.ts';
import { intersectTerms, OS_LABEL, type Placement, type Term } from '../plan/placement.ts';
import type { Identity, Image } from '../plan/plan.ts';
import { formatReference } from '../plan/reference.ts';
import type { PullerDefaults } from '../sources/extraction.ts';
import { asList, asMap, deepMerge, type Fields } from '../yaml/fields.ts';
import { type DiskGuard, guardContainer } from './disk-guard.ts';
import { FOR_EVER, INSTALL_SLEEPER, SLEEPER, SLEEPER_DIR } from './helper-scripts.ts';
import { containerName, HANDLER_ANNOTATION, HELPER_CONTAINER, NO_CONTAINER, WAVE_GATE } from './names.ts';

/** What all the pods of a run have in common. */
export interface PodTemplateOptions {
  readonly helperImage: string;
  readonly defaults: PullerDefaults | undefined;
  readonly overrides: Fields;
  /**
   * The images of pods that ask for a snapshotter of their own. A kubelet takes an image for present whichever
   * snapshotter holds it, so these and the helper are always pulled, which unpacks them for the puller's.
   */
  readonly withOwnSnapshotter?: ReadonlySet<string>;
  /**
   * Does the same for every image. containerd may be unable ever to unpack the helper for a second snapshotter, and then
   * a pod under a RuntimeClass does without: making its containers unpacks their images, though they cannot start.
   */
  readonly unpacksAnew?: 'with-helper' | 'without-helper' | undefined;
  /** OpenShift gives each pod a user from its namespace's range, and refuses any other. */
  readonly isUserAssigned?: boolean;
  /** The PriorityClass of pods that were given none. */
  readonly harmlessClass?: string | undefined;
  /** For an image whose name admission would rewrite, the name that it rewrites to that image. */
  readonly askBy?: ReadonlyMap<string, string | undefined>;
}

export interface PodContents {
  readonly labels: Readonly<Record<string, string>>;
  readonly images: readonly Image[];
  /** The images whose containers need not start. */
  readonly unstarted?: ReadonlySet<Image>;
  readonly placement: Placement;
  /** Narrows the placement. */
  readonly pinTerms: readonly Term[];
  readonly secrets: readonly string[];
  readonly identity?: Identity | undefined;
  readonly isGated: boolean;
  /** Without one, the downloads start at once. */
  readonly guard?: DiskGuard | undefined;
}

const NO_SIDECARS = {
  labels: { 'sidecar.istio.io/inject': 'false', 'kuma.io/sidecar-injection': 'disabled' },
  annotations: {
    'sidecar.istio.io/inject': 'false',
    'linkerd.io/inject': 'disabled',
    'consul.hashicorp.com/connect-inject': 'false',
  },
};

/** A laxer constraint that the account may also use would assign no user, and the helper's own is root. */
const ASSIGN_USER = { annotations: { 'openshift.io/required-scc': 'restricted-v2' } };

function securityContextOf({ defaults, isUserAssigned }: PodTemplateOptions): Fields {
  const merged = deepMerge(RESTRICTED, defaults?.securityContext ?? {});
  return isUserAssigned ? deepMerge(merged, { runAsUser: null, runAsGroup: null }) : merged;
}

function container(options: PodTemplateOptions, own: Container, memory: string): Container {
  const { defaults, overrides } = options;
  // No CPU limit: a small one slows each container's start by seconds.
  const tiny = { requests: { cpu: '1m', memory: '8Mi' }, limits: { memory } };
  const common = {
    // The image's own may not exist.
    workingDir: '/',
    resources: defaults && Object.keys(defaults.resources).length > 0 ? defaults.resources : tiny,
    securityContext: securityContextOf(options),
  };
  const { imagePullPolicy, ...changes } = asMap(overrides.container);
  const env = own.env && { env: [...own.env, ...(asList(changes.env) as typeof own.env)] };
  return {
    ...deepMerge(common, changes),
    ...own,
    ...env,
    ...(imagePullPolicy === 'Always' ? { imagePullPolicy } : {}),
  };
}

/**
 * A kubelet makes sure of a container's image, and only then finds that this variable cannot be set. Its error proves the
 * image as a start would, at a small part of the cost. Only a start tells the digest.
 */
const NEVER_START = {
  env: [{ name: 'UNSET', valueFrom: { resourceFieldRef: { containerName: NO_CONTAINER, resource: 'limits.memory' } } }],
  volumeMounts: undefined,
};
const START = { volumeMounts: [{ name: 'sleeper', mountPath: SLEEPER_DIR, readOnly: true }] };

function nameToAskBy({ askBy }: PodTemplateOptions, { ref, reference, digest }: Image): string {
  // They differ for a twin.
  const own = askBy?.size ? formatReference(reference) : ref;
  const name = askBy?.get(own);
  if (!name) return ref;
  return own === ref ? name : `${name}@${digest}`;
}

function imageContainer(options: PodTemplateOptions, image: Image, isUnstarted = false): Container {
  const isAlwaysPulled = image.mayBeStale || options.unpacksAnew || options.withOwnSnapshotter?.has(image.ref);
  const own = {
    name: containerName(image),
    image: nameToAskBy(options, image),
    imagePullPolicy: isAlwaysPulled ? 'Always' : 'IfNotPresent',
    command: [SLEEPER, FOR_EVER],
    ...(isUnstarted && !isAlwaysPulled ? NEVER_START : START),
  };
  return container(options, own, '16Mi');
}

/** An init container may have none, whatever the overrides give each container. */
const NO_PROBES = { livenessProbe: undefined, readinessProbe: undefined, startupProbe: undefined };

function containersOf(options: PodTemplateOptions, { images, unstarted, guard, identity }: PodContents) {
  const volumes = [{ name: 'sleeper', emptyDir: {} }];
  // Only making a container shows that its image is unpacked for a RuntimeClass.
  const containers = images.map((image) => imageContainer(options, image, !identity?.runtime && unstarted?.has(image)));
  if (options.unpacksAnew === 'without-helper' && identity?.runtime) return { volumes, containers };
  const helper = {
    image: options.helperImage,
    imagePullPolicy: options.unpacksAnew || options.withOwnSnapshotter?.size ? 'Always' : 'IfNotPresent',
  };
  const setup = {
    ...helper,
    name: HELPER_CONTAINER,
    command: ['/bin/sleep', FOR_EVER],
    // A kubelet starts the next container once this hook is done. It would notice an init container's end a second later.
    lifecycle: { postStart: { exec: { command: ['/bin/sh', '-c', INSTALL_SLEEPER] } } },
    volumeMounts: [{ name: 'sleeper', mountPath: SLEEPER_DIR }],
  };
  const startsAny = containers.length === 0 || containers.some(({ volumeMounts }) => volumeMounts);
  return {
    // A kubelet takes a third of a second to find that a pod's volumes are ready.
    volumes: startsAny || guard ? volumes : undefined,
    initContainers: guard && [container(options, { ...helper, ...NO_PROBES, ...guardContainer(guard) }, '64Mi')],
    containers: startsAny ? [container(options, setup, '64Mi'), ...containers] : containers,
  };
}

/** The helper copies a static sleeper into a volume, and each image runs that and nothing of its own. */
export function podTemplate(options: PodTemplateOptions, pod: PodContents): PodTemplate {
  const { defaults, overrides } = options;
  const { nodeSelector, nodeSelectorTerms, tolerations } = pod.placement;
  const { account, runtime } = pod.identity ?? {};
  const ours = deepMerge(
    deepMerge(NO_SIDECARS, options.isUserAssigned ? ASSIGN_USER : {}),
    runtime ? { annotations: { [HANDLER_ANNOTATION]: runtime.handler } } : {},
  );
  const metadata = deepMerge(
    deepMerge(ours, { labels: defaults?.labels ?? {}, annotations: defaults?.annotations ?? {} }),
    asMap(overrides.metadata),
  );
  // Where the overrides say that pods go is in the placement already.
  const { nodeSelector: _labels, tolerations: _tolerations, ...changes } = asMap(overrides.spec);
  const spec = deepMerge(
    {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // With none, deleting a pod that has only just started can crash the kubelet.
      terminationGracePeriodSeconds: 1,
      priorityClassName: defaults?.priorityClass ?? options.harmlessClass,
      serviceAccountName: account,
      runtimeClassName: runtime?.className,
    },
    changes,
  );
  const terms = intersectTerms(nodeSelectorTerms, pod.pinTerms);
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } };
  return {
    metadata: deepMerge(metadata, { labels: pod.labels }),
    spec: {
      ...deepMerge(spec, {
        ...(terms.length > 0 ? { affinity: { nodeAffinity } } : {}),
        nodeSelector: { ...nodeSelector, [OS_LABEL]: 'linux' },
        tolerations,
        imagePullSecrets: [...pod.secrets.map((name) => ({ name })), ...asList(changes.imagePullSecrets)],
      }),
      schedulingGates: pod.isGated ? [{ name: WAVE_GATE }] : undefined,
      ...containersOf(options, pod),
    },
  };
}
