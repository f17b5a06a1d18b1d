// Builds the DaemonSets and the owner Job of one run of mode pull.

import type { NodeInfo } from '../cluster/nodes.ts';
import type { Metadata, ObjectTypes, PodTemplate } from '../cluster/resources.ts';
import { isVirtual } from '../plan/match.ts';
import { ANYWHERE, intersectTerms, type Term } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import type { PullerDependencies } from './dependencies.ts';
import { PULLER_LABEL, type RunRef, runLabels } from './names.ts';
import { avoidNodes, pinToNodes } from './pin.ts';
import type { Puller, PullerSpec } from './pullers.ts';
import { podTemplate } from './template.ts';
import { twinOf } from './twin.ts';

/** What a run's objects are built from. */
export interface RunObjectOptions {
  readonly runRef: RunRef;
  readonly dependencies: PullerDependencies;
  readonly isGated: boolean;
  /** The images that the record holds. */
  readonly recorded: ReadonlySet<Image>;
  /** The images whose containers need not start. */
  readonly unstarted: ReadonlySet<Image>;
}

/** Lets the run end at its own deadline, with its own result, before the owner takes the pullers away. */
const OWNER_GRACE_SECONDS = 5;

/** With these, a node that is down gets a pod, through which it can be named when nodes cannot be read. */
const NOT_READY_TOLERATIONS = ['not-ready', 'unreachable', 'network-unavailable'].map(
  (taint) => ({ key: `node.kubernetes.io/${taint}`, operator: 'Exists', effect: 'NoSchedule' }) as const,
);

const NUDGE_ANNOTATION = 'kube-prepull/nudge';

function podLabels(runRef: RunRef, puller: Puller): Record<string, string> {
  return { ...runLabels(runRef), [PULLER_LABEL]: puller.name };
}

function nodeTermsOf({ nodes: names, without = new Set() }: PullerSpec, nodes: readonly NodeInfo[]): readonly Term[] {
  if (!names) return avoidNodes([...without, ...nodes.filter(isVirtual).map(({ name }) => name)]);
  const left = new Set([...names].filter((name) => !without.has(name)));
  if (left.size > 0) return pinToNodes(left, nodes);
  // No term at all would mean every node.
  const one = [...names].slice(0, 1);
  return intersectTerms(pinToNodes(new Set(one), nodes), avoidNodes(one));
}

/** `nodes` is undefined if they cannot be read. */
export function runPodTemplate(
  { runRef, dependencies, isGated, unstarted }: RunObjectOptions,
  puller: Puller,
  spec: PullerSpec,
  nodes: readonly NodeInfo[] | undefined,
): PodTemplate {
  const { placement } = puller.group;
  const template = podTemplate(dependencies.template, {
    labels: podLabels(runRef, puller),
    images: [...spec.images, ...(spec.compared ?? []).map(twinOf)],
    unstarted,
    placement: nodes ? placement : { ...placement, tolerations: [...placement.tolerations, ...NOT_READY_TOLERATIONS] },
    pinTerms: nodeTermsOf(spec, nodes ?? []),
    secrets: dependencies.secretNamesOf(puller),
    identity: puller.group.identity,
    isGated,
    guard: dependencies.guardFor?.(placement),
  });
  if (!spec.nudges) return template;
  const annotations = { ...template.metadata?.annotations, [NUDGE_ANNOTATION]: String(spec.nudges) };
  return { ...template, metadata: { ...template.metadata, annotations } };
}

export function runDaemonSet(
  runRef: RunRef,
  puller: Puller,
  template: PodTemplate,
  metadata: Metadata,
): ObjectTypes['daemonsets'] {
  return {
    metadata: { ...metadata, name: puller.name },
    spec: {
      selector: { matchLabels: podLabels(runRef, puller) },
      // A changed template must leave running pulls alone.
      updateStrategy: { type: 'OnDelete' },
      template,
    },
  };
}

/** A Job that runs no pod. It deletes itself at the deadline, and so all that it owns, even if we are killed. */
export function ownerJob({ runRef, dependencies }: RunObjectOptions, secondsLeft: number): ObjectTypes['jobs'] {
  const labels = runLabels(runRef);
  const emptyPod = { labels, images: [], placement: ANYWHERE, pinTerms: [], secrets: [], isGated: false };
  const { metadata, spec } = podTemplate(dependencies.template, emptyPod);
  return {
    metadata: { name: runRef.prefix, labels },
    spec: {
      parallelism: 0,
      completions: 1,
      activeDeadlineSeconds: Math.ceil(Math.max(secondsLeft, 0)) + OWNER_GRACE_SECONDS,
      ttlSecondsAfterFinished: 0,
      template: { metadata, spec: { containers: [], ...spec, restartPolicy: 'Never' } },
    },
  };
}
