// Follows what the Flux Operator's FluxInstance syncs, and tells which Flux the sources install.
import { asMap, asString, getPath } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { findSource } from '../../checkout.ts';
import type { GroupKind, KindSelector } from '../../kinds.ts';
import { nearest } from '../../nearest.ts';
import { titleOf } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import type { Renderer } from '../renderer.ts';
import { FLUX_KUSTOMIZATION, fluxIdentity, SOURCE_GROUP } from './references.ts';
import { pathInSource } from './source.ts';

const INSTANCE: GroupKind = { group: 'fluxcd.controlplane.io', kind: 'FluxInstance' };
const CONTROLLER: KindSelector = {
  group: 'apps',
  kind: 'Deployment',
  where: ({ name }) => name === 'kustomize-controller',
};

/** Goes by kustomize-controller's version, whose 1.N comes with Flux 2.N. Undefined if the sources install no Flux. */
export function isFluxBefore(version: string, owner: FoundObject, { allSources }: ObjectContext): boolean | undefined {
  const spec = nearest(allSources.list(CONTROLLER, INSTANCE), owner)?.body.spec;
  if (!spec) return undefined;
  const images = JSON.stringify(getPath(spec, 'template', 'spec', 'containers') ?? '');
  const [, minor] = /^v?2\.(\d+)/.exec(String(getPath(spec, 'distribution', 'version'))) ?? [];
  const installed = minor ? `1.${minor}.99` : /kustomize-controller:v?([\d.]+)/.exec(images)?.[1];
  return installed !== undefined && installed.localeCompare(version, 'en', { numeric: true }) < 0;
}

export const fluxInstanceRenderer: Renderer = {
  kinds: [{ ...INSTANCE, where: ({ body }) => Boolean(getPath(body, 'spec', 'sync')) }],
  lookups: [INSTANCE, CONTROLLER],
  readsFolders: true,
  identity: fluxIdentity,
  async render(ctx, instance, context) {
    const { sync, ...installed } = asMap(instance.body.spec);
    const { kind, name: given, url, ref, path } = asMap(sync);
    const namespace = instance.namespace ?? context.options.namespace;
    const name = asString(given) ?? namespace;
    const made = (type: GroupKind, spec: unknown) => ({ ...instance, ...type, name, file: undefined, body: { spec } });
    // What is left of the instance is for a reader, which names Flux's own images.
    const objects = [{ ...made(INSTANCE, installed), name: instance.name }];
    try {
      const source = { title: `${kind} ${namespace}/${name}`, name: `${namespace}/${name}`, url: asString(url) };
      pathInSource(await findSource(ctx, context, source), path);
      objects.push(
        made({ group: SOURCE_GROUP, kind: String(kind) }, { url, ref: { name: ref } }),
        made(FLUX_KUSTOMIZATION, { path, sourceRef: { kind, name } }),
      );
    } catch (error) {
      if (!(error instanceof CannotRender)) throw error;
      context.warnOnce(`what ${titleOf(instance)} syncs is not pulled: ${error.message}; ${error.fix}`);
    }
    return [{ objects, namespace, release: undefined }];
  },
};
