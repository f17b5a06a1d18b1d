// Words what the modes plan and status print.

import { formatBytes, formatCount, formatList } from '../format.ts';
import { describePlacement } from '../plan/placement.ts';
import { admissionLines } from './admission.ts';
import { diffLines } from './diff.ts';
import type { Report, ReportGroup } from './report.ts';
import { leftOutLines } from './text.ts';

function groupLines({ placement, images, nodes }: ReportGroup, index: number): string[] {
  const matches = nodes?.length ? `${formatCount(nodes.length, 'node')}: ${formatList(nodes, 8)}` : 'no node';
  return [
    `Group ${index + 1}: ${describePlacement(placement)}`,
    ...(nodes ? [`  matches ${matches}`] : []),
    ...images.flatMap((image) => {
      const notes = [
        image.new && 'new',
        image.bytes !== null && formatBytes(image.bytes),
        image.digest?.slice(0, 19),
      ].filter(Boolean);
      return [
        `  ${image.new ? '+' : ' '} ${image.ref}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`,
        `      from ${formatList(image.from)}`,
      ];
    }),
  ];
}

/** The plan, for a person. */
function planLines(report: Report): string[] {
  const leftOut = leftOutLines(report).map((line) => `    ${line}`);
  return [
    ...report.groups.flatMap(groupLines),
    ...admissionLines(report.admission),
    ...(leftOut.length > 0 ? ['Left out:', ...leftOut] : []),
    `Checksum: ${report.checksum}`,
  ];
}

export function planListing(report: Report): string[] {
  return [...planLines(report), ...diffLines(report)];
}
