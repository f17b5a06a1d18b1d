// Renders a helmfile with the real program, and makes each of its releases a rendering of its own.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { compareStrings, groupBy, unique } from '../../../collections.ts';
import type { RunContext } from '../../../context.ts';
import { formatList, quote } from '../../../format.ts';
import { flagWords, type HelmFlag, readHelmArguments } from '../../../helm/flags.ts';
import { isOutage, retryOutages } from '../../../helm/outage.ts';
import { copySettings, helmVariables } from '../../../helm/settings.ts';
import { inputTooLarge, tryStat } from '../../../io/files.ts';
import { LIMITS } from '../../../limits.ts';
import { asString } from '../../../yaml/fields.ts';
import type { ChartContext } from '../../charts/fetch.ts';
import { renderForCluster } from '../../charts/for-cluster.ts';
import { type ChartTraits, mergeTraits, traitsOf, traitsOfTexts } from '../../charts/traits.ts';
import type { Manifest } from '../../extraction.ts';
import type { GroupKind } from '../../kinds.ts';
import { readText } from '../../kustomize/file.ts';
import { chartOutput } from '../chart.ts';
import type { Renderer, RenderOutput } from '../renderer.ts';
import { helmfileFailure } from './errors.ts';
import { runHelmfile } from './run.ts';

/** No such kind exists. It gives a release its place in `from`, and a name for `ignore-kinds`. */
const HELMFILE_RELEASE: GroupKind = { group: 'kube-prepull', kind: 'HelmfileRelease' };

/**
 * On standard output nothing tells where one release ends or which namespace it is for. So each is written to a folder
 * whose path says that, in hexadecimal, as a context's name may hold any character.
 */
const FOLDER_FIELDS = ['.Release.Name', '.Release.Namespace', '.Release.KubeContext', '.State.AbsPathSHA1'];
const FOLDER_TEMPLATE = ['{{ .OutputDir }}', ...FOLDER_FIELDS.map((field) => `x{{ printf "%x" ${field} }}`)].join('/');

function releasesIn(output: string, file: string, defaultNamespace: string): Manifest[] {
  const paths = readdirSync(output, { recursive: true, encoding: 'utf8' }).sort(compareStrings);
  const files = paths
    .map((path) => ({ path, stats: statSync(join(output, path)) }))
    .filter(({ stats }) => stats.isFile());
  if (files.reduce((sum, { stats }) => sum + stats.size, 0) > LIMITS.inputBytes)
    throw inputTooLarge("helmfile's output");
  const byRelease = groupBy(files, ({ path }) => path.split(/[/\\]/, FOLDER_FIELDS.length).join('/'));
  return [...byRelease].map(([folder, own]) => {
    const [name = '', namespace, context] = folder
      .split('/')
      .map((part) => Buffer.from(part.slice(1), 'hex').toString());
    const source = own.map(({ path }) => readText(join(output, path))).join('\n---\n');
    const body = { context, folder };
    return { ...HELMFILE_RELEASE, name, namespace: namespace || defaultNamespace, body, source, locate: () => file };
  });
}

/** What the charts ask of the cluster. helmfile names them as it goes, and Helm keeps those that it fetched in `cache`. */
function traitsOfCharts(file: string, stderr: string, cache: string, releaseCount: number): ChartTraits {
  const top = tryStat(file)?.isDirectory() ? file : dirname(file);
  const named = [...stderr.matchAll(/^Templating release=.*, chart=(.*)$/gm)].map(([, chart = '']) =>
    resolve(top, chart),
  );
  const cached = readdirSync(cache, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /\.(?:tgz|chart)$/.test(path),
  );
  const found = [...unique(named).filter((path) => tryStat(path)), ...cached.map((path) => join(cache, path))];
  const isComplete = named.length >= releaseCount && found.length >= unique(named).length;
  return mergeTraits([...found.map(traitsOf), traitsOfTexts(isComplete ? [] : ['KubeVersion APIVersions IsUpgrade'])]);
}

/** helmfile has a flag of its own for the version, and passes on only the last `--args`. */
function withHelmFlags(helmfileArgs: readonly string[], added: readonly HelmFlag[]): string[] {
  const isVersion = ({ name }: HelmFlag) => name === 'kube-version';
  const passed = flagWords(added.filter((flag) => !isVersion(flag)));
  const args = passed.length > 0 ? [`--args=${[...passed, ownArgs(helmfileArgs)].join(' ').trim()}`] : [];
  return [...helmfileArgs, ...flagWords(added.filter(isVersion)), ...args];
}

function ownArgs(words: readonly string[]): string {
  const at = words.findLastIndex((word) => /^--args(?:=|$)/.test(word));
  return (words[at] === '--args' ? words[at + 1] : words[at]?.slice('--args='.length)) ?? '';
}

export async function renderHelmfile(ctx: RunContext, context: ChartContext): Promise<RenderOutput[]> {
  const { log, signal } = ctx;
  const { options, workspace } = context;
  const { helmfile: file, helmfileArgs, helmPath, namespace } = options;
  if (!file) return [];
  log.info(`Rendering ${file} with helmfile`);
  // A missing Helm is left for helmfile to name.
  const user = await helmVariables(helmPath, signal).catch(() => ({}));
  const settings = workspace.newFolder();
  // Its decrypted values go in our folder, which is removed even if helmfile has to be killed.
  const env = {
    ...process.env,
    ...copySettings(user, settings),
    HELM_NAMESPACE: namespace,
    TMPDIR: workspace.newFolder(),
  };
  // helmfile runs Helm from the folder of each file.
  const helm = basename(helmPath) === helmPath ? helmPath : resolve(helmPath);
  let printed = '';
  const template = async (added: readonly HelmFlag[]) => {
    let output = '';
    const error = await retryOutages(ctx, async () => {
      output = workspace.newFolder();
      const args = [
        // The command comes first, so that no word of helmfile-args can make it another.
        'template',
        ...(helmPath === 'helm' ? [] : [`--helm-binary=${helm}`]),
        ...withHelmFlags(helmfileArgs, added),
        `--file=${file}`,
        `--output-dir=${output}`,
        `--output-dir-template=${FOLDER_TEMPLATE}`,
      ];
      const { code, stderr } = await runHelmfile(args, env, signal);
      printed = stderr;
      return code === 0 ? undefined : stderr;
    });
    if (error !== undefined) throw helmfileFailure(file, error);
    return releasesIn(output, file, namespace);
  };
  // Only a first rendering shows which charts there are. One that failed may not have come to all of them.
  const plain = template([]);
  const releaseCount = await plain.then(
    ({ length }) => length,
    (error) => (isOutage(printed) || signal.aborted ? Promise.reject(error) : Number.POSITIVE_INFINITY),
  );
  const isPinned = tryStat(file)?.isFile() && /^\s*kubeVersion:/m.test(readText(file));
  const { first, upgrade = [] } = await renderForCluster(ctx, context, {
    title: quote(file),
    traits: traitsOfCharts(file, printed, settings, releaseCount),
    flags: readHelmArguments([...helmfileArgs, ...ownArgs(helmfileArgs).split(' '), isPinned ? '--kube-version=' : ''])
      .flags,
    isEverUpgraded: true,
    option: 'helmfile-args',
    render: (added) => (added.length > 0 ? template(added) : plain),
    textOf: (releases) => releases.map(({ source }) => source).join('\n'),
  });
  if (first.length === 0) log.warn(`helmfile: ${quote(file)} renders no release; check it and helmfile-args`);
  const contexts = unique(first.map(({ body }) => String(body.context)).filter(Boolean));
  if (contexts.length > 1) {
    log.warn(
      `helmfile: the releases are meant for several clusters (${formatList(contexts)}), and all are pulled to this one; ` +
        'choose with --selector in helmfile-args',
    );
  }
  const objects = first.map((one) => {
    const upgradeText = upgrade.find(({ body }) => body.folder === one.body.folder)?.source;
    return { ...one, body: { upgradeText } };
  });
  return [{ objects, namespace: undefined, release: undefined }];
}

export const helmfileReleaseRenderer: Renderer = {
  kinds: [HELMFILE_RELEASE],
  async render(_ctx, object, { options }) {
    const release = { name: object.name, namespace: object.namespace ?? options.namespace, installer: 'helm' } as const;
    const result = { text: object.source, upgradeText: asString(object.body.upgradeText), numericTags: [] };
    return [chartOutput({ title: `release ${object.name}`, release }, result)];
  },
};
