// Loads the files, directories and globs of the manifests option.
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { decode, inputTooLarge, readInput, tryStat } from '../io/files.ts';
import { LIMITS } from '../limits.ts';
import { realPathOf, rootAround } from './confine.ts';
import type { GroupKind } from './kinds.ts';
import { declaresComponent, KUSTOMIZATION_FILES } from './kustomize/file.ts';
import { findManifestPaths } from './manifest-paths.ts';
import { kindsIn, kindsInTemplate, parseObjects, tryParseObjects } from './objects.ts';
import type { OnUnread, SourceOptions } from './options.ts';
import { KUSTOMIZATION } from './renderers/kustomize.ts';
import type { FoundObject, ManifestOrigin } from './rendering.ts';

export interface ManifestFile extends ManifestOrigin {
  readonly name: string;
  readonly text: string;
  readonly type: 'kustomization' | 'component' | 'chart' | 'other';
  /** The kinds of its objects. It is parsed for them only when they are asked for. */
  readonly kinds: () => readonly GroupKind[];
  /** The real path of the folder that was searched for it. Undefined for a file that the option names itself. */
  readonly foundIn: string | undefined;
  /** Whether it may lead to other folders, or define what those that do look up. */
  readonly isSurveyed?: boolean;
  /** What installs the chart reaches its folder, and yet does not apply this file. */
  readonly isBesideChart?: boolean;
  /**
   * It lies below a kustomization that does not list it, or is a chart's Chart.yaml. Only an `application`, which is
   * applied by hand, is read. A `root` may well be deployed on its own, and a `chart` makes Applications.
   */
  readonly unlisted?: 'application' | 'root' | 'chart' | 'other';
}

/** Kustomize needs no kind in its own file. A Flux Kustomization is sometimes kept under the same name. */
function typeOf(fileName: string, text: string): ManifestFile['type'] {
  if (!KUSTOMIZATION_FILES.includes(fileName)) return fileName === 'Chart.yaml' ? 'chart' : 'other';
  if (declaresComponent(text)) return 'component';
  return kindsIn(text).every(({ group }) => group === KUSTOMIZATION.group) ? 'kustomization' : 'other';
}

export async function loadManifestFiles(
  { log, signal }: RunContext,
  options: SourceOptions,
  buildsFolders: boolean,
): Promise<ManifestFile[]> {
  const found = await findManifestPaths({ options, buildsFolders, log, signal });
  const bytes = found.reduce((sum, { name }) => sum + (tryStat(name)?.size ?? 0), 0);
  if (bytes > LIMITS.inputBytes) throw inputTooLarge('manifests');
  const files: ManifestFile[] = [];
  const roots = new Map<string, string>();
  for (const { name, foundIn } of found) {
    const named = foundIn ?? dirname(name);
    const root = () => {
      const known = roots.get(named) ?? rootAround('manifests', named, options);
      roots.set(named, known);
      return known;
    };
    // Only a file that a link leads to can be elsewhere than it seems.
    if (foundIn !== undefined && realPathOf(name) !== resolve(name)) {
      rootAround('manifests', name, options, foundIn);
    }
    const text = decode(await readInput(name, 'manifests', signal));
    if (name === '-' && !text.trim()) {
      throw badInput('manifests: standard input is empty', 'check that the command before the pipe worked');
    }
    const path = join(realPathOf(dirname(name)) ?? resolve(dirname(name)), basename(name));
    let kinds: readonly GroupKind[] | undefined;
    files.push({
      name: name === '-' ? 'standard input' : name,
      path,
      text,
      type: typeOf(basename(name), text),
      kinds: () => (kinds ??= kindsIn(text)),
      foundIn: foundIn && (realPathOf(foundIn) ?? foundIn),
      root,
    });
  }
  return files;
}

/** Whether it cannot be read as it is. Workflows fill in their own parameters, so only a workload's image counts. */
export function isTemplate({ text }: ManifestFile): boolean {
  if (!/\{[{%]|<%/.test(text)) return false;
  const isTemplated = ({ group, body }: FoundObject) =>
    !group.includes('.') && /"image":(?:"[^"]*\{\{|\{"\[object Object)/.test(JSON.stringify(body.spec ?? {}));
  return tryParseObjects(text)?.some(isTemplated) ?? true;
}

/** Outside a comment. */
const KUBERNETES_FIELD = /^[^#\n]*\b(?:apiVersion|kind|image)["']?:/m;

function* objectsIn(file: ManifestFile, warn: (line: string) => void): Generator<FoundObject> {
  const { name, text } = file;
  let isEmpty = true;
  try {
    for (const object of parseObjects(text, name)) {
      isEmpty = false;
      yield Object.assign(object, { file });
    }
  } catch (error) {
    // A folder may hold other tools' files too, and those need not be YAML until their tool has filled them in.
    const isForeign = isTemplate(file) ? kindsInTemplate(text).length === 0 : !KUBERNETES_FIELD.test(text);
    if (!(error instanceof Failure) || file.foundIn === undefined || !isEmpty || !isForeign) throw error;
  }
  if (isEmpty && /^\s*[^\s#-]/m.test(text)) warn(`manifests: ${name} holds no Kubernetes object`);
}

export function* objectsInFiles(
  files: readonly ManifestFile[],
  onUnread: OnUnread,
  warn: (line: string) => void,
): Generator<FoundObject> {
  for (const file of files) {
    const { name, text } = file;
    if (file.type === 'kustomization') {
      const folder = relative(file.root(), dirname(file.path)) || '.';
      yield { ...KUSTOMIZATION, name: folder, namespace: undefined, body: {}, source: text, locate: () => name, file };
    } else if (onUnread === 'warn' && file.foundIn !== undefined && isTemplate(file) && file.kinds().length > 0) {
      warn(
        `manifests: ${name} is a template, so its images are not pulled; render it, and add the output to manifests`,
      );
    } else yield* objectsIn(file, warn);
  }
}
