import { Failure } from '../../base/problem.ts';
import { Scratch } from '../../base/scratch.ts';
import { flagWords, type HelmFlag } from '../../options/helm-flags.ts';
import type { ChartCall } from './call.ts';
import { safeError } from './redact.ts';
import { runHelm } from './run.ts';
import { inspectValues, type NumericTag } from './values.ts';

export interface Rendered {
  readonly text: string;
  /** Tags in the values that Helm will have changed, if it used them. */
  readonly numericTags: readonly NumericTag[];
}

export async function render(call: ChartCall, program: string, signal: AbortSignal): Promise<Rendered> {
  const inspected = call.values.map(inspectValues);
  const numericTags = inspected.flatMap((file) => file.numericTags);
  const scratch = new Scratch();
  try {
    const flags: HelmFlag[] = [
      { name: 'namespace', value: call.release.namespace },
      ...call.values.map(({ path, text = '' }, index) => ({
        name: 'values',
        value: path ?? scratch.file(`${index}.yaml`, text),
      })),
      ...(call.ca ? [{ name: 'ca-file', value: scratch.file('ca.pem', call.ca) }] : []),
      ...call.flags,
    ];
    const chart = typeof call.chart === 'string' ? call.chart : scratch.file('chart.tgz', call.chart);
    const template = (given: readonly HelmFlag[]) =>
      runHelm(program, ['template', ...flagWords(given), '--', call.release.name, chart], signal);
    let ended = await template(flags);
    // A chart that looks up the passwords that it once made refuses an upgrade here, where lookups find nothing.
    const asInstall = flags.filter(({ name }) => name !== 'is-upgrade');
    if (ended.code !== 0 && asInstall.length < flags.length) ended = await template(asInstall);
    if (ended.code === 0) return { text: ended.stdout, numericTags };
    if (numericTags[0] && /tag\b/i.test(ended.stderr)) throw numericTags[0].failure;
    throw new Failure({
      cause: 'bad-input',
      message: `Helm could not render ${call.title}`,
      detail: safeError(
        ended.stderr,
        call,
        inspected.flatMap((file) => file.texts),
      ),
      fix: 'check the chart, its version and its values; `helm template` shows what is hidden here',
    });
  } finally {
    scratch.remove();
  }
}
