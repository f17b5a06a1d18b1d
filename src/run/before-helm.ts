// The run that the Helm stand-in makes before it hands over to Helm.

import { finishedPull } from '../downloads/explain.ts';
import { badInput } from '../errors.ts';
import { flagWords, type HelmFlag } from '../helm/flags.ts';
import { runHelm } from '../helm/run.ts';
import {
  clusterFlags,
  deployOptions,
  type HelmDeploy,
  type HelmRollback,
  kubeconfigOverrides,
  renderingFlags,
  reusedValues,
} from '../helm/stand-in/deploy.ts';
import { revisionAsChart } from '../helm/stand-in/rollback.ts';
import type { StreamCopies } from '../helm/stand-in/streams.ts';
import { readSettings } from '../options/settings.ts';
import type { Settings } from '../options/table.ts';
import { readVariables } from '../options/variables.ts';
import { DEFAULT_CONFIG_MAP } from '../record/location.ts';
import { RunLogger } from '../report/logger.ts';
import type { Reporter } from '../report/reporter.ts';
import { execute } from './execute.ts';
import type { ModeTable, Run } from './run.ts';
import { connectionOptionsOf } from './stage-options.ts';

/** The flags that make `helm template` start from the installed release, as an upgrade does. */
async function installedFlags(
  deploy: HelmDeploy,
  helm: string,
  streams: StreamCopies,
  { signal }: Run,
): Promise<HelmFlag[]> {
  const asInstall = [{ name: 'is-upgrade', value: 'false' }];
  if (deploy.command !== 'upgrade' || !deploy.release) return asInstall;
  const reused = reusedValues(deploy);
  const flags = ['--output=yaml', ...(reused === 'all' ? ['--all'] : []), ...flagWords(clusterFlags(deploy))];
  const { code, stdout, stderr } = await runHelm(helm, ['get', 'values', ...flags, '--', deploy.release], signal);
  if (code !== 0 && /release: not found/.test(stderr)) return asInstall;
  if (code !== 0)
    throw badInput(
      `Helm cannot read the values of release ${deploy.release}`,
      `see why with helm get values ${deploy.release}`,
    );
  const values =
    reused === 'none' ? [] : [{ name: 'values', value: streams.tempDir.writeFile('installed-values', stdout) }];
  return [{ name: 'is-upgrade', value: undefined }, ...values];
}

async function installSettings(
  run: Run,
  deploy: HelmDeploy,
  helm: string,
  streams: StreamCopies,
): Promise<Partial<Settings>> {
  const flags = [...(await installedFlags(deploy, helm, streams, run)), ...renderingFlags(deploy)];
  return { 'helm-args': [...flagWords(flags), ...run.settings['helm-args']] };
}

/** A revision is rendered already, so no option that bears on a rendering applies. */
async function rollbackSettings(
  run: Run,
  rollback: HelmRollback,
  helm: string,
  streams: StreamCopies,
): Promise<Partial<Settings>> {
  const chart = await revisionAsChart(rollback, helm, streams.tempDir, run.signal);
  return { chart, 'chart-repo': undefined, 'chart-version': undefined, values: [], 'helm-args': [] };
}

export interface BeforeHelm {
  /** With 0, Helm is to run. */
  readonly exitCode: number;
  /** After a pull, tells what it did for the deploy. */
  readonly afterHelm?: (() => Promise<void>) | undefined;
}

/** Runs our mode for exactly what a Helm call will deploy. */
export async function beforeHelm(
  modes: ModeTable,
  deploy: HelmDeploy,
  helm: string,
  streams: StreamCopies,
  reporter: Reporter,
): Promise<BeforeHelm> {
  const { given, mistake } = readVariables(process.env);
  for (const [name, value] of Object.entries(deployOptions(deploy, process.env))) if (value) given.set(name, [value]);
  // A hub's ConfigMap is marked with its release's name, which Helm has yet to make up.
  if (!deploy.release) given.set('configmap', [DEFAULT_CONFIG_MAP]);
  let settings: Settings | undefined;
  const overrides = kubeconfigOverrides(deploy, process.env);
  const { exitCode, report } = await execute(modes, {
    settings: () => readSettings(given, mistake),
    async complete(run) {
      settings = run.settings;
      const call = { ...deploy, flags: await streams.copyPipes(deploy.flags, run.signal) };
      const own = await (call.command === 'rollback'
        ? rollbackSettings(run, call, helm, streams)
        : installSettings(run, call, helm, streams));
      return { ...run.settings, ...own, 'helm-path': helm };
    },
    reportPath: given.get('report')?.[0],
    reporter,
    entry: { overrides, allowsNoImages: true, followsLinks: true },
  });
  if (streams.isInputLost) {
    reporter.error(['Helm is not run, as what a pipe held for it could not be kept']);
    return { exitCode: exitCode || 1 };
  }
  // A chart that we cannot read is bad input to us, but may be none to Helm.
  const isForgiven = exitCode === 2 && settings?.['fail-on-error'] === false;
  if (report.result !== 'pulled' || !settings) return { exitCode: isForgiven ? 0 : exitCode };
  const [pull, connection] = [finishedPull(report, Date.now()), connectionOptionsOf(settings, overrides)];
  const afterHelm = async () => {
    const { reportDeploy } = await import('../downloads/after-deploy.ts');
    const log = new RunLogger(reporter);
    await reportDeploy(pull, connection, log);
    log.close();
  };
  return { exitCode, afterHelm };
}
