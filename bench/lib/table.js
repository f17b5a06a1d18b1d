// The report. A row has a `title`, a `figure` shown as `ours`, an `other` and its `ratio`, `runs` and a `baseline` row.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { lab } from '../../scripts/lib/lab.js';
import { timed } from './process.js';

export const time = (seconds) =>
  Math.abs(seconds) < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toPrecision(3)} s`;
export const size = (mb) => `${Math.round(mb)} MB`;
export const count = (number) => number.toLocaleString('en-US');

/** A row for a time beside another's. */
export function timeRow(title, seconds, name, other) {
  return { title, figure: seconds, ours: time(seconds), other: `${name}: ${time(other)}`, ratio: seconds / other };
}

export function table(rows, baselineName) {
  const columns = {
    Case: ({ title }) => title,
    'kube-prepull': ({ ours }) => ours,
    ...(rows.some(({ baseline }) => baseline) && {
      [`Baseline (${baselineName})`]: ({ baseline }) => baseline?.ours,
      'Ratio to baseline': ({ figure, baseline }) => baseline && (figure / baseline.figure).toFixed(2),
    }),
    'Compared with': ({ other }) => other,
    Ratio: ({ ratio }) => ratio?.toFixed(2),
    Runs: ({ runs }) => runs,
  };
  const head = Object.keys(columns);
  const cells = rows.map((row) => Object.values(columns).map((cellOf) => cellOf(row)));
  return [head, head.map(() => '---'), ...cells].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

async function labVersions() {
  const commands = {
    Kubernetes: ['kubectl', 'version', '--client'],
    containerd: [lab.ctr, '--version'],
    Helm: ['helm', 'version', '--short'],
  };
  const versionOf = async ([name, command]) => `${name} ${/\d+\.\d+\.\d+/.exec((await timed(command)).stdout)}`;
  return existsSync(lab.ctr) ? Promise.all(Object.entries(commands).map(versionOf)) : [];
}

export async function hardware({ chart }) {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const software = [`${type()} ${release()}`, `Node ${process.versions.node}`, ...(await labVersions())];
  const chartFile = chart && join(chart, 'Chart.yaml');
  if (chartFile && existsSync(chartFile)) {
    software.push(`JupyterHub chart ${/^version: *["']?([^\s"']+)/m.exec(readFileSync(chartFile, 'utf8'))?.[1]}`);
  }
  return `Medians, on ${machine}. ${software.join(', ')}.`;
}
