// Reads an Application's directory source: the YAML and JSON files of a folder, as they are.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../../context.ts';
import { Failure } from '../../../errors.ts';
import { formatList } from '../../../format.ts';
import { collect } from '../../../io/cancellation.ts';
import { asString } from '../../../yaml/fields.ts';
import { asCannotRender, CannotRender } from '../../cannot-render.ts';
import { findInside, isFolder, shownPath } from '../../confine.ts';
import type { Manifest } from '../../extraction.ts';
import type { ObjectContext } from '../../rendering.ts';
import { checkSubmodules } from '../../submodules.ts';
import { builtObjects } from '../chart.ts';
import { matchesFileFilter } from './globs.ts';
import { holdsApplication } from './kinds.ts';
import { readFileText } from './repository.ts';
import type { Source } from './source.ts';
import { walk } from './tree.ts';

const MANIFEST_FILE = /\.(?:yaml|yml|json|jsonnet)$/;
const SKIP_MARKER = '+argocd:skip-file-rendering';
const PLUGIN_FILE = /^helmfile\.|^jsonnetfile\.json$|\.(?:cue|nix|k|pkl|dhall|star|gotmpl)$/;

/** Argo CD passes over a file that it cannot parse, unless its text looks like a manifest's. */
async function objectsInFile(text: string, real: string, signal: AbortSignal): Promise<Manifest[]> {
  try {
    return await collect(builtObjects(text, shownPath(real)), signal);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Failure && !(/\bapiVersion"?:/.test(text) && /\bmetadata"?:/.test(text))) return [];
    throw asCannotRender(error);
  }
}

function isSelected(path: string, { settings }: Source): boolean {
  const [include, exclude] = [asString(settings.include), asString(settings.exclude)];
  return (!include || matchesFileFilter(include, path)) && !(exclude && matchesFileFilter(exclude, path));
}

/** A file that Argo CD leaves out is not read alone either, unless it may hold an Application that is applied by hand. */
function leaveOut(context: ObjectContext, path: string): void {
  if (lstatSync(path).isFile() && !holdsApplication(readFileText(path))) context.reach(path);
}

export async function readDirectory(
  { signal }: RunContext,
  context: ObjectContext,
  source: Source,
): Promise<Manifest[]> {
  const { root, folder, settings } = source;
  checkSubmodules(context, root, folder, () => settings.recurse === true);
  const paths = walk(context.workspace, folder, { enters: () => settings.recurse === true }).flatMap((one) =>
    one.isFolder ? [] : one.path,
  );
  const candidates = paths.filter((path) => settings.disableExtensionFilter === true || MANIFEST_FILE.test(path));
  const files = candidates.flatMap((path) => {
    const real = isSelected(path, source) ? findInside(root, folder, path) : undefined;
    const text = real === undefined || isFolder(real) ? SKIP_MARKER : readFileText(real);
    if (real === undefined || text.includes(SKIP_MARKER)) {
      leaveOut(context, join(folder, path));
      return [];
    }
    context.reach(real);
    context.reach(join(folder, path));
    return [{ path, real, text }];
  });
  const jsonnet = files.filter(({ path }) => path.endsWith('.jsonnet')).map(({ real }) => shownPath(real));
  if (jsonnet.length > 0) {
    throw new CannotRender(
      `it uses Jsonnet (${formatList(jsonnet)})`,
      'render it yourself and add the output to manifests',
    );
  }
  const byFile: Manifest[][] = [];
  for (const { text, real } of files) byFile.push(await objectsInFile(text, real, signal));
  const objects = byFile.flat();
  // Argo CD's plugins can claim a folder by its files, and nothing in the Application shows that.
  const pluginFile = paths.find((path) => PLUGIN_FILE.test(path) && isSelected(path, source));
  if (objects.length > 0 || !pluginFile) return objects;
  throw new CannotRender(
    `${shownPath(folder)} holds no manifest, and ${pluginFile} there needs a plugin`,
    'render it yourself and add the output to manifests',
  );
}
