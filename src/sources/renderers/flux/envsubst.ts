// Flux's variable syntax. It looks like the shell's, but differs from it, and from every library, in the details.
import { LIMITS } from '../../../limits.ts';
import { CannotRender } from '../../cannot-render.ts';

export interface Variable {
  /** Null if it is set, to a value that cannot be read here. */
  readonly value: string | null;
  readonly isSecret: boolean;
}

export interface Variables {
  readonly byName: ReadonlyMap<string, Variable>;
  /** False if the cluster may hold more. */
  readonly isComplete: boolean;
}

export class BadSubstitution extends Error {}

const NAME = /[\p{L}\p{Nd}_]+/uy;
const OPERATOR = /:[-=?+]|[=:]|[,^]{1,2}|\/[/#%]?|##?|%%?/y;

/** Text up to the next `${`. In the first three, `$$` is `$`; in a replacement, a backslash escapes too. */
const TEXT = /(?:\$\$|(?!\$\{)[\s\S]){1,10000}/y;
const PATTERN = /(?:\$\$|\\[/\\]|(?!\$\{)[^/])+/y;
const REPLACEMENT = /(?:\$\$|\\[/\\]|(?!\$\{)[^}])+/y;
const WORD = /(?:(?!\$\{)[^}])+/y;
const OFFSET = /(?:(?!\$\{)[^:}])+/y;

function substring(value: string, words: readonly string[]): string {
  if (!words.every((word) => /^[+-]?\d+$/.test(word))) return value;
  const [offset = 0, length = value.length] = words.map(Number);
  const start = offset < 0 ? Math.max(value.length + offset, 0) : offset;
  return value.slice(start, Math.max(start + length, 0));
}

function trimPrefix(value: string, glob: string, isLongest: boolean): string {
  // Where in the value the glob, as far as it has been read, can end. Matching each prefix anew would be quadratic.
  let ends = [0];
  for (const sign of glob.split('')) {
    const [first] = ends;
    if (first === undefined) break;
    ends =
      sign === '*'
        ? Array.from({ length: value.length - first + 1 }, (_, index) => first + index)
        : ends.filter((end) => end < value.length && (sign === '?' || sign === value[end])).map((end) => end + 1);
  }
  return value.slice(isLongest ? ends.at(-1) : ends.find((end) => end > 0));
}

function reversed(text: string): string {
  return [...text].reverse().join('');
}

function apply(operator: string, value: string, words: readonly string[]): string {
  const [first = '', second] = words;
  switch (operator) {
    case ',':
      return value.charAt(0).toLowerCase() + value.slice(1);
    case '^':
      return value.charAt(0).toUpperCase() + value.slice(1);
    case ',,':
      return value.toLowerCase();
    case '^^':
      return value.toUpperCase();
    case ':':
      return substring(value, words);
    case '#':
    case '##':
      return trimPrefix(value, first, operator === '##');
    case '%':
    case '%%':
      return reversed(trimPrefix(reversed(value), reversed(first), operator === '%%'));
    case '/':
      return value.replace(first, () => second ?? '');
    case '//':
      return value.replaceAll(first, () => second ?? '');
    case '/#':
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value;
    case '/%':
      return second !== undefined && value.endsWith(first)
        ? value.slice(0, value.length - first.length) + second
        : value;
    default:
      return value;
  }
}

/** The most characters that `apply` can read or make. */
function costOf(operator: string, value: string, [first = '', second = '']: readonly string[]): number {
  if (/^[#%]/.test(operator)) return value.length * first.length;
  return value.length + second.length * (operator === '//' && second ? value.split(first).length + 1 : 1);
}

/** Substitutes in the objects of one build. `onSecret` is given each text that is made from a Secret's value. */
export class Substitution {
  /** The variables that were used without a default, and are known to have no value. */
  readonly unset = new Set<string>();
  private text = '';
  private at = 0;
  private cost = 0;

  constructor(
    private readonly variables: Variables,
    private readonly onSecret: (text: string) => void,
  ) {}

  /** A variable that cannot be known stays as `${NAME}`, so that it is refused if it reaches an image or a placement. */
  run(text: string): string {
    if (!text.includes('$')) return text;
    this.text = text;
    this.at = 0;
    let result = '';
    while (this.at < text.length) result += this.take(TEXT)?.replaceAll('$$', () => '$') ?? this.expression(0);
    return result;
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const [found] = pattern.exec(this.text) ?? [];
    this.at += found?.length ?? 0;
    return found;
  }

  private expect(pattern: RegExp): string {
    const found = this.take(pattern);
    if (found === undefined) throw new BadSubstitution();
    return found;
  }

  private words(operator: string, depth: number): string[] {
    const word = (pattern: RegExp) => this.take(pattern) ?? this.expression(depth + 1);
    const escapedWord = (pattern: RegExp) =>
      this.take(pattern)?.replace(/\$(\$)|\\([/\\])/g, '$1$2') ?? this.expression(depth + 1);
    const isAtEnd = () => this.text[this.at] === '}';
    if (operator === ':') return [word(OFFSET), ...(this.take(/:+/y) ? [word(WORD)] : [])];
    if (/^[#%]/.test(operator)) return [word(WORD)];
    if (operator.startsWith('/')) {
      const pattern = escapedWord(PATTERN);
      this.expect(/\/+/y);
      return isAtEnd() ? [pattern] : [pattern, escapedWord(REPLACEMENT)];
    }
    const words: string[] = [];
    while (/^[:=]/.test(operator) && !isAtEnd()) words.push(word(WORD));
    return words;
  }

  private expression(depth: number): string {
    if (depth > LIMITS.variableDepth) {
      throw new CannotRender(`its variables are nested past the limit of ${LIMITS.variableDepth} levels`, 'nest fewer');
    }
    const isLength = this.expect(/\$\{#?/y).endsWith('#');
    const name = this.expect(NAME);
    const operator = (isLength ? undefined : this.take(OPERATOR)) ?? '';
    const words = this.words(operator, depth);
    this.expect(/\}/y);
    const variable = this.variables.byName.get(name);
    // Flux takes `:?` and `:+` for defaults too.
    const hasDefault = /^(?::.|=)$/.test(operator);
    if (variable?.value === null || !(variable || hasDefault || this.variables.isComplete)) return `\${${name}}`;
    if (!variable && !hasDefault) this.unset.add(name);
    const value = variable?.value ?? '';
    this.spend(costOf(operator, value, words), name);
    if (isLength) return String(Buffer.byteLength(value));
    if (hasDefault && value === '') return words.join('');
    const result = apply(operator, value, words);
    if (variable?.isSecret) this.onSecret(result);
    return result;
  }

  private spend(cost: number, name: string): void {
    this.cost += cost;
    if (this.cost <= LIMITS.substitutedBytes) return;
    throw new CannotRender(
      `at \${${name}}, its variables are past the limit of ${LIMITS.substitutedBytes >> 20} MiB of text`,
      'nest fewer replacements, or use shorter values',
    );
  }
}
