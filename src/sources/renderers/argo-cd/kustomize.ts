// Builds an Application's Kustomize source, after the changes that Argo CD makes with `kustomize edit`.
import { compareStrings, unique } from '../../../collections.ts';
import type { RunContext } from '../../../context.ts';
import { quote } from '../../../format.ts';
import { asList, asMap, type Fields } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { findInside, shownPath } from '../../confine.ts';
import type { Manifest } from '../../extraction.ts';
import { buildKustomization } from '../../kustomize/build.ts';
import { findKustomization } from '../../kustomize/file.ts';
import { titleOf } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import { builtObjects } from '../chart.ts';
import { buildVariables, type Expand } from './build-variables.ts';
import type { Source } from './source.ts';

/** `[OLD=]NAME[:TAG][@DIGEST]`, where a `*` keeps what the kustomization's entry of that name has. */
function imageEntry(text: string, entries: readonly Fields[]): Fields {
  const [, old, image, newTag, digest] = /^(?:([^=]*)=)?([^=@]+?)(?::([^:/@]*))?(?:@(.*))?$/.exec(text) ?? [];
  if (!image || (!old && newTag === undefined && digest === undefined)) {
    throw new CannotRender(`${quote(text)} in its kustomize.images changes nothing`, 'write NAME:TAG or OLD=NAME:TAG');
  }
  const name = old ?? image;
  const existing = entries.find((entry) => entry.name === name) ?? {};
  const fields = Object.entries({ newName: old && image, newTag, digest });
  return { name, ...Object.fromEntries(fields.map(([key, value]) => [key, value === '*' ? existing[key] : value])) };
}

/** Each replaces the entry of its name, and Kustomize then sorts them. */
function withImages(entries: readonly Fields[], images: readonly string[]): Fields[] {
  const all = [...entries, ...images.map((text) => imageEntry(text, entries))];
  const byName = new Map(all.map((entry) => [String(entry.name), entry]));
  return [...byName].sort(([a], [b]) => compareStrings(a, b)).map(([, entry]) => entry);
}

/** Labels are left out, as they bear on no image. An annotation can make a hook. */
function edited(file: Fields, { settings, root, folder }: Source, expand: Expand): Fields {
  const images = asList(settings.images).map(expand);
  const components = asList(settings.components).filter(
    (path) => settings.ignoreMissingComponents !== true || findInside(root, folder, String(path)),
  );
  const replicas = asList(settings.replicas).map((one) => ({ name: asMap(one).name, count: Number(asMap(one).count) }));
  const changes = {
    namePrefix: settings.namePrefix,
    nameSuffix: settings.nameSuffix,
    namespace: settings.namespace,
    images: images.length > 0 && withImages([...asList(file.images), ...asList(file.imageTags)].map(asMap), images),
    imageTags: images.length > 0 && [],
    replicas: replicas.length > 0 && [...asList(file.replicas), ...replicas],
    patches: settings.patches && [...asList(file.patches), ...asList(settings.patches)],
    components: components.length > 0 && unique([...asList(file.components), ...components]),
    commonAnnotations: settings.commonAnnotations && {
      ...asMap(file.commonAnnotations),
      ...asMap(settings.commonAnnotations),
    },
  };
  return { ...file, ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value)) };
}

export async function buildKustomize(ctx: RunContext, context: ObjectContext, source: Source): Promise<Manifest[]> {
  const { root, folder } = source;
  if (!findKustomization(folder)) {
    throw new CannotRender(
      `${shownPath(folder)} has no kustomization file`,
      'add one, or drop kustomize from the source',
    );
  }
  const expand = await buildVariables(ctx, context, source);
  ctx.log.info(`Building ${shownPath(folder)} for ${titleOf(source.application)}`);
  const { kubeVersion, apiVersions } = source.settings;
  const forCharts = { ...(kubeVersion ? { kubeVersion } : {}), ...(apiVersions ? { apiVersions } : {}) };
  const edit = (file: Fields) => edited(file, source, expand);
  const text = await buildKustomization(ctx, context, { root, folder, edit, forCharts });
  return [...builtObjects(text, `the build of ${shownPath(folder)}`)];
}
