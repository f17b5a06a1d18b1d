// The job summary: one line and a picture, then whatever went wrong, and the rest folded away.
import { groupBy } from '../collections.ts';
import { formatBytes, formatCount, formatDuration, formatList } from '../format.ts';
import { describePlacement } from '../plan/placement.ts';
import { nodeChart, slowestNodes, timeChart, whatTookTheTime } from './charts.ts';
import { diffBlocks } from './diff.ts';
import { code, escapeHtml, folded, list, preformatted, table } from './html.ts';
import { type Report, type ReportGroup, type ReportImage, type ReportProblem, reportImages } from './report.ts';
import { leftOutLines, MAX_PROBLEMS, resultLine, shortReference } from './text.ts';
import { cellText, coldNodeLines, downloadLines, recordAndPullerLines, type Tally, warmthTable } from './warmth.ts';

const MAX_ROWS = 200;
const MAX_GROUPS = 20;

const MARKS: Readonly<Record<Report['result'], string>> = {
  pulled: '✅',
  skipped: '✅',
  planned: '📋',
  installed: '✅',
  removed: '✅',
  warm: '✅',
  cold: '❄️',
  failed: '❌',
};

const COLUMNS: Readonly<Record<string, (image: ReportImage) => string>> = {
  Image: ({ ref }) => code(ref),
  Change: (image) => (image.new ? 'new' : ''),
  From: ({ from }) => escapeHtml(formatList(from, 2)),
  Size: ({ bytes }) => (bytes === null ? '' : formatBytes(bytes)),
  Time: ({ seconds }) => (seconds ? formatDuration(seconds) : ''),
};

function groupTable({ placement, images, nodes }: ReportGroup, most: number): string {
  const shown = [...images].sort((a, b) => Number(b.new) - Number(a.new)).slice(0, most);
  const columns = Object.entries(COLUMNS).filter(([, cell]) => shown.some(cell));
  const rows = shown.map((image) => columns.map(([, cell]) => cell(image)));
  const matches = nodes ? ` (${nodes.length > 0 ? formatList(nodes) : 'no node matches'})` : '';
  const more = images.length > most ? `<p>and ${images.length - most} more, in the report</p>` : '';
  const head = columns.map(([title]) => title);
  return `<p>On ${escapeHtml(describePlacement(placement) + matches)}</p>${table(head, rows)}${more}`;
}

function imageBlocks({ groups }: Report): string[] {
  const shown = groups.slice(0, MAX_GROUPS);
  const rest = groups.length - shown.length;
  return [
    ...shown.map((group) => groupTable(group, Math.floor(MAX_ROWS / shown.length))),
    ...(rest > 0 ? [`<p>and ${rest} more groups, in the report</p>`] : []),
  ];
}

function changeBlocks({ changed, previousChecksum, checksum }: Report): string[] {
  if (!changed || !previousChecksum || !checksum) return [];
  return [`<p>Checksum ${code(previousChecksum.slice(0, 12))} → ${code(checksum.slice(0, 12))}</p>`];
}

function warmthBlocks(report: Report): string[] {
  const state = `<p>${[...recordAndPullerLines(report), ...downloadLines(report)].map(escapeHtml).join('<br>')}</p>`;
  if (report.nodes.length === 0) return [state];
  const { pools, rows, rest } = warmthTable(report);
  const head = pools.map(({ name, nodes }) => `${escapeHtml(name)} (${formatCount(nodes, 'node')})`);
  const body = rows.map(({ ref, cells }) => [
    code(shortReference(ref, 100)),
    ...cells.map((cell) => cellMark(cell) + cellText(cell)),
  ]);
  return [table(['Image', ...head], body), ...(rest ? [`<p>${rest}</p>`] : []), state];
}

function cellMark({ needed, missing, unknown }: Tally): string {
  if (missing > 0) return '❌ ';
  if (unknown > 0) return '❔ ';
  return needed > 0 ? '✅ ' : '';
}

function nodeBlocks(report: Report): string[] {
  if (report.result === 'cold' && report.nodes.length > 0) {
    const lines = coldNodeLines(report);
    return [list(lines, lines.length)];
  }
  const times = slowestNodes(report);
  const notReady = report.nodes.filter(({ state }) => state !== 'ready');
  const reasons = [...groupBy(notReady, ({ state, reason }) => `(${state}): ${reason}`)].map(
    ([why, same]) => `${formatList(same.map(({ name }) => name))} ${why}`,
  );
  return [
    ...(times.length > 0 ? [preformatted(nodeChart(times))] : []),
    ...(reasons.length > 0 ? [list(reasons, 10)] : []),
  ];
}

function problemBlock({ message, nodes, from, fix }: ReportProblem): string {
  const details = [
    ['Fix', fix],
    ['From', formatList(from)],
    ['Nodes', formatList(nodes)],
  ] as const;
  const lines = details.flatMap(([name, text]) => (text ? `<b>${name}:</b> ${escapeHtml(text)}` : []));
  return `<blockquote><p>${escapeHtml(message)}</p><p>${lines.join('<br>')}</p></blockquote>`;
}

function warningBlocks({ warnings }: Report): string[] {
  return warnings.length > 0 ? [`<p>⚠️ <b>${formatCount(warnings.length, 'warning')}</b></p>${list(warnings, 10)}`] : [];
}

function headline(report: Report, remark?: string): string {
  const line = escapeHtml(remark ? `${resultLine(report)}. ${remark}` : resultLine(report));
  return `<p>${MARKS[report.result]} <b>kube-prepull</b> · ${line}</p>`;
}

/** What stands open, before the warnings. */
function opening(report: Report): string[] {
  const chart = timeChart(report);
  const picture = [
    ...(chart.length > 0 ? [preformatted(chart)] : []),
    ...(report.slowness ? [`<p>${escapeHtml(report.slowness)}</p>`] : []),
  ];
  switch (report.result) {
    case 'pulled':
    case 'installed':
      return [headline(report, whatTookTheTime(report)), ...picture];
    case 'failed': {
      const problems = report.problems.slice(0, MAX_PROBLEMS).map(problemBlock);
      const ranOutOfTime = report.problems.some(({ cause }) => cause === 'timeout');
      return [headline(report), ...problems, ...(ranOutOfTime ? picture : [])];
    }
    case 'planned':
      if (report.diff)
        return [headline(report), ...diffBlocks(report), ...folded('The whole plan', imageBlocks(report))];
      return [headline(report), ...changeBlocks(report), ...imageBlocks(report)];
    case 'warm':
    case 'cold':
      return [headline(report), ...warmthBlocks(report)];
    default:
      return [headline(report)];
  }
}

function foldedDetails(report: Report): string[] {
  if (report.result === 'skipped') return [];
  const images = reportImages(report);
  const fresh = images.filter((image) => image.new).length;
  const title = formatCount(images.length, 'image') + (fresh > 0 ? `, ${fresh} new` : '');
  const leftOut = leftOutLines(report);
  return [
    ...(report.result === 'planned' ? [] : folded(title, [...changeBlocks(report), ...imageBlocks(report)])),
    ...folded(formatCount(report.nodes.length, 'node'), nodeBlocks(report)),
    ...folded(`${leftOut.length} left out`, leftOut.length > 0 ? [list(leftOut, 50)] : []),
  ];
}

export function jobSummary(report: Report): string {
  return `${[...opening(report), ...warningBlocks(report), ...foldedDetails(report)].join('\n\n')}\n`;
}
