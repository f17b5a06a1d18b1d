// Parses option values: choices, durations, shares, names and lists.
import { quote, suggestChoice } from '../format.ts';
import { findPlaceholder } from '../placeholders.ts';
import type { Share } from '../share.ts';
import { parseYaml } from '../yaml/documents.ts';
import { type Fields, isMap } from '../yaml/fields.ts';

/** A value that its option cannot take. The caller adds the option's name. */
export class BadValue extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

export function rejectValue(value: string, wanted: string, fix: string): never {
  const placeholder = findPlaceholder(value);
  if (placeholder) throw new BadValue(`holds ${placeholder.name}`, placeholder.fix);
  throw new BadValue(`${quote(value)} is not ${wanted}`, fix);
}

export function text(value: string): string {
  return value;
}

/** `choices` are all the values that it takes, where those can be listed. */
export type Parser<T> = ((value: string) => T) & { readonly choices?: readonly string[] };

export function choice<const T extends string>(...choices: readonly T[]): Parser<T> {
  const parser = (value: string) =>
    choices.find((one) => one === value.toLowerCase()) ??
    rejectValue(value, `one of ${choices.join(', ')}`, suggestChoice(value, choices));
  return Object.assign(parser, { choices });
}

export function boolean(value: string): boolean {
  return choice('true', 'false')(value) === 'true';
}

/** Node's timers overflow at 24.8 days. */
const MAX_SECONDS = 14 * 24 * 3600;

export function seconds(value: string): number {
  const number = String.raw`(\d+(?:\.\d+)?)`;
  const found = new RegExp(`^(?:${number}h ?)?(?:${number}m ?)?(?:${number}s?)?$`, 'i').exec(value);
  const [hours = 0, minutes = 0, rest = 0] = found?.slice(1).map((part) => Number(part ?? 0)) ?? [];
  const total = hours * 3600 + minutes * 60 + rest;
  if (!found || !value || total > MAX_SECONDS) {
    rejectValue(value, 'a duration of at most 14 days', 'write it as 90s, 10m, 1h30m, or plain seconds');
  }
  return total;
}

export function positiveSeconds(value: string): number {
  return seconds(value) || rejectValue(value, 'above zero', 'give it some time, such as 30m');
}

export function secondsOrNever(value: string): number {
  return /^(?:never|-1)$/i.test(value) ? Number.POSITIVE_INFINITY : seconds(value);
}

export function secondsOrAuto(value: string): number | 'auto' {
  return value.toLowerCase() === 'auto' ? 'auto' : seconds(value);
}

export function positiveOrAuto(value: string): number | 'auto' {
  if (value.toLowerCase() === 'auto') return 'auto';
  return /^[1-9]\d{0,8}$/.test(value)
    ? Number(value)
    : rejectValue(value, 'a whole number above zero', 'write 1 or more, or auto');
}

export function shareOrNone(value: string): Share | undefined {
  return /^(?:none|0 ?%?)$/i.test(value) ? undefined : share(value);
}

export function share(value: string): Share {
  if (/^[1-9]\d{0,8}$/.test(value)) return { kind: 'count', amount: Number(value) };
  const amount = value.toLowerCase() === 'all' ? 100 : Number(/^(\d+(?:\.\d+)?) ?%$/.exec(value)?.[1]);
  if (!(amount > 0 && amount <= 100))
    rejectValue(value, 'a count or a share', 'write a count such as 5, or 1% to 100%');
  return { kind: 'percent', amount };
}

export function objectName(maxLength: number): (value: string) => string {
  return (value) =>
    value.length <= maxLength && value.split('.').every((part) => /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/.test(part))
      ? value
      : rejectValue(value, 'a Kubernetes name', `use at most ${maxLength} lower-case letters, digits and inner dashes`);
}

export function host(value: string): string {
  return /^(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d+)?$/i.test(value)
    ? value.toLowerCase()
    : rejectValue(value, 'a host', 'write it as in the image name, such as registry.internal:5000');
}

export function gitRef(value: string): string {
  return /^[^-][^\n]*$/.test(value)
    ? value
    : rejectValue(value, 'a Git ref', 'name a branch, tag or commit, such as origin/main');
}

function unquote(value: string): string {
  return /^(["'])(.*)\1$/s.exec(value)?.[2]?.trim() ?? value;
}

/** One item a line, without blank lines and comment lines. */
export function lines(value: string): string[] {
  return value
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

/** Makes `assignments` take the text as one. */
export function escapeLineBreaks(value: string): string {
  return value.trim().replace(/\r\n?|\n/g, '\\\n');
}

/**
 * One KEY=VALUE a line. A value goes on over lines that start no assignment, and past a line that ends in a backslash.
 * Blank lines and comment lines count only inside a value.
 */
export function assignments(value: string): string[] {
  const found: string[][] = [];
  let skipped: string[] = [];
  let isContinued = false;
  for (const written of value.split(/(?<=\n)/)) {
    const line = written.replace(/\\?\r?\n$/, '');
    const current = found.at(-1);
    if (!isContinued && /^\s*(?:#|$)/.test(line)) {
      skipped.push(line);
      continue;
    }
    // The `==` that ends a line of base64 assigns nothing.
    const startsAssignment = !isContinued && /^\s*[^\s=]+=(?!=$)/.test(line);
    if (current && !startsAssignment) current.push(...skipped, line);
    else found.push([line]);
    skipped = [];
    isContinued = /\\\r?\n$/.test(written);
  }
  return found.map((own) => own.join('\n').trim());
}

/** Lines as people paste them from YAML: with a leading dash, quotes or a trailing comment. */
export function items(value: string): string[] {
  return lines(value).map((line) => unquote(line.replace(/^- +| #.*$/g, '').trim()));
}

/** Also splits on commas and spaces, and takes a JSON array such as the `images` output. */
export function names(value: string): string[] {
  const bare = /^\[(?![0-9a-f:]+\][:/])(.*)\]$/is.exec(value.trim())?.[1] ?? value;
  return items(bare).flatMap((line) => line.match(/(?:\{\{.*?\}\}|[^\s,"'“”‘’])+/g) ?? []);
}

/** Splits into words as a shell would, and expands nothing. */
export function words(value: string): string[] {
  const input = value.replace(/\r\n/g, '\n');
  const token = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy;
  const found: string[] = [];
  let word: string | undefined;
  while (token.lastIndex < input.length) {
    if (word === undefined && input[token.lastIndex] === '#') {
      token.lastIndex = input.indexOf('\n', token.lastIndex) + 1 || input.length;
      continue;
    }
    const [matched, space, single, double, escaped, bare] = token.exec(input) ?? [];
    if (matched === undefined) throw new BadValue('has a quote that is not closed', 'close it, or escape it with \\');
    if (space === undefined) word = (word ?? '') + (single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? bare);
    else if (word !== undefined && space !== '\\\n') {
      found.push(word);
      word = undefined;
    }
  }
  return word === undefined ? found : [...found, word];
}

export function podOverrides(value: string): Fields {
  const overrides = parseYaml(value, 'pod-overrides');
  if (!isMap(overrides)) throw new BadValue('is not a YAML map', 'write keys such as metadata, spec and container');
  const { container = {}, metadata = {}, spec = {} } = overrides;
  if (!isMap(container) || !isMap(metadata) || !isMap(spec)) {
    throw new BadValue('has a metadata, spec or container that is no map', 'write each as a YAML map');
  }
  const stray = Object.keys(overrides).find((key) => !['metadata', 'spec', 'container'].includes(key));
  if (stray)
    rejectValue(stray, 'one of metadata, spec, container', `put it below one of them, as in spec: {${stray}: …}`);
  if ((container.imagePullPolicy ?? 'Always') !== 'Always') {
    throw new BadValue(
      'sets an imagePullPolicy under which a node might not pull',
      'set it to Always, or leave it out',
    );
  }
  const reserved = [
    ...['name', 'image', 'command', 'args', 'lifecycle', 'volumeMounts'].filter((key) => key in container),
    ...['containers', 'initContainers', 'volumes', 'nodeName', 'schedulingGates'].filter((key) => key in spec),
  ];
  if (reserved.length > 0) {
    throw new BadValue(
      `sets ${reserved[0]}, which the puller needs for itself`,
      'to change each container, use the container key',
    );
  }
  return overrides;
}
