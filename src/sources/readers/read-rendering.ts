// Gives each object of a rendering to its reader, and combines what they find.

import { MANAGED_BY_LABEL } from '../../cluster/resources.ts';
import { badInput } from '../../errors.ts';
import { LIMITS } from '../../limits.ts';
import type { Need, OptionalNeed } from '../../plan/need.ts';
import { asMap, asString, getPath } from '../../yaml/fields.ts';
import { CLAIM_LOOKUPS, resolveClaims } from '../device-claims.ts';
import { type Extraction, type Manifest, mergeExtractions, type ReleaseConfigMap } from '../extraction.ts';
import type { KindSelector } from '../kinds.ts';
import { withoutUnfilledPlacements } from '../pod.ts';
import type { ObjectContext } from '../rendering.ts';
import { applyRuntimeClasses, RUNTIME_CLASS, runtimeClassInSources } from '../runtime-class.ts';
import { readImagePaths } from '../search/image-paths.ts';
import { searchForImages } from '../search/search.ts';
import { readUnknownKind } from './fallback.ts';
import { PULL_SECRET_LOOKUPS, referencedPullSecrets, resolveServiceAccounts } from './pull-secrets.ts';
import type { Reader, ReadResult } from './reader.ts';
import { READERS } from './table.ts';

/** What the indexes must keep for reading. */
export const READER_LOOKUPS: readonly KindSelector[] = [
  ...PULL_SECRET_LOOKUPS,
  RUNTIME_CLASS,
  ...CLAIM_LOOKUPS,
  ...READERS.lookups,
];

const AMENDERS = READERS.entries.flatMap(({ amend }) => amend ?? []);
const OWN_REFERENCES = new Set(READERS.entries.flatMap(({ referenceKinds }) => referenceKinds ?? []));

/** A Helm hook that neither an install nor an upgrade runs. */
function isHookOutsideDeploy(object: Manifest): boolean {
  const hooks = asString(getPath(object.body, 'metadata', 'annotations', 'helm.sh/hook'));
  return hooks?.split(',').every((hook) => /^test|-delete$|-rollback$/.test(hook.trim())) ?? false;
}

/** Helm will own it, which matters if the record is to be kept there. */
function asReleaseConfigMap(object: Manifest, { rendering }: ObjectContext): ReleaseConfigMap | undefined {
  const { group, kind, name, namespace, body } = object;
  if (group !== '' || kind !== 'ConfigMap') return undefined;
  const { release } = rendering;
  // The output of `helm template`, given as manifests, comes with no release.
  const isHelms = release || getPath(body, 'metadata', 'labels', MANAGED_BY_LABEL) === 'Helm';
  return isHelms ? { name, namespace, release } : undefined;
}

function applyLeavesOutOthers(results: readonly ReadResult[]): readonly ReadResult[] {
  const reason = results.find((result) => result.leavesOutOthers)?.leavesOutOthers;
  if (!reason) return results;
  return results.map((result) => {
    if (result.leavesOutOthers) return result;
    const { needs = [], optional = [], leftOut = [] } = result;
    const dropped = needs.map(({ image, from }) => ({ image, from, reason }));
    const named = optional.map((need) => ({ ...need, reason, isProbable: false }));
    return { ...result, needs: [], optional: named, unknownImages: [], leftOut: [...leftOut, ...dropped] };
  });
}

function imagesIn({ needs = [], optional = [], leftOut = [] }: ReadResult): Set<string> {
  return new Set([...needs, ...optional, ...leftOut].map(({ image }) => image));
}

export class RenderingReader {
  private readonly results: ReadResult[] = [];
  private readonly deferred: { readonly reader: Reader; readonly object: Manifest }[] = [];
  private readonly atImagePaths: Partial<Extraction>[] = [];
  private readonly probable: OptionalNeed[] = [];
  private readonly images = new Set<string>();

  constructor(private readonly context: ObjectContext) {}

  add(written: Manifest): void {
    const isUnfilled = this.context.options.ignoresPlacement && written.source.includes('$');
    const object = isUnfilled ? { ...written, body: asMap(withoutUnfilledPlacements(written.body)) } : written;
    if (isHookOutsideDeploy(object)) return;
    const configMap = asReleaseConfigMap(object, this.context);
    if (configMap) this.results.push({ releaseConfigMaps: [configMap] });
    const reader = READERS.entryFor(object);
    if (reader?.lookups) {
      this.deferred.push({ reader, object });
      return;
    }
    const result = this.read(object, reader);
    this.results.push(result);
    for (const need of result.needs ?? []) this.images.add(need.image);
    if (this.images.size > LIMITS.imagesRead) {
      const limit = `the limit of ${LIMITS.images} images, and of ${LIMITS.imagesRead} before include and exclude`;
      throw badInput(`at ${object.locate()}, the sources are past ${limit}`, 'split the deploy over several ids');
    }
  }

  /** Called once every source has been rendered, when the indexes are complete. */
  finish(): Extraction {
    const read = [...this.deferred.map(({ reader, object }) => this.read(object, reader)), ...this.results];
    const results = read.map((result) => AMENDERS.reduce((sum, amend) => amend(sum, this.context), result));
    const searched = { optional: this.probable };
    const found = mergeExtractions([...applyLeavesOutOthers([...results, searched]), ...this.atImagePaths]);
    const complete = <T extends Need>(needs: readonly T[]) =>
      applyRuntimeClasses(resolveClaims(resolveServiceAccounts(needs, this.context), this.context), (name) =>
        runtimeClassInSources(name, this.context),
      );
    const needs = complete(found.needs);
    const optional = complete(found.optional);
    const secrets = [...found.secrets, ...referencedPullSecrets(needs, optional, this.context)];
    return { ...found, needs, optional, secrets };
  }

  /** What the reader finds. Whatever else looks like an image in the object is kept aside. */
  private read(object: Manifest, reader: Reader | undefined): ReadResult {
    const found = reader ? reader.read(object, this.context) : readUnknownKind(object);
    const result = Object.assign(found, { labels: getPath(object.body, 'metadata', 'labels') });
    // A reader that speaks for the whole rendering has read what its object holds.
    if (!result.leavesOutOthers && !reader?.hasLookalikes) {
      this.probable.push(...searchForImages(object, imagesIn(result), OWN_REFERENCES));
    }
    if (this.context.options.imagePaths.length === 0) return result;
    const atPaths = readImagePaths(object, this.context.options.imagePaths);
    if (atPaths.needs.length === 0) return result;
    this.atImagePaths.push(atPaths);
    return { ...result, unknownImages: [] };
  }
}
