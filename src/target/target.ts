// Reads the sources, and applies the options to what they ask for.
import type { ClusterReader } from '../cluster/cluster.ts';
import type { PullSecrets } from '../cluster/pull-secrets.ts';
import { sortedSet, unique } from '../collections.ts';
import { badInput, type Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import type { LeftOut, Need } from '../plan/need.ts';
import { type SelectedNeed, selectNeeds } from '../plan/select.ts';
import { guestId } from '../puller/names.ts';
import { locateRecord, type RecordLocation } from '../record/location.ts';
import type { Run } from '../run/run.ts';
import { sourceOptionsOf } from '../run/source-options.ts';
import { filtersOf, recordOptionsOf } from '../run/stage-options.ts';
import type { PullerDefaults } from '../sources/extraction.ts';
import { readSources } from '../sources/sources.ts';
import { checkUnread, unnamedImage, unnamedLeftOut } from '../sources/unread.ts';
import { addClusterRuntimeClasses, missingRuntimeClasses } from './runtime-classes.ts';
import { inOneNamespace, splitByNamespace } from './workload-targets.ts';

export type Gate = 'checksum' | 'chart' | 'nodes' | 'off';

/** What pullers in one namespace go by. */
export interface PullerTarget {
  readonly namespace: string;
  readonly id: string;
  readonly needs: readonly SelectedNeed[];
  readonly pullSecrets: PullSecrets;
  readonly defaults: PullerDefaults | undefined;
}

/** What is to be pulled, with the secrets of the run's own namespace and the place of the record. */
export interface Target extends PullerTarget {
  /** With `workload-namespaces`, the other namespaces from which some of the needs may be pulled. */
  readonly guests: readonly PullerTarget[];
  readonly location: RecordLocation;
  readonly otherHubs: readonly RecordLocation[];
  readonly gate: Gate;
  /** The RuntimeClasses that have to be read in the cluster. */
  readonly runtimeClasses: readonly string[];
  /** The needs whose image admission fills in. */
  readonly unnamed: readonly Need[];
  /** The same target for other needs, such as those that admission gives. */
  readonly withNeeds: (needs: readonly SelectedNeed[]) => Target;
}

function nothingToPull(leftOut: readonly LeftOut[]): Failure {
  const reasons = leftOut.map(({ image, reason }) => `${image} (${reason})`);
  return badInput(
    `there is no image to pull${reasons.length > 0 ? `; left out: ${formatList(reasons)}` : ''}`,
    'check images, chart and manifests, and include and exclude',
  );
}

export async function readTarget(run: Run, namespace: string, cluster?: ClusterReader): Promise<Target> {
  const { settings, log } = run;
  const { mode } = settings;
  const extraction = await readSources(run, sourceOptionsOf(settings, namespace));
  const { hooks } = extraction;
  const placed = await addClusterRuntimeClasses(run, cluster, extraction.needs);
  const selection = selectNeeds(placed.needs, filtersOf(settings), extraction.optional);
  const { needs, unnamed } = selection;
  const recordOptions = recordOptionsOf(settings, namespace);
  const { id } = recordOptions;
  const isSplit = settings['workload-namespaces'];
  const located = locateRecord(
    recordOptions,
    extraction,
    selection.narrowed,
    isSplit ? guestId(id, namespace) : undefined,
  );
  const { location, otherHubs } = located;
  const options = {
    namespace,
    id,
    imagePullSecrets: settings['image-pull-secrets'],
    preferred: location.hook?.defaults,
  };
  const split = (own: readonly SelectedNeed[]) =>
    (isSplit ? splitByNamespace : inOneNamespace)(own, extraction, options);
  const targets = split(needs);
  const warnings = [
    ...extraction.warnings,
    ...(mode === 'rbac' ? [] : placed.warnings),
    ...selection.warnings,
    ...extraction.planChecks.flatMap((check) => check(needs)),
    ...(mode === 'continuous' ? [] : located.warnings),
    ...targets.warnings,
  ];
  for (const warning of warnings) log.warn(warning);

  const unasked = cluster ? [] : unnamed;
  const leftOut = sortedSet([...extraction.leftOut, ...selection.leftOut, ...unasked.map(unnamedLeftOut)]);
  run.updateReport({ leftOut, chartChecksum: (location.hook ?? hooks[0])?.checksum ?? null });
  const unknownImages = [...extraction.unknownImages, ...unasked.map(unnamedImage)];
  for (const warning of checkUnread(settings['on-unread'], selection.unread, unknownImages)) log.warn(warning);
  const omitted = unique(leftOut.map(({ image }) => image));
  if (omitted.length > 0 && mode !== 'plan') log.info(`Left out: ${formatList(omitted)}; mode plan says why`);
  // An image that cannot be known has been warned of, and on-unread says whether that stops the run.
  const hasOnlyUnknown = unnamed.length > 0 || (unknownImages.length > 0 && (mode === 'plan' || mode === 'pull'));
  if (needs.length === 0 && mode !== 'rbac' && !run.allowsNoImages && !hasOnlyUnknown) throw nothingToPull(leftOut);

  const runtimeClasses = [...missingRuntimeClasses(extraction.needs).keys()].sort();
  const gate = settings.gate ?? (hooks.some((hook) => !hook.pullOnlyOnChanges) ? 'off' : 'checksum');
  const withNeeds = (own: readonly SelectedNeed[]): Target => {
    const { home, guests } = own === needs ? targets : split(own);
    return { ...home, needs: own, guests, runtimeClasses, location, otherHubs, gate, unnamed, withNeeds };
  };
  return withNeeds(needs);
}
