// Resolves a reference to an OpenShift image stream, and reads the streams and builds, which run no pod of their own.
import { normaliseReference } from '../../../plan/reference.ts';
import { asMap, asString, type Fields } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import type { GroupKind } from '../../kinds.ts';
import { nearest } from '../../nearest.ts';
import { describeObject } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import { findNamed, mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { namespaceOf, oncePerRun } from '../references.ts';
import { asOptional, podRunning, readPods, replaceNeeds } from '../results.ts';

/** Older manifests give OpenShift's kinds the apiVersion `v1`. */
export function openShiftKinds(area: string, ...kinds: readonly string[]): GroupKind[] {
  return kinds.flatMap((kind) => [`${area}.openshift.io`, ''].map((group) => ({ group, kind })));
}

const STREAMS = openShiftKinds('image', 'ImageStream');
const BUILDS = openShiftKinds('build', 'BuildConfig', 'Build');

export const STREAM_LOOKUPS = [...STREAMS, ...BUILDS];

/** A tag may be an alias of another, and aliases may form a ring. */
const MAX_ALIASES = 20;

export function findStream(
  name: string,
  namespace: string | undefined,
  { allSources, rendering }: ObjectContext,
): Manifest | undefined {
  return STREAMS.map((kind) => nearest(allSources.getAll(kind, { name, namespace }), rendering)).find(Boolean);
}

export function splitTag(text: unknown): { readonly stream: string; readonly tag: string } {
  const [stream = '', tag = 'latest'] = String(text).split(/[:@]/);
  return { stream, tag };
}

/** What the builds push: a stream's tag as `namespace/stream:tag`, and an image in its normal form. */
const buildOutputs = oncePerRun((context) => {
  const outputs = context.allSources.list(...BUILDS).flatMap((build) => {
    const to = mapAt(build.body, 'spec.output.to');
    if (to.kind === 'DockerImage') return [normaliseReference(String(to.name))];
    const { stream, tag } = splitTag(to.name);
    return to.kind === 'ImageStreamTag' ? [`${to.namespace ?? namespaceOf(build, context)}/${stream}:${tag}`] : [];
  });
  return new Set(outputs);
});

/** A path in the cluster's own registry is a stream's tag. */
const INTERNAL_REGISTRY = /^(?:image-registry\.openshift-image-registry|docker-registry\.default)\.svc[^/]*\//;

const hasStreams = oncePerRun(({ allSources }) => allSources.list(...STREAMS).length > 0);

/** The image that a trigger's or a tag's `from` leads to. Undefined if the sources do not say, or a build makes it. */
export function resolveImage(
  from: Fields,
  home: string | undefined,
  context: ObjectContext,
  depth = 0,
): string | undefined {
  if (from.kind === 'DockerImage') return asString(from.name);
  const namespace = asString(from.namespace) ?? home;
  const { stream, tag } = splitTag(from.name);
  const isBuilt = buildOutputs(context).has(`${namespace ?? context.options.namespace}/${stream}:${tag}`);
  if (String(from.name).includes('@') || depth > MAX_ALIASES || isBuilt) return undefined;

  const spec = asMap(findStream(stream, namespace, context)?.body.spec);
  const tags = mapsAt(spec, 'tags.*').map((one) => ({ ...one, name: String(one.name) }));
  const next = asMap(findNamed(tags, tag)?.from);
  if (!next.name) return asString(spec.dockerImageRepository) && `${spec.dockerImageRepository}:${tag}`;
  const isInSameStream = next.kind !== 'DockerImage' && !/[:@]/.test(String(next.name));
  return resolveImage(
    isInSameStream ? { ...next, name: `${stream}:${next.name}` } : next,
    namespace,
    context,
    depth + 1,
  );
}

export function unresolvedStream(from: string, { name, namespace }: Fields): ReadResult {
  const stream = namespace ? `${name} in namespace ${namespace}` : name;
  const reason = `takes an image from the image stream ${stream}, which the sources do not resolve to a registry`;
  return { unknownImages: [{ from, reason, fix: 'add an ImageStream that imports it, or give the image in images' }] };
}

/** A stream with `lookupPolicy.local` stands in for the image of its name, in every pod of its namespace. */
function applyLocalLookups(result: ReadResult, context: ObjectContext): ReadResult {
  if (!hasStreams(context)) return result;
  return replaceNeeds(result, (need) => {
    const { namespace } = need.account ?? need.secrets[0] ?? {};
    const stream = findStream(splitTag(need.image).stream, namespace, context);
    if (valueAt(stream?.body, 'spec.lookupPolicy.local') !== true) return undefined;
    const image = resolveImage({ name: need.image }, namespace, context);
    return image ? { needs: [{ ...need, image }] } : unresolvedStream(need.from, { name: need.image });
  });
}

function withoutBuildOutputs(result: ReadResult, context: ObjectContext): ReadResult {
  const outputs = buildOutputs(context);
  if (outputs.size === 0) return result;
  return replaceNeeds(result, ({ image, from }) => {
    if (!outputs.has(normaliseReference(image).replace(INTERNAL_REGISTRY, ''))) return undefined;
    const reason = 'runs an image that a build in the sources has yet to make';
    return {
      leftOut: [{ image, from, reason: "it is a build's output" }],
      unknownImages: [{ from, reason, fix: 'once it is built, give it in images' }],
    };
  });
}

/** A Template's parameter that has no value is given when the Template is processed. */
function withoutOpenParameters(result: ReadResult, { rendering }: ObjectContext): ReadResult {
  if (rendering.chain.at(-1)?.kind !== 'Template') return result;
  return replaceNeeds(result, ({ image, from }) => {
    const [, name] = /\$\{\{?(\w+)\}/.exec(image) ?? [];
    if (!name) return undefined;
    const reason = `takes an image from ${name}, which has no value in the sources`;
    return {
      unknownImages: [{ from, reason, fix: 'give it a value, or put the output of `oc process` in manifests' }],
    };
  });
}

function amend(result: ReadResult, context: ObjectContext): ReadResult {
  return withoutOpenParameters(withoutBuildOutputs(applyLocalLookups(result, context), context), context);
}

function imagesIn(object: Manifest, ...paths: readonly string[]): Fields {
  const references = paths.flatMap((path) => mapsAt(object.body, path));
  return podRunning(references.filter(({ kind }) => kind === 'DockerImage').map(({ name }) => name));
}

function readStream(stream: Manifest): ReadResult {
  return asOptional(readPods(stream, [imagesIn(stream, 'spec.tags.*.from')]), 'no trigger in the sources deploys it');
}

function readBuild(build: Manifest): ReadResult {
  const inputs = imagesIn(build, 'spec.strategy.*.from', 'spec.source.images.*.from');
  const output = asString(valueAt(build.body, 'spec.output.to.name'));
  return {
    ...asOptional(readPods(build, [inputs]), 'only a build uses it'),
    leftOut: output ? [{ image: output, from: describeObject(build), reason: "it is a build's output" }] : [],
  };
}

export const imageStreamReaders: readonly Reader[] = [
  // `ruby:3.3` may name a tag of an image stream, and nothing on Docker Hub.
  { kinds: STREAMS, read: readStream, amend, referenceKinds: ['ImageStreamTag', 'ImageStreamImage'] },
  { kinds: BUILDS, read: readBuild },
];
