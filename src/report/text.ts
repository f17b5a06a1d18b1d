// Words a result, a problem and a plan for a person.
import { groupBy, unique } from '../collections.ts';
import type { Problem } from '../errors.ts';
import { formatCount, formatDuration, formatList, truncate } from '../format.ts';
import { nodesTotal, type Report, reportImages } from './report.ts';

export const MAX_PROBLEMS = 10;

const MAX_ANNOTATION = 4000;

export function problemLines({ message, nodes = [], from = [], detail, fix }: Problem): string[] {
  return [
    nodes.length > 0 ? `${message} (${formatList(nodes)})` : message,
    ...(from.length > 0 ? [`  from: ${formatList(from)}`] : []),
    ...(detail ? [`  reason: ${detail}`] : []),
    `  fix: ${fix}`,
  ];
}

/** The runner cuts an annotation at 4,096 characters, and the fix comes last. So the longest lines are cut first. */
export function annotationText(lines: readonly string[]): string {
  const cutTo = (length: number) => lines.map((line) => truncate(line, length)).join('\n');
  let length = MAX_ANNOTATION;
  while (length > 100 && cutTo(length).length > MAX_ANNOTATION) length -= 100;
  return cutTo(length);
}

/** Cut from the start, as the end tells images apart. */
export function shortReference(ref: string, length: number): string {
  const short = ref.replace(/(@sha\d+:[0-9a-f]{12})[0-9a-f]+$/, '$1…');
  return short.length > length ? `…${short.slice(1 - length)}` : short;
}

export function resultLine(report: Report): string {
  const images = formatCount(reportImages(report).length, 'image');
  const ready = report.nodes.filter(({ state }) => state === 'ready').length;
  const total = nodesTotal(report);
  const nodes = ready === total ? formatCount(ready, 'node') : `${ready} of ${formatCount(total, 'node')}`;
  if (report.result === 'pulled') {
    const pulled = reportImages({ ...report, groups: report.groups.filter(({ nodes }) => nodes?.length !== 0) });
    const fresh = pulled.filter((image) => image.new).length;
    const change = report.previousChecksum && fresh > 0 ? ` (${fresh} new)` : '';
    return `Pulled ${formatCount(pulled.length, 'image')} on ${nodes} in ${formatDuration(report.seconds)}${change}`;
  }
  if (report.result === 'failed' && report.problems.length > 0) {
    const causes = unique(report.problems.map(({ cause }) => cause)).join(', ');
    const rest = report.problems.length - MAX_PROBLEMS;
    return `Failed: ${causes}${rest > 0 ? `; the report has ${formatCount(rest, 'more problem')}` : ''}`;
  }
  const what = {
    installed: `Installed continuous pullers for ${images}, now on ${nodes}`,
    skipped: 'Skipped',
    planned: 'Planned',
    removed: 'Removed',
    warm: 'Warm',
    cold: 'Cold',
    failed: 'Failed',
  }[report.result];
  return `${what}: ${report.reason}`;
}

export function leftOutLines(report: Report): string[] {
  return [...groupBy(report.leftOut, ({ image, reason }) => `${image}: ${reason}`)].map(
    ([what, all]) => `${what}; from ${formatList([...new Set(all.map(({ from }) => from))], 2)}`,
  );
}
