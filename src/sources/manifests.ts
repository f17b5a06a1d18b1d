// Loads the files, directories and globs of the manifests option.
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { RunContext } from '../context.ts';
import { badInput } from '../errors.ts';
import { decode, inputTooLarge, readInput, tryStat } from '../io/files.ts';
import { LIMITS } from '../limits.ts';
import { realPathOf, rootAround } from './confine.ts';
import { declaresComponent, KUSTOMIZATION_FILES } from './kustomize/file.ts';
import { findManifestPaths } from './manifest-paths.ts';
import { parseObjects } from './objects.ts';
import type { SourceOptions } from './options.ts';
import { KUSTOMIZATION } from './renderers/kustomize.ts';
import type { FoundObject, ManifestOrigin } from './rendering.ts';

export interface ManifestFile extends ManifestOrigin {
  readonly name: string;
  readonly text: string;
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

export async function loadManifestFiles(
  { log, signal }: RunContext,
  options: SourceOptions,
  buildsFolders: boolean,
): Promise<ManifestFile[]> {
  const found = await findManifestPaths({ options, buildsFolders, log });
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
    files.push({
      name: name === '-' ? 'standard input' : name,
      path,
      text,
      foundIn: foundIn && (realPathOf(foundIn) ?? foundIn),
      root,
    });
  }
  return files;
}

export function isComponent({ path, text }: ManifestFile): boolean {
  return KUSTOMIZATION_FILES.includes(basename(path)) && declaresComponent(text);
}

/** Kustomize needs no kind in its own file. A Flux Kustomization is sometimes kept under the same name. */
export function isKustomization(file: ManifestFile): boolean {
  if (!KUSTOMIZATION_FILES.includes(basename(file.path)) || isComponent(file)) return false;
  return !/^apiVersion:\s*["']?(?!kustomize\.config\.k8s\.io)[\w.]/m.test(file.text);
}

export function* objectsInFiles(files: readonly ManifestFile[], warn: (line: string) => void): Generator<FoundObject> {
  for (const file of files) {
    const { name, text } = file;
    if (isKustomization(file)) {
      const folder = relative(file.root(), dirname(file.path)) || '.';
      yield { ...KUSTOMIZATION, name: folder, namespace: undefined, body: {}, source: text, locate: () => name, file };
      continue;
    }
    let isEmpty = true;
    for (const object of parseObjects(text, name)) {
      isEmpty = false;
      yield Object.assign(object, { file });
    }
    if (isEmpty && /^\s*[^\s#-]/m.test(text)) warn(`manifests: ${name} holds no Kubernetes object`);
  }
}
