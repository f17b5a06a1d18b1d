// Keeps the report from overwriting a file that the run reads.
import { fstatSync, readFileSync, type Stats } from 'node:fs';
import { basename, delimiter } from 'node:path';
import { kubeconfigPaths } from '../cluster/kubeconfig.ts';
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import { tryStat } from '../io/files.ts';
import { filesBehind } from '../io/find-files.ts';
import { LIMITS } from '../limits.ts';
import type { RawOptions } from '../options/settings.ts';
import { items } from '../options/values.ts';
import { dockerConfigPath } from '../registry/credentials.ts';
import { getPath, tryParseJson } from '../yaml/fields.ts';

/** Options that name a file or a folder. */
const PATH_OPTIONS = ['manifests', 'values', 'chart', 'helmfile', 'helm-path'];
/** Options with paths among other words, as in `--set-file key=PATH`. */
const WORD_OPTIONS = ['helm-args', 'helmfile-args', 'source'];
/** Objects that lead to files which no option names. */
const LEADS_FURTHER = /kustomize\.config\.k8s\.io|toolkit\.fluxcd\.io|argoproj\.io/;

function textOf(path: string): string {
  const stats = tryStat(path);
  try {
    return stats?.isFile() && stats.size <= LIMITS.inputBytes ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

function isReport(text: string): boolean {
  const value = tryParseJson(text);
  return getPath(value, 'format') === 1 && getPath(value, 'result') !== undefined;
}

function pathsInWords(text: string): string[] {
  const quoted = [...text.matchAll(/(["'])(.*?)\1/g)].map(([, , inner = '']) => inner);
  const pieces = [text, ...quoted].flatMap((one) => one.split(/[=,]/));
  return [...pieces, ...text.split(/[\s=,"']+/)].flatMap((piece) => [piece, piece.replace(/^-f/, '')]);
}

/** Which input the file is, if any. An empty one, as `mktemp` leaves, is no loss to a folder that it lies in. */
async function inputThatIs(path: string, file: Stats, given: RawOptions): Promise<string | undefined> {
  const isSame = (other: Stats | undefined) => other?.dev === file.dev && other.ino === file.ino;
  const holdsIt = (paths: readonly string[]) => paths.some((one) => isSame(one === '-' ? fstatSync(0) : tryStat(one)));
  const entries = (option: string) => (given.get(option) ?? []).flatMap(items);
  const named: [string, readonly string[]][] = [
    ...PATH_OPTIONS.map((option): [string, string[]] => [option, entries(option)]),
    ...WORD_OPTIONS.map((option): [string, string[]] => [option, (given.get(option) ?? []).flatMap(pathsInWords)]),
    ['the kubeconfig', kubeconfigPaths(given.get('kubeconfig')?.at(-1)?.trim() || undefined, process.env)],
    ['the kubeconfig', process.env.KUBECONFIG?.split(delimiter) ?? []],
    ["Docker's configuration", [dockerConfigPath()]],
  ];
  const [option] = named.find(([, paths]) => holdsIt(paths)) ?? [];
  if (option || file.size === 0) return option;

  const behind = async (name: string) => (await Promise.all(entries(name).map(filesBehind))).flat();
  if (holdsIt(await behind('chart'))) return 'chart';
  const below = await behind('manifests');
  const manifests = [...entries('manifests'), ...below.filter((one) => /\.(?:ya?ml|json)$/i.test(one))];
  const globbed = entries('manifests').some((entry) => !tryStat(entry)) ? below : [];
  if (holdsIt([...manifests, ...globbed])) return 'manifests';

  // What a kustomization or a helmfile reads is known only to its own program, so whatever it could read is spared.
  const mayBeRead = holdsIt(below) || /\.(?:ya?ml|gotmpl|env)$/i.test(path) || /\bapiVersion"?:/.test(textOf(path));
  if (!mayBeRead) return undefined;
  if (entries('helmfile').length > 0) return 'helmfile';
  const leadsFurther = (one: string) => /^kustomization\./i.test(basename(one)) || LEADS_FURTHER.test(textOf(one));
  return manifests.some(leadsFurther) ? 'manifests' : undefined;
}

/** Takes the options as they were typed, since a run with a mistake in them writes a report too. */
export async function checkReportIsNoInput(path: string, given: RawOptions): Promise<void> {
  const file = tryStat(path);
  if (!file?.isFile() || isReport(textOf(path))) return;
  const input = await inputThatIs(path, file, given);
  if (input)
    throw badInput(`report: ${quote(path)} would overwrite a file of ${input}`, 'name another file for the report');
}
