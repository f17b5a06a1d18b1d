import type { Data } from '../base/data.ts';
import type { LeftOut, Need, ObjectName } from '../plan/need.ts';
import type { Placement } from '../plan/placement.ts';

/** A Kubernetes object in a manifest or a rendering. */
export interface Manifest extends ObjectName {
  readonly group: string;
  readonly kind: string;
  readonly body: Data;
  /** The text of the document that holds it. */
  readonly source: string;
  readonly locate: (text?: string) => string;
}

export interface PullSecret extends ObjectName {
  readonly type: string;
  /** In base64, as in a Secret. */
  readonly data: Readonly<Record<string, string>>;
}

/** The Helm release behind a rendering. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  /** A k3s release is installed by a controller, some time after its manifest is applied. */
  readonly installer: 'helm' | 'k3s';
}

/** What a hub's `prePuller` values ask of puller pods. */
export interface PodShape {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly resources: Data;
  readonly securityContext: Data;
  readonly priorityClass: string | undefined;
}

export interface Hub {
  readonly configMap: string;
  readonly namespace: string | undefined;
  readonly release: Release | undefined;
  readonly chartChecksum: string;
  readonly hookEnabled: boolean;
  readonly pullOnlyOnChanges: boolean;
  readonly schedulingWait: number | undefined;
  readonly shape: PodShape;
  /** What the chart's continuous puller pulls and where, if it is on. */
  readonly continuous: { readonly images: readonly string[]; readonly placement: Placement } | undefined;
}

/** What sources yield. */
export interface Found {
  readonly needs: readonly Need[];
  readonly leftOut: readonly LeftOut[];
  readonly warnings: readonly string[];
  readonly hubs: readonly Hub[];
  readonly secrets: readonly PullSecret[];
}

export function combine(parts: readonly Partial<Found>[]): Found {
  return {
    needs: parts.flatMap((part) => part.needs ?? []),
    leftOut: parts.flatMap((part) => part.leftOut ?? []),
    warnings: parts.flatMap((part) => part.warnings ?? []),
    hubs: parts.flatMap((part) => part.hubs ?? []),
    secrets: parts.flatMap((part) => part.secrets ?? []),
  };
}
