// Names the files of a repository that no kustomization lists and nothing installs.
import { dirname, resolve, sep } from 'node:path';
import type { Logger } from '../context.ts';
import { formatList } from '../format.ts';
import { isInside, realPathOf, shownPath } from './confine.ts';
import type { ManifestFile } from './manifests.ts';
import type { SourceOptions } from './options.ts';

/** An entry that is commented out, and what lies beside such a file in a subfolder, is not worth a warning. */
function isTurnedOffBy({ path, text }: ManifestFile, file: ManifestFile): boolean {
  return (
    file.path.startsWith(dirname(path) + sep) &&
    [...text.matchAll(/#[ \t]*-[ \t]*["']?(?:\.\/)?([^\s"']+)/g)].some(([, entry = '']) =>
      isInside(resolve(dirname(path), entry.replace(/\/[^/]*\.ya?ml$/, '')), file.path),
    )
  );
}

/** `unreached` are those of `all` the files that nothing reaches. */
export function nameUnlisted(log: Logger, unreached: readonly ManifestFile[], all: readonly ManifestFile[]): void {
  const kustomizations = all.filter(({ type }) => type === 'kustomization');
  const having = (role: ManifestFile['unlisted']) => unreached.filter(({ unlisted }) => unlisted === role);
  const shown = (files: readonly ManifestFile[]) =>
    formatList(files.map(({ type, name }) => (type === 'kustomization' ? dirname(name) : name)));
  const turnedOff = having('root').filter((file) => kustomizations.some((one) => isTurnedOffBy(one, file)));
  const roots = having('root').filter((file) => !turnedOff.includes(file));
  if (roots.length > 0) {
    log.warn(
      `not read, as the kustomization above does not list them: ${shown(roots)}; ` +
        'add those that are deployed to manifests, or name only the folders that are',
    );
  }
  const others = [...having('other'), ...turnedOff];
  if (others.length > 0) {
    log.info(`Not read, as no kustomization lists them: ${shown(others)}; to read one, add it to manifests`);
  }
  if (having('application').length > 0) {
    log.info(`Taken to be applied by hand: ${shown(having('application'))}; ignore-kinds leaves an Application out`);
  }
}

/** `charts` are the folders of charts that make Applications. A survey follows no HelmRelease, so this comes later. */
export function nameUninstalled(
  log: Logger,
  charts: readonly string[],
  reached: ReadonlySet<string>,
  { chart }: SourceOptions,
): void {
  const left = charts.filter((folder) => !reached.has(folder) && (!chart || folder !== realPathOf(chart.chart)));
  if (left.length === 0) return;
  log.warn(
    `nothing installs the chart in ${formatList(left.map(shownPath))}, so its Applications are not read; ` +
      'give it as chart, with release and values',
  );
}
