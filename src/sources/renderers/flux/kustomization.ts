// Builds what a Flux Kustomization applies.
import { join } from 'node:path';
import { formatList } from '../../../format.ts';
import { asList, asMap, asString, type Fields, getPath } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { findInside, isFolder, isInside, shownPath } from '../../confine.ts';
import { buildKustomization } from '../../kustomize/build.ts';
import { findKustomization } from '../../kustomize/file.ts';
import { titleOf } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { checkSubmodules } from '../../submodules.ts';
import { builtObjects } from '../chart.ts';
import type { Renderer } from '../renderer.ts';
import { applySettings, listResources } from './generate.ts';
import { isFluxBefore } from './instance.ts';
import {
  dataReference,
  FLUX_KUSTOMIZATION,
  FLUX_LOOKUPS,
  fluxIdentity,
  lookUp,
  sourceReference,
} from './references.ts';
import { fromTop, isForAnotherCluster, pathInSource, sourceRoot, warnOfState } from './source.ts';
import { ignoreRules } from './source-ignore.ts';
import { substitute, substituteFrom, variablesOf } from './substitute.ts';
import { withPlacementsChecked } from './unset-placement.ts';

function sourceOf(object: FoundObject) {
  return sourceReference(getPath(object.body, 'spec', 'sourceRef'), object);
}

function withoutMissingComponents(spec: Fields, root: string, folder: string): Fields {
  if (!spec.ignoreMissingComponents) return spec;
  return { ...spec, components: asList(spec.components).filter((path) => findInside(root, folder, String(path))) };
}

/** For a folder without a kustomization, where nothing would show that a part of the source is missing. */
function resourcesIn(context: ObjectContext, source: Fields, root: string, folder: string): string[] {
  const isIgnored = ignoreRules(root, asString(source.ignore));
  const isSearched = (subfolder: string) => !isIgnored(join(subfolder, 'any.yaml'));
  if (source.recurseSubmodules === true) checkSubmodules(context, root, folder, isSearched);
  for (const { repository, toPath } of asList(source.include).map(asMap)) {
    const name = String(getPath(repository, 'name'));
    const target = join(root, fromTop(toPath ?? name));
    if (!isInside(folder, target) || findInside(root, root, target)) continue;
    throw new CannotRender(
      `its source includes files of the GitRepository ${name}, which are not in ${shownPath(target)}`,
      'copy them there first',
    );
  }
  return listResources(root, folder, isIgnored);
}

function partialImagesWarning(titles: readonly string[]): string {
  return (
    `the images of ${formatList(titles)} change only part of an entry in the kustomization file. The plan keeps the ` +
    'rest, which kustomize-controller drops before 1.9.4; repeat the rest there, or add Flux itself to manifests'
  );
}

export const fluxKustomizationRenderer: Renderer = {
  kinds: [FLUX_KUSTOMIZATION],
  lookups: FLUX_LOOKUPS,
  readsFolders: true,
  identity: fluxIdentity,
  references: (object) =>
    [sourceOf(object) ?? [], substituteFrom(object).map((one) => dataReference(one, object))].flat(),
  async render(ctx, object, context) {
    const spec = asMap(object.body.spec);
    const source = sourceOf(object);
    if (!source) throw new CannotRender('it has no sourceRef with a kind and a name', 'add one');
    const findFolder = async () => {
      const root = await sourceRoot(ctx, source, object, context);
      return { root, folder: pathInSource(root, spec.path) };
    };
    warnOfState(object, context);
    if (isForAnotherCluster(object)) {
      // Its folder need not be here. If it is, it is not to be read alone.
      const found = await findFolder().catch(() => undefined);
      if (found) context.reach(found.folder);
      return [];
    }
    const variables = variablesOf(object, context);
    const { root, folder } = await findFolder();
    ctx.log.info(`Building ${titleOf(object)}`);
    const isListed = isFolder(folder) && !findKustomization(folder);
    const sourceSpec = asMap(lookUp(source, object, context)?.body.spec);
    const listed = isListed ? { resources: resourcesIn(context, sourceSpec, root, folder) } : undefined;
    const settings = withoutMissingComponents(spec, root, folder);
    const isOld = isFluxBefore('1.9.4', object, context);
    const edit = (own: Fields) => {
      const as = (old: boolean) => applySettings(listed ?? own, settings, old);
      if (isOld === undefined && JSON.stringify(as(true)) !== JSON.stringify(as(false))) {
        context.warnOfAll(partialImagesWarning, titleOf(object));
      }
      return as(isOld ?? false);
    };
    const built = await buildKustomization(ctx, context, { root, folder, edit });
    const text = substitute(ctx, object, context, built, variables);
    const objects = withPlacementsChecked(builtObjects(text, `the build of ${titleOf(object)}`));
    return [{ objects, namespace: undefined, release: undefined }];
  },
};
