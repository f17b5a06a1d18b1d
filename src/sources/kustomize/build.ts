// Builds a folder's kustomization, or applies one to a text, on a copy that can be edited.
import { rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { RunContext } from '../../context.ts';
import type { Fields } from '../../yaml/fields.ts';
import { CannotRender } from '../cannot-render.ts';
import { isFolder, shownPath } from '../confine.ts';
import type { ObjectContext } from '../rendering.ts';
import { gatherKustomization, writeCopy } from './copy.ts';
import { readKustomization } from './file.ts';
import { inflateCharts } from './helm-charts.ts';
import { runKustomize } from './run.ts';

export interface KustomizeRequest {
  /** The source's top folder, which nothing may lead out of. Both are real paths. */
  readonly root: string;
  readonly folder: string;
  /** Changes the folder's kustomization, which is empty if it has none. */
  readonly edit?: (kustomization: Fields) => Fields;
  /** Fields for every entry of `helmCharts`, at any depth, as Kustomize's `--helm-` flags give them. */
  readonly forCharts?: Fields;
}

/** Marks all that it reads as reached. */
export async function buildKustomization(
  ctx: RunContext,
  context: ObjectContext,
  { root, folder, edit = (kustomization) => kustomization, forCharts }: KustomizeRequest,
): Promise<string> {
  if (!isFolder(folder)) throw new CannotRender(`${shownPath(folder)} is not a folder`, 'correct the path');
  context.reach(folder);
  const kustomization = edit(readKustomization(root, folder) ?? {});
  const folders = gatherKustomization(root, folder, kustomization);
  for (const one of folders) for (const path of [one.folder, ...one.files.values()]) context.reach(path);
  return context.workspace.once(['kustomize', root, folder, kustomization, forCharts], async () => {
    const copy = context.workspace.newFolder();
    writeCopy(root, await inflateCharts(ctx, context, root, folders, forCharts), copy);
    const text = await runKustomize(ctx, copy, join(copy, relative(root, folder)));
    rmSync(copy, { recursive: true });
    return text;
  });
}

/** Applies patches and the like to rendered objects. The fields must name no folder. */
export async function kustomizeText(
  ctx: RunContext,
  { workspace }: ObjectContext,
  text: string,
  fields: Fields,
): Promise<string> {
  const copy = workspace.newFolder();
  writeFileSync(join(copy, 'rendered.yaml'), text);
  writeFileSync(join(copy, 'kustomization.yaml'), JSON.stringify({ ...fields, resources: ['rendered.yaml'] }));
  const built = await runKustomize(ctx, copy, copy);
  rmSync(copy, { recursive: true });
  return built;
}
