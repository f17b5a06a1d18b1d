// Fetches a chart from a Helm repository or an OCI registry: each index once, and each version once.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../context.ts';
import { quote } from '../../format.ts';
import { flagIsOn, flagValues, flagWords, type HelmFlag, readHelmArguments } from '../../helm/flags.ts';
import { isOutage, outageFailure, retryOutages } from '../../helm/outage.ts';
import { redactHelmError } from '../../helm/redact.ts';
import { runHelm } from '../../helm/run.ts';
import { helmVariables, repositoriesIn, settingsWithoutLogins } from '../../helm/settings.ts';
import type { Fields } from '../../yaml/fields.ts';
import { CannotRender } from '../cannot-render.ts';
import { withoutCredentials } from '../checkout.ts';
import { readYamlMap } from '../kustomize/file.ts';
import type { SourceOptions } from '../options.ts';
import type { ObjectContext } from '../rendering.ts';

export type ChartContext = Pick<ObjectContext, 'options' | 'workspace'>;

/** `variables` are added to Helm's environment. */
type FetchContext = ChartContext & { readonly variables?: Record<string, string> };

export interface RemoteChart {
  /** A Helm repository's URL, an oci:// address, or `@name` for a repository that Helm knows by that name. */
  readonly repo: string;
  /** Empty if the address is that of the chart itself. */
  readonly name: string;
  /** A version or a range. Without one, the latest. */
  readonly version: string | undefined;
  readonly plainHttp?: boolean;
  readonly skipsTlsVerify?: boolean;
  /** An authority to trust, as PEM. */
  readonly ca?: string | undefined;
}

const LOGIN_FLAGS = ['username', 'password', 'pass-credentials'];
/** The flags that say how to reach any repository, and lead to no login. */
const ANONYMOUS_FLAGS = [
  'ca-file',
  'insecure-skip-tls-verify',
  'plain-http',
  'devel',
  'repository-cache',
  'content-cache',
];
const TRANSPORT_FLAGS = [...ANONYMOUS_FLAGS, 'cert-file', 'key-file', 'registry-config', 'repository-config'];
/** All that `helm pull` shares with `helm template`. */
export const FETCH_FLAGS = [...LOGIN_FLAGS, ...TRANSPORT_FLAGS, 'repo', 'version', 'verify', 'keyring'];

function originOf(address = ''): string | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.host ? `${url.protocol}//${url.host}` : undefined;
}

/** The flags of `helm-args` for an address. Its login is for the repository that the options name, and no other. */
function flagsFor(address: string, { helmArgs, chart }: SourceOptions): HelmFlag[] {
  const { flags } = readHelmArguments(helmArgs);
  const own = originOf(flagValues(flags, 'repo').at(-1) ?? chart?.repo ?? chart?.chart);
  const names = own && own === originOf(address) ? [...LOGIN_FLAGS, ...TRANSPORT_FLAGS] : TRANSPORT_FLAGS;
  return flags.filter(({ name }) => names.includes(name));
}

/** Runs a command that fetches something, until `isFetched`. Helm 3 ends well even if it could not get an index. */
async function download(
  ctx: RunContext,
  { options, variables }: FetchContext,
  title: string,
  [command, flags, ...words]: readonly [string, readonly HelmFlag[], ...string[]],
  isFetched: () => boolean,
): Promise<void> {
  const args = [...command.split(' '), ...flagWords(flags), '--', ...words];
  const error = await retryOutages(ctx, async () => {
    const { code, stdout, stderr } = await runHelm(options.helmPath, args, ctx.signal, variables);
    return code === 0 && isFetched() ? undefined : (/Unable to get an update.*\n\t(.*)/.exec(stdout)?.[1] ?? stderr);
  });
  if (error === undefined) return;
  const message = `Helm could not fetch ${title}`;
  const detail = redactHelmError(error, { chart: '', values: [], flags }, []);
  if (isOutage(error) && options.onUnread !== 'warn') throw outageFailure(message, detail);
  throw new CannotRender(
    `${message}: ${detail}`,
    "check the chart's name and version; for a private one, run helm repo add or helm registry login first",
  );
}

/** Gives the folder of the unpacked chart. */
export async function pullChart(
  ctx: RunContext,
  context: FetchContext,
  title: string,
  chart: string,
  given: readonly HelmFlag[],
): Promise<string> {
  const folder = context.workspace.newFolder();
  const unpacked = () => readdirSync(folder).find((entry) => existsSync(join(folder, entry, 'Chart.yaml'))) ?? '';
  const flags = [...given, { name: 'destination', value: folder }];
  await download(ctx, context, title, ['pull --untar', flags, chart], () => unpacked() !== '');
  // It was applied when the chart was packed, and could now hide the dependencies.
  rmSync(join(folder, unpacked(), '.helmignore'), { force: true });
  return join(folder, unpacked());
}

/** Says which version a range, or no version at all, stood for. */
export function nameResolvedVersion({ log }: RunContext, folder: string, asked: string | undefined): void {
  const { name, version } = readYamlMap(join(folder, 'Chart.yaml'));
  if (String(version) !== asked) log.info(`The chart ${name}${asked ? ` ${asked}` : ''} is version ${version}`);
}

function knownRepositories({ signal }: RunContext, { options, workspace }: ChartContext): Promise<Fields[]> {
  return workspace.once(['Helm repositories'], async () => {
    const given = flagValues(readHelmArguments(options.helmArgs).flags, 'repository-config').at(-1);
    return repositoriesIn(given ?? (await helmVariables(options.helmPath, signal)).HELM_REPOSITORY_CONFIG);
  });
}

function withoutSlash(url: unknown): string {
  return String(url).replace(/\/+$/, '');
}

/** Gives the flags under which Helm knows the repository as `it`, in settings of our own, and has its index. */
async function addRepository(
  ctx: RunContext,
  context: FetchContext,
  url: string,
  known: Fields | undefined,
  given: readonly HelmFlag[],
): Promise<HelmFlag[]> {
  const last = (name: string) => flagValues(given, name).at(-1);
  const ofFlags = {
    username: last('username'),
    password: last('password'),
    caFile: last('ca-file'),
    certFile: last('cert-file'),
    keyFile: last('key-file'),
    insecure_skip_tls_verify: flagIsOn(given, 'insecure-skip-tls-verify'),
    pass_credentials_all: flagIsOn(given, 'pass-credentials'),
  };
  const entry = { ...known, ...Object.fromEntries(Object.entries(ofFlags).filter(([, value]) => value)) };
  const folder = context.workspace.newFolder();
  const config = join(folder, 'repositories.yaml');
  writeFileSync(config, JSON.stringify({ repositories: [{ ...entry, name: 'it', url }] }));
  const flags = [
    { name: 'repository-config', value: config },
    { name: 'repository-cache', value: folder },
  ];
  const hasIndex = () => existsSync(join(folder, 'it-index.yaml'));
  await download(ctx, context, `the index of ${withoutCredentials(url)}`, ['repo update', flags], hasIndex);
  return flags;
}

async function pull(ctx: RunContext, context: ChartContext, remote: RemoteChart): Promise<string> {
  const { repo, name, version, plainHttp, skipsTlsVerify, ca } = remote;
  const { options, workspace } = context;
  if (!/^(?![^:]*file:)[a-z][a-z0-9+]*:\/\//i.test(repo)) {
    throw new CannotRender(`${quote(repo)} is not the address of a chart repository`, 'give an https:// or oci:// URL');
  }
  const address = name ? `${repo}/${name}` : repo;
  const title = `${withoutCredentials(address)}${version ? ` ${version}` : ''}`;
  ctx.log.info(`Fetching the chart ${title}`);
  const hasIndex = name !== '' && !repo.startsWith('oci://');
  const ofVersion = version ? [{ name: 'version', value: version }] : [];
  const pullAs = async (as: FetchContext, flags: readonly HelmFlag[], known?: Fields) => {
    if (!hasIndex) return pullChart(ctx, as, title, address, [...flags, ...ofVersion]);
    const added = await workspace.once(['index', repo, flags], () => addRepository(ctx, as, repo, known, flags));
    const others = flags.filter((flag) => !LOGIN_FLAGS.includes(flag.name));
    return pullChart(ctx, as, title, `it/${name}`, [...others, ...added, ...ofVersion]);
  };
  const flags = flagsFor(repo, options);
  const known = (hasIndex ? await knownRepositories(ctx, context) : []).find(({ url }) => withoutSlash(url) === repo);
  const weakening = [
    ...(plainHttp ? [{ name: 'plain-http', value: undefined }] : []),
    ...(skipsTlsVerify ? [{ name: 'insecure-skip-tls-verify', value: undefined }] : []),
    ...(ca ? [{ name: 'ca-file', value: workspace.fileWith(ca) }] : []),
  ];
  if (weakening.length === 0) return pullAs(context, flags, known);
  // A repository's files have no say in how safely a login travels: it is their way with none, or else the user's way.
  const anonymous = { ...context, variables: settingsWithoutLogins(workspace.newFolder()) };
  return pullAs(anonymous, [...flags.filter((flag) => ANONYMOUS_FLAGS.includes(flag.name)), ...weakening]).catch(
    (error) =>
      pullAs(context, flags, known).catch((later) => {
        if (!(error instanceof CannotRender)) throw error;
        if (weakening.every((flag) => flagIsOn(flags, flag.name))) throw later;
        const needed = weakening.map((flag) => `--${flag.name}`).join(' ');
        throw new CannotRender(
          error.message,
          `${error.fix}, and give ${needed} in helm-args if that login may travel so`,
        );
      }),
  );
}

async function addressOf(ctx: RunContext, context: ChartContext, repo: string): Promise<string> {
  const [, alias] = /^(?:@|alias:)(.*)/.exec(repo) ?? [];
  if (alias === undefined) return withoutSlash(repo);
  const known = (await knownRepositories(ctx, context)).find(({ name }) => name === alias);
  if (known) return withoutSlash(known.url);
  throw new CannotRender(
    `Helm knows no repository ${quote(alias)}`,
    'add it with helm repo add first, or write its URL',
  );
}

/** The folder of the unpacked chart. It is shared, and must not be changed. */
export async function fetchChart(ctx: RunContext, context: ChartContext, chart: RemoteChart): Promise<string> {
  const repo = await addressOf(ctx, context, chart.repo);
  const key = ['chart', chart.name ? `${repo}/${chart.name}` : repo, chart.version];
  const folder = await context.workspace.once(key, () => pull(ctx, context, { ...chart, repo }));
  nameResolvedVersion(ctx, folder, chart.version);
  return folder;
}
