import { groupBy } from '../base/data.ts';
import type { Problem } from '../base/problem.ts';
import { count, duration, size, some } from '../base/text.ts';
import { describePlacement } from '../plan/placement.ts';
import { imagesOf, type Report, type ReportGroup } from './report.ts';

export const MOST_PROBLEMS = 10;

export function problemLines({ message, nodes = [], from = [], detail, fix }: Problem): string[] {
  return [
    nodes.length > 0 ? `${message} (${some(nodes)})` : message,
    ...(from.length > 0 ? [`  from: ${some(from)}`] : []),
    ...(detail ? [`  reason: ${detail}`] : []),
    `  fix: ${fix}`,
  ];
}

export function verdictLine(report: Report): string {
  const images = count(imagesOf(report).length, 'image');
  const ready = report.nodes.filter(({ state }) => state === 'ready').length;
  const nodes = ready === report.nodes.length ? count(ready, 'node') : `${ready} of ${report.nodes.length} nodes`;
  const what = {
    pulled: `Pulled ${images} on ${nodes} in ${duration(report.seconds)}`,
    installed: `Installed lasting pullers for ${images}, now on ${nodes}`,
    skipped: 'Skipped',
    planned: 'Planned',
    removed: 'Removed',
    failed: 'Failed',
  }[report.result];
  return `${what}: ${report.reason}`;
}

function groupLines({ placement, images, nodes }: ReportGroup, index: number): string[] {
  const matches = nodes?.length ? `${count(nodes.length, 'node')}: ${some(nodes, 8)}` : 'no node';
  return [
    `Group ${index + 1}: ${describePlacement(placement)}`,
    ...(nodes ? [`  matches ${matches}`] : []),
    ...images.flatMap((image) => {
      const notes = [image.new && 'new', image.bytes !== null && size(image.bytes), image.digest?.slice(0, 19)].filter(
        Boolean,
      );
      return [
        `  ${image.new ? '+' : ' '} ${image.ref}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`,
        `      from ${some(image.from)}`,
      ];
    }),
  ];
}

export function leftOutLines(report: Report): string[] {
  return [...groupBy(report.leftOut, ({ image, reason }) => `${image}: ${reason}`)].map(
    ([what, all]) => `${what}; from ${some([...new Set(all.map(({ from }) => from))], 2)}`,
  );
}

/** The plan, for a person. */
export function planLines(report: Report): string[] {
  const leftOut = leftOutLines(report).map((line) => `    ${line}`);
  return [
    ...report.groups.flatMap(groupLines),
    ...(leftOut.length > 0 ? ['Left out:', ...leftOut] : []),
    `Checksum: ${report.checksum}`,
  ];
}
