// Reads the sources, and applies the options to what they ask for.

import type { ClusterReader } from '../cluster/cluster.ts';
import { sortedSet, unique } from '../collections.ts';
import { badInput, type Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import { Credentials } from '../identity/credentials.ts';
import type { Settings } from '../options/table.ts';
import { diffPlans, type PlanDiff } from '../plan/diff.ts';
import type { LeftOut, Need } from '../plan/need.ts';
import { type SelectedNeed, selectNeeds } from '../plan/select.ts';
import { guestId } from '../puller/names.ts';
import { locateRecord, type RecordLocation } from '../record/location.ts';
import { withBoundedYoungGeneration } from '../run/memory.ts';
import type { Run } from '../run/run.ts';
import { sourceOptionsOf } from '../run/source-options.ts';
import { filtersOf, recordOptionsOf } from '../run/stage-options.ts';
import type { PlanSources } from '../saved-plan/save.ts';
import { mergeExtractions } from '../sources/extraction.ts';
import { readSources } from '../sources/sources.ts';
import { checkUnread, unnamedImage, unnamedLeftOut } from '../sources/unread.ts';
import { asMap } from '../yaml/fields.ts';
import { replaceImages, warnOfUnreplaced, withoutVariables } from './replace-images.ts';
import { addClusterRuntimeClasses, missingRuntimeClasses } from './runtime-classes.ts';
import { findSites, type Site } from './sites.ts';

export type Gate = 'checksum' | 'chart' | 'nodes' | 'off';

/** What is to be pulled, and where the record is. As a site, it is the run's own namespace. */
export interface Target extends Site {
  readonly needs: readonly SelectedNeed[];
  readonly credentials: Credentials;
  /** The other namespaces from which some of the needs may be pulled. */
  readonly guests: readonly Site[];
  readonly location: RecordLocation;
  readonly otherHubs: readonly RecordLocation[];
  readonly gate: Gate;
  /** The RuntimeClasses that have to be read in the cluster. */
  readonly runtimeClasses: readonly string[];
  /** The needs whose image admission fills in. */
  readonly unnamed: readonly Need[];
  /** What a saved plan holds besides the needs. */
  readonly sources: PlanSources;
  /** Set with a base that could be planned, also that of a saved plan. */
  readonly diff: PlanDiff | undefined;
}

/** How the modes differ in what they make of the sources. */
export interface TargetOptions {
  /** Undefined where none is asked. */
  readonly cluster?: ClusterReader | undefined;
  /** When sources that give no image are no mistake. An image that cannot be known has been warned of. */
  readonly allowsNoImages?: 'always' | 'if-unknown' | undefined;
  /** What the same sources gave at the base. */
  readonly base?: readonly SelectedNeed[] | undefined;
  /** Whether a comparison with a base leaves only the images that are added or moved. */
  readonly onlyChanges?: boolean;
  /** For a mode that asks no more than which objects the pods refer to. */
  readonly ignoresPlacement?: boolean;
  /** For a mode that stores no record. */
  readonly ignoresRecord?: boolean;
  /** For a mode whose result lists all that the log would mention. */
  readonly listsDetails?: boolean;
}

function nothingToPull(leftOut: readonly LeftOut[]): Failure {
  const reasons = leftOut.map(({ image, reason }) => `${image} (${reason})`);
  return badInput(
    `there is no image to pull${reasons.length > 0 ? `; left out: ${formatList(reasons)}` : ''}`,
    'check images, chart and manifests, and include and exclude',
  );
}

/** `pod-overrides` can name objects only of the run's own namespace, so by default it keeps the pullers there. */
function workloadNamespacesOf(settings: Settings): boolean | undefined {
  const { serviceAccountName, imagePullSecrets } = asMap(settings['pod-overrides']?.spec);
  return settings['workload-namespaces'] ?? (serviceAccountName || imagePullSecrets ? false : undefined);
}

/** A cluster says itself whether it takes these operators, when it is given the puller. */
function comparisonWarnings(needs: readonly SelectedNeed[]): string[] {
  const comparing = needs.filter(({ placement }) => placement.tolerations.some((one) => /Gt|Lt/.test(one.operator)));
  if (comparing.length === 0) return [];
  return [
    `the puller takes over the Gt and Lt tolerations of ${formatList(unique(comparing.map(({ from }) => from)))}, ` +
      'so the cluster needs the feature gate TaintTolerationComparisonOperators',
  ];
}

function changesIn(needs: readonly SelectedNeed[], { added, moved }: PlanDiff): Pick<Target, 'needs' | 'unnamed'> {
  const changed = new Set([...added, ...moved]);
  return { needs: needs.filter(({ ref }) => changed.has(ref)), unnamed: [] };
}

export async function readTarget(run: Run, namespace: string, options: TargetOptions): Promise<Target> {
  const { settings, log } = run;
  const { cluster, ignoresPlacement } = options;
  const path = settings['from-plan'];
  const saved = path ? await (await import('../saved-plan/load.ts')).loadPlan(path, run.signal) : undefined;
  const read = await withBoundedYoungGeneration(() =>
    readSources(run, {
      ...sourceOptionsOf(settings, namespace),
      cluster,
      followsLinks: run.followsLinks,
      ignoresPlacement,
    }),
  );
  const extraction = saved ? mergeExtractions([saved, read]) : read;
  const { hooks } = extraction;
  const replaced = replaceImages(extraction.needs, settings['replace-images'], log.warn);
  if (settings.manifests.length > 0) warnOfUnreplaced(replaced, settings.images, log.warn);
  const written = ignoresPlacement ? withoutVariables(replaced) : replaced;
  const placed = await addClusterRuntimeClasses(run, cluster, written);
  const selection = selectNeeds(placed.needs, filtersOf(settings), extraction.optional);
  // A saved plan's base knows nothing of other sources, nor of images that take the place of its own.
  const savedDiff = read.needs.length + settings['replace-images'].length === 0 ? saved?.diff : undefined;
  const diff = options.base ? diffPlans(options.base, selection.needs) : savedDiff;
  const { needs, unnamed } = diff && options.onlyChanges ? changesIn(selection.needs, diff) : selection;
  const isNarrowed = selection.narrowed || Boolean(saved?.isNarrowed);
  const recordOptions = recordOptionsOf(settings, namespace);
  const { id } = recordOptions;
  const elsewhere = workloadNamespacesOf(settings);
  const located = locateRecord(recordOptions, extraction, isNarrowed, elsewhere ? guestId(id, namespace) : undefined);
  const { location, otherHubs } = located;
  const preferred = location.hook?.defaults;
  const sites = findSites([...needs, ...unnamed], hooks, { namespace, id, elsewhere, preferred });
  const warnings = [
    ...extraction.warnings,
    ...(ignoresPlacement ? [] : placed.warnings),
    ...(cluster || ignoresPlacement ? [] : comparisonWarnings(selection.needs)),
    ...selection.warnings,
    ...extraction.planChecks.flatMap((check) => check(selection.needs)),
    ...(options.ignoresRecord || needs !== selection.needs ? [] : located.warnings),
    ...sites.warnings,
  ];
  for (const warning of warnings) log.warn(warning);

  const unasked = cluster ? [] : unnamed;
  const leftOut = sortedSet([...extraction.leftOut, ...selection.leftOut, ...unasked.map(unnamedLeftOut)]);
  run.updateReport({ leftOut, diff: diff ?? null, chartChecksum: (location.hook ?? hooks[0])?.checksum ?? null });
  const unknownImages = [...extraction.unknownImages, ...unasked.map(unnamedImage)];
  for (const warning of checkUnread(settings['on-unread'], selection.unread, unknownImages)) log.warn(warning);
  const omitted = unique(leftOut.map(({ image }) => image));
  if (omitted.length > 0 && !options.listsDetails) log.info(`Left out: ${formatList(omitted)}; mode plan says why`);
  const allowsNoImages =
    run.allowsNoImages || (needs !== selection.needs && selection.needs.length > 0) || saved?.needs.length === 0
      ? 'always'
      : options.allowsNoImages;
  const mayBeEmpty = allowsNoImages === 'always' || (allowsNoImages === 'if-unknown' && unknownImages.length > 0);
  if (needs.length + unnamed.length === 0 && !mayBeEmpty) throw nothingToPull(leftOut);

  const runtimeClasses = [...missingRuntimeClasses(extraction.needs).keys()].sort();
  const gate = settings.gate ?? (hooks.some((hook) => !hook.pullOnlyOnChanges) ? 'off' : 'checksum');
  const credentials = new Credentials({
    home: namespace,
    named: settings['image-pull-secrets'],
    rendered: extraction.secrets,
    readsElsewhere: elsewhere !== false,
  });
  const { home, guests } = sites;
  const sources = { hooks, releaseConfigMaps: extraction.releaseConfigMaps, isNarrowed };
  return { ...home, needs, credentials, guests, runtimeClasses, location, otherHubs, gate, unnamed, sources, diff };
}
