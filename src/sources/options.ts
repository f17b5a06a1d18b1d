// What the sources stage is told: where images are to be found, and which objects count.

import type { ClusterReader } from '../cluster/cluster.ts';
import type { ChartOptions } from '../helm/template-request.ts';
import type { JsonPath } from '../yaml/json-path.ts';

export type OnUnread = 'auto' | 'warn' | 'fail';

/** Where a kind keeps images, as the user says with `image-path`. */
export interface ImagePath {
  /** As it was typed. */
  readonly text: string;
  /** In lower case, with or without `.group`. */
  readonly kind: string;
  readonly path: JsonPath;
}

/** Where a Flux or Argo CD source is checked out, as the user says with `source`. */
export interface SourceFolder {
  /** `namespace/name`, or a URL. */
  readonly key: string;
  readonly folder: string;
}

/** The repository that the manifests are in. */
export interface Checkout {
  readonly root: string;
  /** Where Git is asked about it, which is elsewhere if `root` is a copy of another commit. */
  readonly gitFolder: string;
  /** The URLs that mean this repository. */
  readonly remotes: readonly string[];
  /** What is checked out, and the tags on it. */
  readonly commit: string | undefined;
  readonly tags: readonly string[];
  /** The tags on any commit. */
  readonly allTags: readonly string[];
}

export interface SourceOptions {
  /** The run's namespace. An object that names none is taken to be in it. */
  readonly namespace: string;
  readonly images: readonly string[];
  readonly manifests: readonly string[];
  readonly chart: ChartOptions | undefined;
  readonly helmPath: string;
  /** For the charts that a repository's files name. */
  readonly helmArgs: readonly string[];
  readonly sources: readonly SourceFolder[];
  /** What Argo CD calls this cluster. With none, it is in-cluster. */
  readonly destination: readonly string[];
  readonly helmfile: string | undefined;
  readonly helmfileArgs: readonly string[];
  /** Undefined if Git is to be asked, once that is needed. */
  readonly checkout: Checkout | undefined;
  /** Told of each source in a folder of its own that is pinned to something other than what is checked out there. */
  readonly onOtherPin?: (source: string, pinned: string) => void;
  /** Asked for its version and APIs, by the charts that need them. */
  readonly cluster?: ClusterReader | undefined;
  readonly isOffline: boolean;
  /** Whether a link may lead out of its checkout. */
  readonly followsLinks?: boolean | undefined;
  /** Set while folders are followed only to learn which are reached. */
  readonly isSurvey?: boolean;
  /** Set if it does not matter where pods land, so that a variable may stand there. */
  readonly ignoresPlacement?: boolean | undefined;
  readonly ignoreKinds: readonly string[];
  readonly imagePaths: readonly ImagePath[];
  readonly onUnread: OnUnread;
  readonly workloads: 'auto' | 'all';
  readonly placement: 'workload' | 'hook';
  readonly imagePullSecrets: readonly string[];
}
