import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { badInput, Failure } from '../../base/problem.ts';
import { flagValues, flagWords, type HelmFlag, readHelmArguments } from '../../options/helm-flags.ts';
import type { Settings } from '../../options/table.ts';
import type { Release } from '../found.ts';
import { redactedError } from './redact.ts';
import { runHelm } from './run.ts';
import { inspectValues, loadValues, type ValuesFile } from './values.ts';

/** One `helm template`. */
export interface ChartCall {
  /** What errors call it. */
  readonly title: string;
  /** A name or path for Helm, or an archive's content. */
  readonly chart: string | Buffer;
  readonly release: Release;
  readonly values: readonly ValuesFile[];
  readonly flags: readonly HelmFlag[];
  readonly ca?: string | undefined;
}

/** They would hide objects from us, or print the values. */
const DROPPED = new Set(['debug', 'output-dir', 'hide-secret']);

export async function chartCall(
  settings: Settings,
  namespace: string,
  signal: AbortSignal,
): Promise<ChartCall | undefined> {
  const { chart, release } = settings;
  if (!chart || !release) return undefined;
  const extra = readHelmArguments(settings['helm-args']);
  const elsewhere = flagValues(extra.flags, 'namespace').some((named) => named !== namespace);
  if (elsewhere || extra.words.length > 0) {
    throw elsewhere
      ? badInput('helm-args names another namespace', 'set it with namespace instead')
      : badInput('helm-args has a word that belongs to no flag', 'give only flags, as --name=value');
  }
  const named = (name: string, values: readonly (string | undefined)[]) =>
    values.flatMap((value) => (value === undefined ? [] : [{ name, value }]));
  const paths = [...settings.values, ...flagValues(extra.flags, 'values').flatMap((value) => value.split(','))];
  return {
    title: 'the chart',
    chart,
    release: { name: release, namespace, installer: 'helm' },
    values: await Promise.all(paths.map((path) => loadValues(path, signal))),
    flags: [
      ...named('repo', [settings['chart-repo']]),
      ...named('version', [settings['chart-version']]),
      ...named('set', settings.set),
      ...named('set-string', settings['set-string']),
      ...extra.flags.filter((flag) => flag.name !== 'values' && !DROPPED.has(flag.name)),
    ],
  };
}

function textsInFlags(flags: readonly HelmFlag[]): string[] {
  const sets = flagValues(flags, 'set', 'set-string', 'set-json', 'set-literal');
  const values = (pairs: string) => pairs.split(/(?<!\\),/).map((pair) => pair.replace(/^[^=]*=(?!=*$)/, ''));
  const files = flagValues(flags, 'set-file')
    .flatMap(values)
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  return [
    ...sets.flatMap((pairs) => [pairs.replace(/^[^=]*=/, ''), ...values(pairs), ...pairs.split(/["{}]/).slice(1)]),
    // After a comma that was not escaped, Helm takes the rest of a value for a key.
    ...sets.flatMap((pairs) =>
      pairs
        .split(/(?<!\\),/)
        .slice(1)
        .filter((pair) => !/^[\w-]+\.[^=]+=/.test(pair)),
    ),
    ...files.map((path) => readFileSync(path, 'utf8')),
    ...flagValues(flags, 'password', 'kube-token'),
  ];
}

export async function render(call: ChartCall, program: string, signal: AbortSignal): Promise<string> {
  const texts = call.values.flatMap(inspectValues);
  let scratch: string | undefined;
  const spill = (name: string, content: string | Buffer) => {
    scratch ??= mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), 'kube-prepull-'));
    writeFileSync(join(scratch, name), content, { mode: 0o600 });
    return join(scratch, name);
  };
  try {
    const flags: HelmFlag[] = [
      { name: 'namespace', value: call.release.namespace },
      ...call.values.map(({ path, text = '' }, index) => ({
        name: 'values',
        value: path ?? spill(`${index}.yaml`, text),
      })),
      ...(call.ca ? [{ name: 'ca-file', value: spill('ca.pem', call.ca) }] : []),
      ...call.flags,
    ];
    const chart = typeof call.chart === 'string' ? call.chart : spill('chart.tgz', call.chart);
    const args = ['template', ...flagWords(flags), '--', call.release.name, chart];
    const { code, stdout, stderr } = await runHelm(program, args, signal);
    if (code === 0) return stdout;
    throw new Failure({
      cause: 'bad-input',
      message: `Helm could not render ${call.title}`,
      detail: redactedError(stderr, [...texts, ...textsInFlags(call.flags)]),
      fix: 'check the chart, its version and its values; `helm template` shows the values that are hidden here',
    });
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}
