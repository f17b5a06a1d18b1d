// What the sources hand to the planner: needs, images left out, and pull secrets.
import type { Fields } from '../yaml/fields.ts';
import type { Placement } from './placement.ts';

/** A Secret or ServiceAccount. Without a namespace it is in the puller's. */
export interface ObjectName {
  readonly name: string;
  readonly namespace: string | undefined;
}

export function namespacedName({ name, namespace }: ObjectName, defaultNamespace: string): string {
  return `${namespace ?? defaultNamespace}/${name}`;
}

/** A workload's pod template, reduced to what admission goes by. */
export interface WorkloadPod extends ObjectName {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly spec: Fields & {
    readonly serviceAccountName?: string | undefined;
    readonly runtimeClassName?: string | undefined;
  };
}

/** For each device that a claim asks for, the DeviceClasses of which one will do. */
export type DeviceRequests = readonly (readonly string[])[];

/** An image that some pod will want, as a source wrote it. */
export interface Need {
  readonly image: string;
  readonly placement: Placement;
  readonly policy: string | undefined;
  readonly secrets: readonly ObjectName[];
  /** The account whose pull secrets the pod would be given. */
  readonly account: ObjectName | undefined;
  /** The needs of one pod share it. An image that the options name has none. */
  readonly pod?: WorkloadPod | undefined;
  /** How many pods are likely to start with it, where that is not one. */
  readonly pods?: number | undefined;
  /** Those of the pod's claims that the sources define. */
  readonly claims?: Readonly<Record<string, DeviceRequests>> | undefined;
  readonly from: string;
  /** The file and line, worked out only for an error. */
  readonly locate?: () => string;
}

/** An image that is left out by name, unless an `include` pattern matches it. */
export interface OptionalNeed extends Need {
  readonly reason: string;
  /** True if no reader accounts for it, so that `on-unread` applies. */
  readonly isProbable?: boolean;
}

/** An image that an object's pods will want, and whose name the sources do not give. */
export interface UnknownImage {
  readonly from: string;
  /** It follows `from` in a sentence: "gives only a version, so its operator picks the image". */
  readonly reason: string;
  readonly fix?: string;
}

export interface LeftOut {
  readonly image: string;
  readonly from: string;
  readonly reason: string;
}

export interface PullSecret extends ObjectName {
  readonly type: string;
  /** In base64, as in a Secret. */
  readonly data: Readonly<Record<string, string>>;
}
