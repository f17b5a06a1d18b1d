// Reads options from the command line.
import { badInput, type Failure } from '../errors.ts';
import { quote } from '../format.ts';
import { adviceForBareWord, FLAG_HABITS } from './habits.ts';
import { type GivenOptions, unknownOption } from './settings.ts';
import { OPTIONS } from './table.ts';
import { escapeLineBreaks } from './values.ts';

interface Flag {
  readonly name: string;
  readonly value: string | undefined;
}

/** Stands for values or manifests, until it is known whether there is a chart. */
const FILE_FLAG = 'f';

/** Reads `--name`, `--name=value` and `--no-name`, with one dash or two; and `-n`, `-n=value` and `-nvalue`. */
function parseFlag(word: string): Flag | undefined {
  const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
  if (name === undefined) return undefined;
  if (OPTIONS.has(name)) return { name, value };
  if (value === undefined && name.startsWith('no-') && OPTIONS.get(name.slice(3))?.kind === 'flag') {
    return { name: name.slice(3), value: 'false' };
  }
  const [, letter, attached] = /^-([nf])(.*)$/s.exec(word) ?? [];
  if (!letter) return { name, value };
  return { name: letter === 'n' ? 'namespace' : FILE_FLAG, value: attached ? attached.replace(/^=/, '') : undefined };
}

/** Takes the flag's value from the words that follow it, if it is there. */
function takeValue(name: string, rest: string[]): string | undefined {
  const next = rest[0] ?? '';
  if (OPTIONS.get(name)?.kind === 'flag') return /^(?:true|false)$/i.test(next) ? rest.shift() : 'true';
  const isFlag = /^--[a-z]|^-[nf]$/.test(next);
  return isFlag && name !== 'helm-args' ? undefined : rest.shift();
}

function groupByOption(flags: readonly { name: string; value: string }[]): Map<string, string[]> {
  const given = new Map<string, string[]>();
  const add = (name: string, ...values: string[]) => given.set(name, [...(given.get(name) ?? []), ...values]);
  const hasChart = flags.some(({ name, value }) => name === 'chart' && value.trim() !== '');
  for (const { name, value } of flags) {
    // Helm and kubectl both split -f at commas. Those in braces belong to a glob.
    if (name === FILE_FLAG) add(hasChart ? 'values' : 'manifests', ...value.split(/,(?![^{]*\})/));
    // A flag can be repeated, so as in Helm a line break is part of the value.
    else if (name === 'set-string') add(name, escapeLineBreaks(value));
    else add(name, value);
  }
  return given;
}

/** Reads on past a mistake, so that `--report` is known even then. */
export function readArguments(argv: readonly string[]): GivenOptions {
  const flags: { name: string; value: string }[] = [];
  const rest = [...argv];
  let mistake: Failure | undefined;
  let previous = 'mode';
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const flag = parseFlag(word);
    if (!flag) {
      const followsList = previous === FILE_FLAG || OPTIONS.get(previous)?.kind === 'list';
      const hasMode = flags.some(({ name }) => name === 'mode');
      const advice = previous === 'mode' ? adviceForBareWord(word) : undefined;
      if (advice) {
        mistake ??= badInput(`${quote(word)} ${hasMode ? 'has no flag before it' : 'is not a mode'}`, advice);
      } else if (previous === 'mode' && hasMode) {
        const fix = 'put --manifests before a file or folder, and --images before an image';
        mistake ??= badInput(`${quote(word)} has no flag before it`, fix);
      } else if (followsList || hasMode) {
        // The word is not shown: after --set it may be half of a secret.
        const fix = 'put the mode first, and repeat a flag for each value';
        mistake ??= badInput(`there is a stray word after ${previous === FILE_FLAG ? '-f' : previous}`, fix);
      } else flags.push({ name: 'mode', value: word });
      continue;
    }
    const { name } = flag;
    previous = name;
    if (name !== FILE_FLAG && !OPTIONS.has(name)) {
      mistake ??= unknownOption(name, (one) => (one.length > 1 ? `--${one}` : `-${one}`), FLAG_HABITS.get(name));
      continue;
    }
    const value = flag.value ?? takeValue(name, rest);
    if (value !== undefined) flags.push({ name, value });
    else mistake ??= badInput(`${word} has no value`, `write ${word} ${OPTIONS.get(name)?.value ?? 'FILE'}`);
  }
  return { given: groupByOption(flags), mistake };
}
