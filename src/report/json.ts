// Writes a report as JSON, piece by piece, as the plan of a large repository comes to tens of megabytes.
import { sanitize } from '../format.ts';
import { isMap } from '../yaml/fields.ts';

const ITEMS_A_PIECE = 100;
/** The long lists lie no deeper than `saved.pods`. */
const LIST_DEPTH = 2;
/** What JSON shows of an ASCII text that `sanitize` would change. */
const SIGNS_OF_A_COMMAND = ['\\', '\x7f', '##[', '::'];

function isPlain(json: string): boolean {
  return Buffer.byteLength(json) === json.length && !SIGNS_OF_A_COMMAND.some((sign) => json.includes(sign));
}

/** A replacer makes `stringify` several times slower, and few pieces need one. */
function plainJson(value: unknown): string {
  const json = JSON.stringify(value, undefined, 2);
  return isPlain(json) ? json : JSON.stringify(value, (_, one) => (typeof one === 'string' ? sanitize(one) : one), 2);
}

/** Inside as many lists, `stringify` indents the value itself. */
function indented(value: unknown, depth: number): string {
  let wrapped = value;
  for (let level = 0; level < depth; level++) wrapped = [wrapped];
  const json = plainJson(wrapped);
  return json.slice(depth * (depth + 3), json.length - depth * (depth + 1));
}

/** Together they are the value, indented by two spaces a level, with every text made plain. */
export function* jsonPieces(value: unknown, depth = 0): Generator<string> {
  const newLine = `\n${'  '.repeat(depth)}`;
  if (Array.isArray(value) && value.length > ITEMS_A_PIECE) {
    for (let at = 0; at < value.length; at += ITEMS_A_PIECE) {
      const items = indented(value.slice(at, at + ITEMS_A_PIECE), depth).slice(1, -`${newLine}]`.length);
      yield `${at === 0 ? '[' : ','}${items}`;
    }
    yield `${newLine}]`;
  } else if (hasLongList(value, depth)) {
    const entries = Object.entries(value as object).filter(([, item]) => item !== undefined);
    for (const [index, [key, item]] of entries.entries()) {
      yield `${index === 0 ? '{' : ','}${newLine}  ${JSON.stringify(key)}: `;
      yield* jsonPieces(item, depth + 1);
    }
    yield `${newLine}}`;
  } else yield indented(value, depth);
}

function hasLongList(value: unknown, depth: number): boolean {
  if (Array.isArray(value)) return value.length > ITEMS_A_PIECE;
  return depth < LIST_DEPTH && isMap(value) && Object.values(value).some((item) => hasLongList(item, depth + 1));
}
