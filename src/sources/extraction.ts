// What goes into the readers (a Manifest) and what comes out (an Extraction).

import type { Release } from '../helm/template-request.ts';
import type { LeftOut, Need, ObjectName, OptionalNeed, PullSecret, UnknownImage } from '../plan/need.ts';
import type { SelectedNeed } from '../plan/select.ts';
import type { Fields } from '../yaml/fields.ts';
import type { ImagePath } from './options.ts';

/** A Kubernetes object in a manifest or a rendering. */
export interface Manifest extends ObjectName {
  readonly group: string;
  readonly kind: string;
  readonly body: Fields;
  /** The text of the document that holds it. */
  readonly source: string;
  readonly locate: (text?: string) => string;
}

/** What a source asks of the pullers, as a JupyterHub does with its `prePuller` values. */
export interface PullerDefaults {
  /** What a warning calls the source. */
  readonly from: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly resources: Fields;
  readonly securityContext: Fields;
  readonly priorityClass: string | undefined;
  readonly schedulingWait: number | undefined;
}

/** A chart's own hook puller, which stays idle while a key in its ConfigMap holds its checksum. */
export interface ChartHook {
  readonly configMap: string;
  readonly namespace: string | undefined;
  readonly release: Release | undefined;
  readonly checksum: string;
  readonly isEnabled: boolean;
  readonly pullOnlyOnChanges: boolean;
  readonly defaults: PullerDefaults;
}

/** A ConfigMap that Helm will create, and that it refuses to find made by anyone else. */
export interface ReleaseConfigMap extends ObjectName {
  readonly release: Release | undefined;
}

/** Gives the warnings that depend on what is finally planned. */
export type PlanCheck = (needs: readonly SelectedNeed[]) => readonly string[];

/** What sources yield. */
export interface Extraction {
  readonly needs: readonly Need[];
  readonly optional: readonly OptionalNeed[];
  readonly unknownImages: readonly UnknownImage[];
  readonly leftOut: readonly LeftOut[];
  readonly warnings: readonly string[];
  readonly secrets: readonly PullSecret[];
  readonly hooks: readonly ChartHook[];
  readonly releaseConfigMaps: readonly ReleaseConfigMap[];
  readonly planChecks: readonly PlanCheck[];
  /** What objects do to the pods of other objects, in whichever source those are. Each is given all the needs. */
  readonly podChanges: readonly ((needs: readonly Need[]) => readonly Need[])[];
  /** The `image-path` entries that found something. */
  readonly matchedImagePaths: readonly ImagePath[];
}

export function mergeExtractions(parts: readonly Partial<Extraction>[]): Extraction {
  return {
    needs: parts.flatMap((part) => part.needs ?? []),
    optional: parts.flatMap((part) => part.optional ?? []),
    unknownImages: parts.flatMap((part) => part.unknownImages ?? []),
    leftOut: parts.flatMap((part) => part.leftOut ?? []),
    warnings: parts.flatMap((part) => part.warnings ?? []),
    secrets: parts.flatMap((part) => part.secrets ?? []),
    hooks: parts.flatMap((part) => part.hooks ?? []),
    releaseConfigMaps: parts.flatMap((part) => part.releaseConfigMaps ?? []),
    matchedImagePaths: parts.flatMap((part) => part.matchedImagePaths ?? []),
    podChanges: parts.flatMap((part) => part.podChanges ?? []),
    planChecks: parts.flatMap((part) => part.planChecks ?? []),
  };
}
