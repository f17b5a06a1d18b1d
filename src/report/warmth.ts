// Words the result of mode status: the record, the pullers, and a table of images against node pools.
import { compareStrings, groupBy, unique } from '../collections.ts';
import { formatCount, formatDuration, formatList, truncate } from '../format.ts';
import type { NodeResult } from '../status/results.ts';
import { type Report, reportImages } from './report.ts';
import { shortReference } from './text.ts';

const MAX_POOLS = 6;
const MAX_ROWS = 25;
const MAX_LINES = 8;
const REF_WIDTH = 56;
const POOL_WIDTH = 24;

export interface Tally {
  needed: number;
  missing: number;
  unknown: number;
}

export interface WarmthTable {
  readonly pools: readonly { readonly name: string; readonly nodes: number }[];
  /** The coldest first, with a tally for each pool. */
  readonly rows: readonly { readonly ref: string; readonly cells: readonly Readonly<Tally>[] }[];
  /** Says what the rows leave out. */
  readonly rest: string | undefined;
}

function isCold({ state }: NodeResult): boolean {
  return state !== 'ready';
}

/** If there are too many, the coldest keep their own columns. */
function poolsOf({ nodes }: Report): [string, readonly NodeResult[]][] {
  const pools = [...groupBy(nodes, ({ pool }) => pool ?? '')].sort(([a], [b]) => compareStrings(a, b));
  if (pools.length <= MAX_POOLS)
    return pools.map(([name, own]) => [name || (pools.length > 1 ? 'no pool' : 'all'), own]);
  pools.sort(([, a], [, b]) => b.filter(isCold).length - a.filter(isCold).length);
  const others = pools.splice(MAX_POOLS - 1);
  return [
    ...pools.map(([name, own]): [string, NodeResult[]] => [name || 'no pool', own]),
    [`${others.length} other pools`, others.flatMap(([, own]) => own)],
  ];
}

function tallyPool(report: Report, nodes: readonly NodeResult[]): Map<string, Tally> {
  const tallies = new Map(reportImages(report).map(({ ref }) => [ref, { needed: 0, missing: 0, unknown: 0 }]));
  const groups = report.groups.map(({ images, nodes }) => ({
    refs: images.map(({ ref }) => ref),
    names: new Set(nodes),
  }));
  const count = (refs: readonly string[], field: keyof Tally) => {
    for (const ref of refs) {
      const tally = tallies.get(ref);
      if (tally) tally[field]++;
    }
  };
  for (const { name, missing, unknown } of nodes) {
    count(unique(groups.filter(({ names }) => names.has(name)).flatMap(({ refs }) => refs)), 'needed');
    count(missing, 'missing');
    count(unknown, 'unknown');
  }
  return tallies;
}

export function warmthTable(report: Report): WarmthTable {
  const pools = poolsOf(report);
  const tallies = pools.map(([, nodes]) => tallyPool(report, nodes));
  const rows = reportImages(report)
    .map(({ ref }) => {
      const cells = tallies.flatMap((tally) => tally.get(ref) ?? []);
      const total = (field: keyof Tally) => cells.reduce((sum, cell) => sum + cell[field], 0);
      return { ref, cells, missing: total('missing'), unknown: total('unknown') };
    })
    .sort((a, b) => b.missing - a.missing || b.unknown - a.unknown);
  const rest = rows.splice(MAX_ROWS);
  const cold = rest.filter(({ missing, unknown }) => missing + unknown > 0).length;
  const remark = cold > 0 ? `${cold} of them missing or unknown somewhere` : 'none missing or unknown';
  return {
    pools: pools.map(([name, nodes]) => ({ name, nodes: nodes.length })),
    rows,
    rest: rest.length > 0 ? `and ${formatCount(rest.length, 'more image')}, ${remark}` : undefined,
  };
}

export function cellText({ needed, missing, unknown }: Readonly<Tally>): string {
  if (needed === 0) return '-';
  const lacks = [...(missing > 0 ? [`missing on ${missing}`] : []), ...(unknown > 0 ? [`unknown on ${unknown}`] : [])];
  return lacks.join(', ') || 'held';
}

function limited(lines: readonly string[]): string[] {
  const rest = lines.length - MAX_LINES;
  return rest > 0 ? [...lines.slice(0, MAX_LINES), `and ${rest} more, in the report`] : [...lines];
}

function recordLine({ record, changed }: Report): string {
  if (!record) return `Record: ${changed === null ? 'not read' : 'none'}`;
  const notes = [changed ? 'differs from these sources' : 'matches these sources'];
  if (!record.complete) notes.push('its pull left out some nodes');
  return `Record: ${record.checksum.slice(0, 12)}, ${notes.join('; ')}`;
}

export function recordAndPullerLines(report: Report): string[] {
  const pullers = (report.pullers ?? []).map(({ name, kind, nodes, ready }) =>
    kind === 'continuous'
      ? `Continuous puller: ${name}, ready on ${ready} of ${formatCount(nodes, 'node')}`
      : `Pulling now: ${name}, on ${formatCount(nodes, 'node')}`,
  );
  const none = `Pullers: ${report.pullers ? 'none' : 'not read'}`;
  return [recordLine(report), ...(pullers.length > 0 ? limited(pullers) : [none])];
}

/** Nodes that stand alike share a line, and the most common come first. */
export function coldNodeLines({ nodes }: Report): string[] {
  const short = (refs: readonly string[]) => {
    const shown = refs.slice(0, 2).map((ref) => shortReference(ref, REF_WIDTH));
    return formatList([...shown, ...refs.slice(2)], 2);
  };
  const describe = ({ missing, unknown, whyUnknown }: NodeResult) => {
    const lacks = missing.length > 0 ? [`missing ${short(missing)}`] : [];
    return [...lacks, ...(unknown.length > 0 ? [`unknown ${short(unknown)} (${whyUnknown})`] : [])].join('; ');
  };
  const alike = [...groupBy(nodes.filter(isCold), describe)].sort(([, a], [, b]) => b.length - a.length);
  return limited(alike.map(([what, own]) => `${formatList(own.map(({ name }) => name))}: ${what}`));
}

export function downloadLines({ downloads }: Report): string[] {
  const lines = [...groupBy(downloads ?? [], ({ image }) => image)].map(([image, own]) => {
    const [{ seconds, planned }] = own;
    const time = seconds === null ? 'not finished' : `${own.length > 1 ? 'up to ' : ''}${formatDuration(seconds)}`;
    const pods = formatList(own.map(({ namespace, pod }) => `${namespace}/${pod}`));
    return `Downloaded by ${pods}: ${shortReference(image, REF_WIDTH)} (${time}${planned ? '' : ', not in the plan'})`;
  });
  return limited(lines);
}

function tableLines({ pools, rows, rest }: WarmthTable): string[] {
  const lines = [
    ['', ...pools.map(({ name }) => truncate(name, POOL_WIDTH))],
    ['IMAGE', ...pools.map(({ nodes }) => `(${formatCount(nodes, 'node')})`)],
    ...rows.map(({ ref, cells }) => [shortReference(ref, REF_WIDTH), ...cells.map(cellText)]),
  ];
  const widthOf = (column: number) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  const aligned = lines.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
  return rest ? [...aligned, rest] : aligned;
}

/** The status, for a terminal or a log. */
export function warmthLines(report: Report): string[] {
  const parts = [
    recordAndPullerLines(report),
    report.nodes.length > 0 ? tableLines(warmthTable(report)) : [],
    coldNodeLines(report),
    downloadLines(report),
  ];
  return parts.filter((lines) => lines.length > 0).flatMap((lines) => [...lines, '']);
}
