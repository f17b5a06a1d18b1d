// Renders as the deploy will: with the cluster's version and APIs, and as both a first install and an upgrade.
import { readApis, readVersion } from '../../cluster/capabilities.ts';
import type { RunContext } from '../../context.ts';
import { Failure } from '../../errors.ts';
import { flagIsOn, flagValues, type HelmFlag } from '../../helm/flags.ts';
import { SourceApis } from './apis.ts';
import type { ChartContext } from './fetch.ts';
import type { ChartTraits } from './traits.ts';

/**
 * The first that a chart accepts is compared with Helm's own guess. Many charts keep images for clusters before 1.25,
 * and a warning of those would concern almost nobody.
 */
const OTHER_VERSIONS = [25, 26, 27, 28, 29, 30, 99].map((minor) => `1.${minor}.99`);
const IMAGE_WORD = /(?:image\w{0,20}|\btag)["']?(?:[:=]|\s+value:)\s*(?:[>|][-+]?\s+)?(?=(\S{1,500}))/gi;
/** Linux starts no program with an argument of 128 KiB, and a cluster with Crossplane has more APIs than that. */
const MAX_API_CHARACTERS = 100_000;

export interface Renderable<T> {
  readonly title: string;
  readonly traits: ChartTraits;
  /** What the user or the object has settled already. */
  readonly flags: readonly HelmFlag[];
  /** Argo CD and Kustomize run `helm template`, for which everything is a first install. */
  readonly isEverUpgraded: boolean;
  /** The option in which to give `--kube-version`. */
  readonly option: string;
  render(added: readonly HelmFlag[]): Promise<T>;
  textOf(result: T): string;
}

/** What looks like an image in a rendering: enough to tell whether two renderings differ in that. */
export function imageWords(text: string): string {
  const words = [...text.matchAll(IMAGE_WORD)].map(([, word]) => word);
  return [...new Set(words)].sort().join(' ');
}

function unlessRefused(error: unknown): undefined {
  if (error instanceof Failure && error.problems[0]?.cause === 'bad-input') return undefined;
  throw error;
}

/** `upgrade` is what a later deploy renders, if that may differ from `first`. */
export async function renderForCluster<T>(
  ctx: RunContext,
  { options, workspace }: ChartContext,
  { title, traits, flags, isEverUpgraded, option, render, textOf }: Renderable<T>,
): Promise<{ first: T; upgrade: T | undefined }> {
  const { cluster } = options;
  const isGiven = (name: string) => flagValues(flags, name).length > 0;
  const askVersion = async (): Promise<HelmFlag[]> => {
    if (!cluster || isGiven('kube-version')) return [];
    const value = await workspace.once(['cluster version'], () => readVersion(ctx, cluster));
    return value ? [{ name: 'kube-version', value }] : [];
  };
  const askApis = async (): Promise<HelmFlag[]> => {
    const served = cluster ? await workspace.once(['cluster APIs'], () => readApis(ctx, cluster)) : traits.builtInKinds;
    const all = SourceApis.of(workspace).answer(traits.groups, served);
    const mayBeAsked = (api: string) => {
      const [group = '', , kind] = api.split('/');
      return !kind || traits.groups.has(group) || /^[^.]*$|\.k8s\.io$/.test(group);
    };
    const value = (all.join().length > MAX_API_CHARACTERS ? all.filter(mayBeAsked) : all).join();
    return value ? [{ name: 'api-versions', value }] : [];
  };
  for (const text of traits.definitions) SourceApis.of(workspace).definitions.add(text);
  let [version, apis] = await Promise.all([traits.asksVersion ? askVersion() : [], traits.asksApis ? askApis() : []]);
  const renderAs = (step: readonly HelmFlag[]) => render([...version, ...apis, ...step]);
  const asUpgrade = (value: string) => renderAs([{ name: 'is-upgrade', value }]);

  const first = await renderAs([])
    .catch(async (error) => {
      // Most charts name the versions that they support. That is worth a request only if Helm's guess is not one.
      const isTooOldOrNew = error instanceof Failure && /requires kubeVersion/.test(error.problems[0]?.detail ?? '');
      if (!isTooOldOrNew || version.length > 0) throw error;
      version = await askVersion();
      return renderAs([]);
    })
    // A chart that looks up the passwords that it once made refuses an upgrade here, where lookups find nothing.
    .catch((error) => (flagIsOn(flags, 'is-upgrade') ? asUpgrade('false') : Promise.reject(error)));

  if (traits.asksVersion && version.length === 0 && !isGiven('kube-version') && (options.isOffline || cluster)) {
    let other: T | undefined;
    for (const value of OTHER_VERSIONS)
      other ??= await renderAs([{ name: 'kube-version', value }]).catch(unlessRefused);
    if (other && imageWords(textOf(other)) !== imageWords(textOf(first))) {
      ctx.log.warn(
        `an image of ${title} depends on the version of Kubernetes, for which Helm's guess was taken; ` +
          `give your cluster's with --kube-version in ${option}`,
      );
    }
  }
  if (traits.hasUnseenWorkload && isEverUpgraded) {
    ctx.log.warn(
      `${title} has a workload that depends on lookup or on the release's revision, so it is not planned; ` +
        'give its image in images if no other pod has it',
    );
  }
  const mayDiffer = traits.asksUpgrade && isEverUpgraded && !isGiven('is-upgrade');
  const upgrade = mayDiffer ? await asUpgrade('true').catch(unlessRefused) : undefined;
  if (mayDiffer && !upgrade && traits.hasUpgradeWorkload) {
    ctx.log.warn(
      `${title} cannot be rendered as an upgrade, so the pods that only an upgrade has are not planned; ` +
        `it may want the passwords that it would look up, for which any will do with --set in ${option}`,
    );
  }
  return { first, upgrade };
}
