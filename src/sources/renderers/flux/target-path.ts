// Sets a value at a `targetPath`, which Flux reads as Helm reads `--set`.

import { type Fields, getPath, isMap } from '../../../yaml/fields.ts';

/** Helm keeps it an integer, where it makes every number of a values file a float. */
export class SetInteger {
  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export class BadTargetPath extends Error {}

/** Helm's own limits. */
const MAX_INDEX = 65_536;
const MAX_STEPS = 64;

/** `path=value` or `path={a,b}`. A comma that is not escaped starts another. */
const ASSIGNMENT = /((?:\\.|[^\\=,])+)=(?:\{((?:\\.|[^\\}])*)\},?|(?!\{)((?:\\.|[^\\,])*)(?:,|\\?$))/gsy;
const STEP = /(?:^|\.)((?:\\.|[^\\.[])+)|\[(\d+)\]/gsy;

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

function typed(text: string): unknown {
  if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  const isInteger = /^(?:0|[1-9]\d*|[+-]\d+)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  return isInteger ? new SetInteger(String(BigInt(text))) : text;
}

function allMatches(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches = [...text.matchAll(pattern)];
  if (matches.map(([whole]) => whole).join('') !== text) throw new BadTargetPath();
  return matches;
}

/** Returns the holder with the value in it. As in Go, that is the same holder, unless it is a list that had to grow. */
function setAt(holder: unknown, [step, ...rest]: readonly (string | number)[], value: unknown): unknown {
  if (step === undefined) return value;
  if (rest.length >= MAX_STEPS) throw new BadTargetPath();
  if (typeof step === 'string') {
    const map = holder === undefined ? {} : holder;
    if (!isMap(map)) throw new BadTargetPath();
    // An assignment would take `__proto__` for the prototype.
    const field = { value: setAt(getPath(map, step), rest, value), enumerable: true, configurable: true };
    return Object.defineProperty(map, step, field);
  }
  const old = holder === undefined ? [] : holder;
  if (!Array.isArray(old) || step > MAX_INDEX) throw new BadTargetPath();
  const list = step < old.length ? old : Array.from({ length: step + 1 }, (_, index) => old[index] ?? null);
  const isReplaced = typeof rest[0] === 'string' ? !isMap(list[step]) : list[step] === null;
  list[step] = setAt(isReplaced ? undefined : list[step], rest, value);
  return list;
}

/** Changes `values` in place, as Flux does. A text in quotes is a string, and a literal one is not read at all. */
export function setTargetPath(values: Fields, path: string, text: string, isLiteral: boolean): void {
  const isQuoted = /^(["']).*\1$/s.test(text);
  const bare = isQuoted ? text.replace(/^["']+|["']+$/g, '') : text;
  const line = `${path}=${isLiteral ? text.replace(/[\\,{]/g, '\\$&') : bare}`;
  const read = (item: string) => (isLiteral || isQuoted ? unescaped(item) : typed(unescaped(item)));
  for (const [, target = '', list, scalar = ''] of allMatches(line, ASSIGNMENT)) {
    const steps = allMatches(target, STEP).map(([, key, index]) => (key ? unescaped(key) : Number(index)));
    const items = list === undefined ? undefined : allMatches(`${list},`, /((?:\\.|[^\\,])*),/gsy);
    setAt(values, steps, items?.map(([, item = '']) => read(item)) ?? read(scalar));
  }
}
