// Renders a kustomization's `helmCharts` into resources, so that Kustomize need not be allowed to run Helm.
import { writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { unique } from '../../collections.ts';
import type { RunContext } from '../../context.ts';
import { quote } from '../../format.ts';
import type { HelmFlag } from '../../helm/flags.ts';
import type { ValuesFile } from '../../helm/values.ts';
import { giveWay } from '../../io/cancellation.ts';
import { parseYaml } from '../../yaml/documents.ts';
import { asList, asMap, asString, type Fields, getPath, isMap } from '../../yaml/fields.ts';
import { CannotRender, whileParsing } from '../cannot-render.ts';
import { fetchChart } from '../charts/fetch.ts';
import { localChart } from '../charts/local.ts';
import { templateSourceChart } from '../charts/render.ts';
import { findInside, pathInside, shownPath } from '../confine.ts';
import type { ObjectContext } from '../rendering.ts';
import type { GatheredFolder } from './copy.ts';
import { mapPaths, readText } from './file.ts';
import { NeedsHelm, runKustomize } from './run.ts';

/** Kustomize's own merge, in which a null among the changes removes its key, so that the chart's default applies again. */
function merged(base: unknown, changes: unknown): unknown {
  if (!isMap(changes)) return changes === undefined ? base : changes;
  const keys = unique([...Object.keys(asMap(base)), ...Object.keys(changes)]).filter((key) => changes[key] !== null);
  return Object.fromEntries(keys.map((key) => [key, merged(getPath(base, key), getPath(changes, key))]));
}

function valuesOf(entry: Fields, file: (path: string) => { name: string; text: string }, chart: string): ValuesFile[] {
  const path = asString(entry.valuesFile);
  const additional = asList(entry.additionalValuesFiles).map((one) => file(String(one)));
  const how = asString(entry.valuesMerge) ?? 'override';
  if (!['override', 'merge', 'replace'].includes(how)) {
    throw new CannotRender(`${quote(how)} is no valuesMerge`, 'write override, merge or replace');
  }
  const inline = asMap(entry.valuesInline);
  if (Object.keys(inline).length === 0) return [...(path ? [file(path)] : []), ...additional];
  const named = (values: unknown) => [{ name: 'valuesInline', text: JSON.stringify(values) }, ...additional];
  if (how === 'replace') return named(inline);
  const defaults = findInside(chart, chart, 'values.yaml');
  const { name, text } = path ? file(path) : { name: 'values.yaml', text: defaults ? readText(defaults) : '' };
  const base = whileParsing(() => parseYaml(text, name)) ?? {};
  return named(how === 'merge' ? merged(inline, base) : merged(base, inline));
}

/** The entries are taken out before the build, so Kustomize is asked beforehand whether it would accept them. */
async function checkEntries(ctx: RunContext, { workspace }: ObjectContext, fields: Fields): Promise<void> {
  const folder = workspace.newFolder();
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(fields));
  await runKustomize(ctx, folder, folder).catch((error) => {
    if (!(error instanceof NeedsHelm)) throw error;
  });
}

function flagsOf(entry: Fields): HelmFlag[] {
  return [
    ...asList(entry.apiVersions).map((value) => ({ name: 'api-versions', value: String(value) })),
    ...(entry.kubeVersion ? [{ name: 'kube-version', value: String(entry.kubeVersion) }] : []),
    ...(entry.includeCRDs ? [{ name: 'include-crds', value: undefined }] : []),
    ...(entry.skipHooks ? [{ name: 'no-hooks', value: undefined }] : []),
    ...(entry.skipTests ? [{ name: 'skip-tests', value: undefined }] : []),
  ];
}

async function inflateFolder(
  ctx: RunContext,
  context: ObjectContext,
  root: string,
  gathered: GatheredFolder,
  outerNamespace: string | undefined,
  overrides: Fields | undefined,
): Promise<GatheredFolder> {
  const { folder } = gathered;
  const { helmCharts, helmGlobals, ...kustomization } = gathered.kustomization;
  if (asList(helmCharts).length === 0) return gathered;
  await checkEntries(ctx, context, { helmCharts, helmGlobals });
  const home = asString(getPath(helmGlobals, 'chartHome')) ?? 'charts';
  const file = (path: string) => ({ name: path, text: readText(pathInside(root, folder, path)) });
  const files = new Map(gathered.files);
  const resources = [...asList(kustomization.resources)];
  for (const [index, entry] of asList(helmCharts).map(asMap).entries()) {
    const name = String(entry.name);
    const repo = asString(entry.repo);
    const version = entry.version ? String(entry.version) : undefined;
    const path = repo && version ? join(home, `${name}-${version}`, name) : join(home, name);
    const chart =
      repo && !findInside(root, folder, path)
        ? await fetchChart(ctx, context, { repo, name, version })
        : await localChart(ctx, context, root, pathInside(root, folder, path));
    const namespace = asString(entry.namespace) ?? outerNamespace ?? context.options.namespace;
    const { text } = await templateSourceChart(ctx, context, {
      title: `the chart ${name} of ${shownPath(folder)}`,
      chart,
      release: { name: asString(entry.releaseName) ?? 'release-name', namespace, installer: 'kustomize' },
      values: valuesOf(entry, file, chart),
      flags: flagsOf({ ...entry, ...overrides }),
    });
    const rendered = join(context.workspace.newFolder(), 'rendered.yaml');
    writeFileSync(rendered, text);
    files.set(`.charts/${index}.yaml`, rendered);
    resources.push(`.charts/${index}.yaml`);
  }
  return { folder, files, kustomization: { ...kustomization, resources } };
}

/** A chart gets the namespace of the nearest kustomization on the way to it, so a base is copied for each namespace. */
export async function inflateCharts(
  ctx: RunContext,
  context: ObjectContext,
  root: string,
  folders: readonly GatheredFolder[],
  overrides: Fields | undefined,
): Promise<readonly GatheredFolder[]> {
  const [top] = folders;
  if (!top || !folders.some(({ kustomization }) => kustomization.helmCharts)) return folders;
  const uses: { gathered: GatheredFolder; namespace: string | undefined; place: string }[] = [];
  const placeOf = (gathered: GatheredFolder, outer?: string) => {
    const namespace = asString(gathered.kustomization.namespace) ?? outer;
    const earlier = uses.filter((use) => use.gathered === gathered);
    const same = earlier.find((use) => use.namespace === namespace);
    if (same) return same.place;
    const place = earlier.length === 0 ? gathered.folder : join(root, '.again', String(uses.length));
    uses.push({ gathered, namespace, place });
    return place;
  };
  placeOf(top);
  const byFolder = new Map(folders.map((one) => [one.folder, one]));
  const inflated: GatheredFolder[] = [];
  for (const { gathered, namespace, place } of uses) {
    await giveWay(ctx.signal);
    const kustomization = mapPaths(gathered.kustomization, (path) => {
      const base = byFolder.get(resolve(gathered.folder, path));
      return base ? `./${relative(place, placeOf(base, namespace))}` : path;
    });
    const own = await inflateFolder(ctx, context, root, { ...gathered, kustomization }, namespace, overrides);
    inflated.push({ ...own, folder: place });
  }
  return inflated;
}
