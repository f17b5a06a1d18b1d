// Reads a chart's files to learn what it asks of the cluster, so that one which asks nothing is rendered once.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { tryStat } from '../../io/files.ts';
import { LIMITS } from '../../limits.ts';

export interface ChartTraits {
  readonly asksVersion: boolean;
  readonly asksApis: boolean;
  readonly asksUpgrade: boolean;
  /** Whether some workload seems to be there only in an upgrade. */
  readonly hasUpgradeWorkload: boolean;
  /** Whether some workload is there only if a lookup finds something, or in a later revision. */
  readonly hasUnseenWorkload: boolean;
  /** The kinds that it may ask for and that every cluster has. Helm's own guess names no kinds. */
  readonly builtInKinds: readonly string[];
  /** The API groups that it may ask for. */
  readonly groups: ReadonlySet<string>;
  /** The files of its `crds` folders. */
  readonly definitions: readonly string[];
  /** Whether Helm might follow a reference in a schema, which it does to any host or file. */
  readonly hasOpenSchema: boolean;
}

type ChartFile = readonly [path: string, read: () => Buffer];

const TAR_BLOCK = 512;
const MAX_ARCHIVE_DEPTH = 10;
const DRAFT = /^https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/2019-09\/|draft\/2020-12\/)?schema#?$/;
/** Such as `monitoring.coreos.com/v1`, other than as the `apiVersion` of the chart's own object. */
const API = /(?<![\w.-]|^apiVersion: ["']?)([a-z0-9-]{1,63}\.[a-z0-9.-]{1,190})\/v\d/gm;
const BUILT_IN_KIND = /(?<=")(?:apps|autoscaling|batch|policy|networking\.k8s\.io)\/v[12]\/[A-Z]\w+(?=")/g;
/** An `if` that only a cluster can meet and no value turns off, with the text up to the next `else` or `end`. */
const ONLY_IN_CLUSTER =
  /\{\{-?\s*if (?![^{}]{0,300}(?:\b(?:not|empty|eq|l[et])\b|\.Values))[^{}]{0,300}(?:\blookup |\.Release\.Revision).*?(?:\{\{-?\s*(?:else|end)\b|$)/gs;
const IN_UPGRADE = /(?<!not \$?\.Release\.)IsUpgrade|not \$?\.Release\.IsInstall|$/;
const WORKLOAD = /^kind: ["']?(?:Pod|Job|CronJob|Deployment|StatefulSet|DaemonSet)\b/m;

/** How many bytes are left to unpack. One chart's archives share it, as a few kilobytes can hold thousands. */
interface Room {
  bytes: number;
}

/** A damaged or too large archive gives nothing, and is left for Helm to refuse. */
function filesOfArchive(archive: Buffer, room: Room): ChartFile[] {
  const files: ChartFile[] = [];
  const maxOutputLength = room.bytes;
  room.bytes = 0;
  try {
    const tar = gunzipSync(archive, { maxOutputLength });
    room.bytes = maxOutputLength - tar.length;
    const field = (at: number, length: number) => tar.toString('utf8', at, at + length).replace(/\0.*/s, '');
    for (let at = 0; field(at, 100); ) {
      const size = Math.abs(Number.parseInt(field(at + 124, 12), 8));
      const content = tar.subarray(at + TAR_BLOCK, at + TAR_BLOCK + size);
      files.push([join(field(at + 345, 155), field(at, 100)), () => content]);
      at += TAR_BLOCK * (1 + Math.ceil(size / TAR_BLOCK));
    }
  } catch {
    // A file that is no archive at all has cost nothing.
    if (archive[0] !== 0x1f) room.bytes = maxOutputLength;
  }
  return files;
}

/** The text of each archive's own Chart.yaml, which is empty if it has none. */
export function chartFilesIn(archives: readonly string[]): string[] {
  const room = { bytes: LIMITS.inputBytes };
  return archives.map((archive) => {
    const [, read] =
      filesOfArchive(readFileSync(archive), room).find(([path]) => /^[^/\\]+[/\\]Chart\.yaml$/.test(path)) ?? [];
    return read?.().toString() ?? '';
  });
}

function* withArchives(
  files: readonly ChartFile[],
  room: Room = { bytes: LIMITS.inputBytes },
  depth = 0,
): Generator<ChartFile> {
  for (const [path, read] of files) {
    yield [path, read];
    if (path.endsWith('.tgz') && depth < MAX_ARCHIVE_DEPTH)
      yield* withArchives(filesOfArchive(read(), room), room, depth + 1);
  }
}

function filesOfFolder(folder: string, prefix = ''): ChartFile[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry): ChartFile[] => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesOfFolder(path, `${prefix}/${entry.name}`);
    return entry.isFile() ? [[`${prefix}/${entry.name}`, () => readFileSync(path)]] : [];
  });
}

function isSelfContained(schema: string): boolean {
  try {
    JSON.parse(schema, (key, value) => {
      const isReference = typeof value === 'string' && /^(?:\$?id|\$\w*ref|\$schema)$/i.test(key);
      if (isReference && !value.startsWith('#') && !(key === '$schema' && DRAFT.test(value))) throw new Error(value);
      return value;
    });
    return true;
  } catch {
    return false;
  }
}

export function traitsOfTexts(texts: readonly string[]): ChartTraits {
  const has = (word: RegExp) => texts.some((text) => word.test(text));
  const asksApis = has(/\bAPIVersions\b/);
  return {
    asksVersion: has(/\bKubeVersion\b/),
    asksApis,
    asksUpgrade: has(/\bIs(?:Upgrade|Install)\b/),
    hasUpgradeWorkload: texts.some((text) => WORKLOAD.test(text.slice(text.search(IN_UPGRADE)))),
    hasUnseenWorkload: texts.some((text) => text.match(ONLY_IN_CLUSTER)?.some((block) => WORKLOAD.test(block))),
    builtInKinds: asksApis ? texts.flatMap((text) => text.match(BUILT_IN_KIND) ?? []) : [],
    groups: new Set(asksApis ? texts.flatMap((text) => [...text.matchAll(API)].map(([, group = '']) => group)) : []),
    definitions: [],
    hasOpenSchema: false,
  };
}

export function mergeTraits(all: readonly ChartTraits[]): ChartTraits {
  return {
    asksVersion: all.some((one) => one.asksVersion),
    asksApis: all.some((one) => one.asksApis),
    asksUpgrade: all.some((one) => one.asksUpgrade),
    hasUpgradeWorkload: all.some((one) => one.hasUpgradeWorkload),
    hasUnseenWorkload: all.some((one) => one.hasUnseenWorkload),
    builtInKinds: all.flatMap((one) => one.builtInKinds),
    groups: new Set(all.flatMap((one) => [...one.groups])),
    definitions: all.flatMap((one) => one.definitions),
    hasOpenSchema: all.some((one) => one.hasOpenSchema),
  };
}

/** `chart` is an archive, or a folder without links. */
export function traitsOf(chart: string): ChartTraits {
  const isFolder = tryStat(chart)?.isDirectory();
  const files = [...withArchives(isFolder ? filesOfFolder(chart) : [['chart.tgz', () => readFileSync(chart)]])];
  const texts = (isWanted: (path: string) => boolean) =>
    files.filter(([path]) => isWanted(path)).map(([, read]) => read().toString());
  const isDefinition = (path: string) => /(?<!templates)[/\\]crds[/\\].*\.(?:ya?ml|json)$/.test(path);
  return {
    ...traitsOfTexts(texts((path) => !isDefinition(path) && !/(?:\.md|\.tgz|NOTES\.txt|\.schema\.json)$/.test(path))),
    definitions: texts(isDefinition),
    // An archive can name its files in ways that Helm reads and we do not.
    hasOpenSchema:
      files.some(([path]) => path.endsWith('.tgz')) ||
      !texts((path) => path.endsWith('values.schema.json')).every(isSelfContained),
  };
}
