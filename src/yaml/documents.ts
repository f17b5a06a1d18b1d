// Splits a YAML or JSON stream into documents, and parses each as Helm and kubectl would.

// Version 5 refuses flow lists and quoted texts that are indented as Helm and kubectl allow, and as people write them.
import * as yaml from 'js-yaml';
import { badInput, type Failure } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { findPlaceholder } from '../placeholders.ts';
import { tryParseJson } from './fields.ts';

/** A number that does not read back as it was written, such as 1.10 or 007. As a tag, it is ambiguous. */
export class WrittenNumber {
  /** Without it the parser would turn such a key into "[object Object]". */
  readonly [Symbol.toStringTag] = 'WrittenNumber';

  constructor(
    readonly text: string,
    readonly value: number,
  ) {}

  toString(): string {
    return this.text;
  }

  toJSON(): number {
    return this.value;
  }
}

export interface YamlDocument {
  readonly value: unknown;
  readonly source: string;
  /** "file:line" of the first line that holds the text, else of the document's start. */
  readonly locate: (text?: string) => string;
}

const BUILT_IN = (yaml as unknown as { types: Record<'int' | 'float' | 'merge', yaml.Type> }).types;

const NINE = '9'.charCodeAt(0);

function keepingText(name: 'int' | 'float'): yaml.Type {
  const construct = (source: string) => {
    const value: number = BUILT_IN[name].construct(source);
    return String(value) === source ? value : new WrittenNumber(source, value);
  };
  // Every key and plain value is asked about, and no number starts with a letter.
  const resolve = (source: string | null) =>
    source !== null && source.charCodeAt(0) <= NINE && BUILT_IN[name].resolve(source);
  return new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

const SCHEMA = yaml.CORE_SCHEMA.extend({
  implicit: [keepingText('int'), keepingText('float'), BUILT_IN.merge],
  // Other tags are passed over, as Helm and kubectl pass over them.
  explicit: (['scalar', 'sequence', 'mapping'] as const).map((kind) => new yaml.Type('', { kind, multi: true })),
});

/** The line break before a document marker, and between JSON objects that follow each other as jq prints them. */
const BOUNDARY = /\n---(?=\s|$)/g;
const JSON_BOUNDARY = /\n(?=---(?:\s|$))|(?<=\})\s*\n(?=\{)/g;

/** js-yaml drops a byte order mark only at the start of its input, and files joined with `cat` have one after a marker. */
const MARKER_LINE = /^---[ \t]*(?:#.*)?\r?\n/;

function withoutDirectives(body: string): string {
  return body.includes('%') ? body.replace(/^%(?:YAML|TAG) .*$/gm, '#') : body;
}

function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** How many values a reader would meet if every alias were written out. */
function expandedSize(value: unknown, sizes: Map<object, number>, depth: number): number {
  if (typeof value !== 'object' || value === null) return 1;
  if (depth > LIMITS.depth) return Number.POSITIVE_INFINITY;
  let size = sizes.get(value);
  if (size === undefined) {
    sizes.set(value, Number.POSITIVE_INFINITY);
    size = 1;
    for (const item of Object.values(value)) size += expandedSize(item, sizes, depth + 1);
    sizes.set(value, size);
  }
  return size;
}

/** Says what is wrong without the parser's excerpt, alias or tag name, any of which may be a secret. */
function syntaxFailure(error: yaml.YAMLException, source: string, where: (offset: number) => string): Failure {
  const offset = error.mark?.position ?? 0;
  if (/maxDepth|maxTotalMergeKeys/.test(error.reason)) return tooComplex(where(offset));
  const nearby = source.slice(Math.max(offset - 200, 0), offset + 200);
  const template = nearby.includes('{{') ? findPlaceholder('{{ … }}') : undefined;
  if (template) return badInput(`${where(offset)} is not valid YAML, near ${template.name}`, template.fix);
  const reason = error.reason.replace(/\s*(?:"|!<|: ).*/s, '');
  return badInput(`${where(offset)} is not valid YAML: ${reason}`, 'correct the syntax there');
}

function tooComplex(where: string): Failure {
  return badInput(
    `${where} is past the limit of ${LIMITS.depth} levels of nesting or ${LIMITS.aliasValues} values from aliases`,
    'flatten the document, or use fewer aliases',
  );
}

/** Parses one document at a time, so that memory follows the largest document and not the file. */
export function* parseDocuments(
  text: string,
  name: string,
  skip?: (source: string) => boolean,
): Generator<YamlDocument> {
  const boundary = new RegExp(/^\s*\{/.test(text) ? JSON_BOUNDARY : BOUNDARY);
  let aliasValues = 0;
  for (let next = 0; next < text.length; ) {
    const start = next;
    next = boundary.test(text) ? text.lastIndexOf('\n', boundary.lastIndex - 1) + 1 : text.length;
    const source = text.slice(start, next);
    if (skip?.(source)) continue;
    const where = (offset: number) => `${name}:${lineAt(text, start + offset)}`;
    const locate = (found = '') => where(Math.max(source.indexOf(found), 0));
    if (source.length > LIMITS.documentBytes) {
      throw badInput(`${locate()} is past the limit of ${LIMITS.documentBytes >> 20} MiB a document`, 'split it');
    }
    const markerLength = MARKER_LINE.exec(source)?.[0].length ?? 0;
    const body = source.slice(markerLength);
    let values: unknown[];
    try {
      // `json` lets a repeated key win over the earlier one, as it does in Helm and kubectl.
      const options = { schema: SCHEMA, json: true, maxDepth: LIMITS.depth, maxTotalMergeKeys: LIMITS.aliasValues };
      values = yaml.loadAll(withoutDirectives(body), null, options);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      throw syntaxFailure(error, body, (offset) => where(markerLength + offset));
    }
    if (source.includes('&')) {
      aliasValues += Math.max(expandedSize(values, new Map(), 0) - source.length, 0);
      if (aliasValues > LIMITS.aliasValues) throw tooComplex(locate());
    }
    for (const value of values) if (value !== null && value !== undefined) yield { value, source, locate };
  }
}

/** The words that Kubernetes and Helm read as booleans where they are not quoted, and this parser as text. */
const BOOLEAN_WORD = /^(?:[yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/;

/** Where a document has such a word unquoted, each as `.path.to.0.it=word`. */
export function unquotedBooleans(source: string): string[] {
  if (!/[\s[,](?:y|n|yes|no|on|off)\s*(?:[,\]}#]|$)/im.test(source)) return [];
  // A plain string could not be told from a quoted one afterwards.
  const construct = (text: string) => new WrittenNumber(text, Number.NaN);
  const word = new yaml.Type('!word', { kind: 'scalar', resolve: (text) => BOOLEAN_WORD.test(text), construct });
  const options = { schema: SCHEMA.extend({ implicit: [word] }), json: true };
  const visit = (value: unknown, path: string): string[] => {
    if (value instanceof WrittenNumber) return BOOLEAN_WORD.test(value.text) ? [`${path}=${value.text}`] : [];
    if (typeof value !== 'object' || value === null) return [];
    return Object.entries(value).flatMap(([key, item]) => visit(item, `${path}.${key}`));
  };
  const body = withoutDirectives(source.replace(MARKER_LINE, ''));
  return visit(yaml.loadAll(body, null, options), '');
}

/** The first document as plain data. */
export function parseYaml(text: string, name: string): unknown {
  for (const { value } of parseDocuments(text, name)) return tryParseJson(JSON.stringify(value));
  return undefined;
}
