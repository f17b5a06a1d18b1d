// Renders an Argo CD ApplicationSet into its Applications.
import { giveWay } from '../../../io/cancellation.ts';
import { parseAsGo } from '../../../yaml/booleans.ts';
import { asList, asMap, asString, deepMerge, type Fields, getPath, isMap } from '../../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../../cannot-render.ts';
import type { Manifest } from '../../extraction.ts';
import type { Renderer } from '../renderer.ts';
import { clusterRows, identityOf } from './destination.ts';
import { checkRowCount, generateRows, typeOf, usesClusters } from './generators.ts';
import { readGitRows } from './git-generator.ts';
import { APPLICATION, APPLICATION_SET } from './kinds.ts';
import { isUnset } from './source.ts';
import { Templates } from './templates.ts';

/** A generator's template, with the set's for each field that it leaves empty. */
function withDefaults(own: unknown, defaults: unknown): unknown {
  if (!isMap(own) || !isMap(defaults)) return isUnset(own) ? (defaults ?? own) : own;
  const fields = Object.entries(own).map(([key, value]) => [
    key,
    key === 'valuesObject' ? value : withDefaults(value, defaults[key]),
  ]);
  return { ...defaults, ...Object.fromEntries(fields) };
}

function applicationOf(set: Manifest, filled: unknown, patchText: unknown): Manifest {
  const patch = whileParsing(() => parseAsGo(asString(patchText) ?? '', 'its templatePatch'));
  const body = deepMerge(asMap(filled), asMap(patch));
  const name = asString(getPath(body, 'metadata', 'name'));
  if (!name) throw new CannotRender('its template gives an Application no name', 'set template.metadata.name');
  return { ...APPLICATION, name, namespace: set.namespace, body, source: set.source, locate: set.locate };
}

export const applicationSetRenderer: Renderer = {
  kinds: [APPLICATION_SET],
  readsFolders: true,
  identity: identityOf,
  waitsForAll: ({ body }) => usesClusters(body.spec),
  async render(ctx, set, context) {
    const spec = asMap(set.body.spec);
    const templates = new Templates(ctx, context, spec);
    const gitRows = (settings: Fields) => readGitRows(ctx, context, settings, templates.isGo);
    const generating = {
      signal: ctx.signal,
      templates,
      gitRows,
      clusterRows: (one: Fields) => clusterRows(set, one, context),
    };
    const applications: Manifest[] = [];
    for (const generator of asList(spec.generators).map(asMap)) {
      const rows = await generateRows(generator, generating);
      checkRowCount(applications.length + rows.length);
      const template = withDefaults(typeOf(generator)[1].template, spec.template);
      for (const filled of await templates.fill([template, spec.templatePatch], rows)) {
        await giveWay(ctx.signal);
        const [body, patch] = asList(filled);
        applications.push(applicationOf(set, body, patch));
      }
    }
    return [{ objects: applications, namespace: set.namespace, release: undefined }];
  },
};
