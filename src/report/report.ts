// The JSON report.
import type { AdmissionReport } from '../admission/admit.ts';
import type { Cause, Problem } from '../errors.ts';
import type { PlanDiff } from '../plan/diff.ts';
import type { LeftOut } from '../plan/need.ts';
import type { Placement } from '../plan/placement.ts';
import type { SavedPlan } from '../saved-plan/save.ts';
import type { NodeResult } from '../status/results.ts';
import type { PullerSummary } from '../status/warmth/traces.ts';
import { withListsCut } from './cut.ts';
import { jsonPieces } from './json.ts';

export interface ReportImage {
  readonly ref: string;
  readonly from: readonly string[];
  readonly digest: string | null;
  /** Whether the record lacks it; null where no record was looked for. */
  readonly new: boolean | null;
  readonly bytes: number | null;
  /** How long its pull took on the slowest node; null where no node told. */
  readonly seconds: number | null;
}

export interface ReportGroup {
  readonly images: readonly ReportImage[];
  readonly placement: Placement;
  /** Null where the nodes were not looked at. */
  readonly nodes: readonly string[] | null;
}

export interface ReportProblem {
  readonly cause: Cause;
  readonly image: string | null;
  readonly from: readonly string[];
  readonly nodes: readonly string[];
  readonly message: string;
  readonly fix: string;
}

/** An image that a pod other than ours had to download. */
export interface Download {
  readonly namespace: string;
  readonly pod: string;
  readonly node: string;
  readonly image: string;
  /** Null while it goes on. */
  readonly seconds: number | null;
  readonly planned: boolean;
}

export interface ReportPhase {
  readonly name: string;
  readonly seconds: number;
}

/** Fields may be added, but none is removed or changes its meaning. */
export interface Report {
  readonly format: 1;
  readonly result: 'pulled' | 'skipped' | 'planned' | 'installed' | 'removed' | 'warm' | 'cold' | 'failed';
  readonly changed: boolean | null;
  readonly reason: string;
  readonly checksum: string | null;
  readonly previousChecksum: string | null;
  readonly chartChecksum: string | null;
  /** Those of the sources' pods. */
  readonly namespaces: readonly string[];
  readonly groups: readonly ReportGroup[];
  readonly leftOut: readonly LeftOut[];
  /** Null where the cluster was not asked, as in a skip. */
  readonly admission: AdmissionReport | null;
  /** Null without base. */
  readonly diff: PlanDiff | null;
  /** Only in mode plan. */
  readonly saved: SavedPlan | null;
  readonly nodes: readonly NodeResult[];
  /** This and the next are read only in mode status. */
  readonly record: { readonly checksum: string; readonly complete: boolean } | null;
  readonly pullers: readonly PullerSummary[] | null;
  /** Only in mode status, and null there if no namespace's events may be listed. */
  readonly downloads: readonly Download[] | null;
  readonly problems: readonly ReportProblem[];
  readonly warnings: readonly string[];
  /** Set as the file is written. */
  readonly truncated: boolean;
  readonly seconds: number;
  readonly phases: readonly ReportPhase[];
  readonly slowness: string | null;
}

export const EMPTY_REPORT: Report = {
  format: 1,
  result: 'failed',
  changed: null,
  reason: '',
  checksum: null,
  previousChecksum: null,
  chartChecksum: null,
  namespaces: [],
  groups: [],
  leftOut: [],
  admission: null,
  diff: null,
  saved: null,
  nodes: [],
  record: null,
  pullers: null,
  downloads: null,
  problems: [],
  warnings: [],
  truncated: false,
  seconds: 0,
  phases: [],
  slowness: null,
};

export function toReportProblem({ cause, image, from = [], nodes = [], message, detail, fix }: Problem): ReportProblem {
  return { cause, image: image ?? null, from, nodes, message: detail ? `${message}: ${detail}` : message, fix };
}

/** Each image once. */
export function reportImages(report: Pick<Report, 'groups'>): ReportImage[] {
  const all = report.groups.flatMap((group) => group.images);
  return [...new Map(all.map((image) => [image.ref, image])).values()].sort((a, b) => (a.ref < b.ref ? -1 : 1));
}

/** Every text is made plain, as a report is often printed in a log. */
export function* reportPieces(report: Report): Generator<string> {
  yield* jsonPieces(withListsCut(report));
  yield '\n';
}

export function reportJson(report: Report): string {
  return [...reportPieces(report)].join('');
}

/** A virtual node is named in the report, and never waited for. */
export function nodesTotal({ nodes }: Report): number {
  return nodes.filter(({ exempt }) => exempt !== 'virtual').length;
}
