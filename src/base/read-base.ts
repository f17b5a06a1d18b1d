// Reads the same inputs at the commit that the option base names.
import { dirname, join, resolve } from 'node:path';
import type { ClusterReader } from '../cluster/cluster.ts';
import type { Logger } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import { tryStat } from '../io/files.ts';
import { TempDir } from '../io/temp-dir.ts';
import type { Settings } from '../options/table.ts';
import { type SelectedNeed, selectNeeds } from '../plan/select.ts';
import type { Run } from '../run/run.ts';
import { sourceOptionsOf } from '../run/source-options.ts';
import { filtersOf } from '../run/stage-options.ts';
import { inspectCheckout } from '../sources/checkout.ts';
import { realPathOf } from '../sources/confine.ts';
import { Repository } from '../sources/git-repository.ts';
import type { SourceOptions } from '../sources/options.ts';
import { readSources } from '../sources/sources.ts';
import { replaceImages } from '../target/replace-images.ts';
import { addClusterRuntimeClasses } from '../target/runtime-classes.ts';
import { resolveCommit } from './commit.ts';
import { BasePaths } from './paths.ts';

export interface Base {
  /** Undefined if the base cannot be planned. A change that mends a broken base must not fail for it. */
  readonly needs: readonly SelectedNeed[] | undefined;
  /** About the comparison. What the base's own files would be warned of is not among them. */
  readonly warnings: readonly string[];
}

function nearestFolder(path: string): string {
  return tryStat(path)?.isDirectory() || dirname(path) === path ? path : nearestFolder(dirname(path));
}

/** That of the first of the manifests, as for Flux's sources. Else the working folder's, unless no input is in it. */
async function findRepository(
  { manifests, helmfile, chart, values }: Settings,
  signal: AbortSignal,
): Promise<Repository> {
  const around = (path: string) => Repository.around(nearestFolder(resolve(path)), signal);
  const ofManifests = manifests[0] === undefined ? undefined : await around(manifests[0]);
  if (ofManifests) return ofManifests;
  const paths = [...manifests, helmfile ?? [], chart ?? [], ...values].flat().filter((path) => tryStat(path));
  const [own, ...ofInputs] = await Promise.all(['.', ...paths].map(around));
  const found = ofInputs.find((one) => own && one?.root === own.root) ?? ofInputs.find(Boolean) ?? own;
  if (found) return found;
  throw badInput(`base is set, but ${process.cwd()} is in no Git repository`, 'run in a checkout, or drop base');
}

function silenced(log: Logger): Logger {
  return { ...log, phase() {}, info() {}, warn() {} };
}

async function needsOf(
  run: Run,
  atBase: Pick<SourceOptions, 'checkout' | 'onOtherPin'>,
  namespace: string,
  cluster?: ClusterReader,
): Promise<readonly SelectedNeed[]> {
  const extraction = await readSources(run, { ...sourceOptionsOf(run.settings, namespace), cluster, ...atBase });
  const replacements = run.settings['replace-images'];
  // What the base was deployed with in their place is not known, so the replacements count as added.
  const kept = replaceImages(extraction.needs, replacements, run.log.warn).filter(
    (need) => !replacements.some(({ image }) => image === need.image),
  );
  const placed = await addClusterRuntimeClasses(run, cluster, kept);
  return selectNeeds(placed.needs, filtersOf(run.settings), extraction.optional).needs;
}

/** No registry is asked: a tag means the same now, whichever commit names it. */
export async function readBase(run: Run, ref: string, namespace: string, cluster?: ClusterReader): Promise<Base> {
  const { log, signal } = run;
  log.phase('Base');
  const repository = await findRepository(run.settings, signal);
  const commit = await resolveCommit(repository, ref);
  log.info(`Planning at ${ref} (${commit.slice(0, 12)})`);
  const tempDir = new TempDir();
  try {
    const folder = tempDir.makeFolder('base');
    const root = realPathOf(folder) ?? folder;
    const submodules = await repository.copyCommit(commit, root, join(root, '..', 'index'));
    const paths = new BasePaths(repository, root);
    const settings = await paths.settingsAtBase(run.settings);
    const warnings = submodules.map(
      (path) =>
        `base: the submodule ${path} lacks the commit that ${ref} has, so its files count as new; git fetch there first`,
    );
    if (paths.uncompared.length > 0) {
      warnings.push(`base: Git does not keep ${formatList(paths.uncompared.sort())}, so changes there are not shown`);
    }
    const checkout = { ...(await inspectCheckout(repository.root, signal)), root, commit, tags: [] };
    const onOtherPin = (source: string, pinned: string) => {
      const line = `base: ${ref} pins ${source} to ${pinned}, which is not checked out, so changes there are not shown`;
      if (!warnings.includes(line)) warnings.push(line);
    };
    try {
      const quiet = { ...run, settings, log: silenced(log) };
      return { needs: await needsOf(quiet, { checkout, onOtherPin }, namespace, cluster), warnings };
    } catch (error) {
      const problem = error instanceof Failure && !signal.aborted ? error.problems[0] : undefined;
      if (problem?.cause !== 'bad-input') throw error;
      const why = [problem.message, problem.detail].filter(Boolean).join(': ').replaceAll(`${root}/`, '');
      return { needs: undefined, warnings: [`base: ${ref} cannot be planned, so no change is shown: ${why}`] };
    }
  } finally {
    tempDir.remove();
  }
}
