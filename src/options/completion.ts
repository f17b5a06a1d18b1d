// Builds the completion scripts for bash, zsh and fish from the table of options.
import { MODES, OPTIONS, type Option } from './table.ts';

interface Flag {
  readonly name: string;
  readonly summary: string;
  readonly isRepeatable: boolean;
  /** What follows the flag: nothing, any text, a path, or one of some words. */
  readonly takes: 'nothing' | 'text' | 'path' | readonly string[];
}

const PATH_VALUES = ['FILE', 'PATH', 'CHART', 'CONFIG', 'PROGRAM'];

function flagsOf([name, { kind, value, fallback, help, choices }]: [string, Option]): Flag[] {
  const flag = { name, summary: help.replace(/\.(?: [A-Z].*| \w+: .*)?$/, ''), isRepeatable: kind === 'list' };
  if (kind !== 'flag') return [{ ...flag, takes: choices ?? (PATH_VALUES.includes(value) ? 'path' : 'text') }];
  const negated = { ...flag, name: `no-${name}`, summary: `Turn ${name} off` };
  return (fallback === 'false' ? [flag] : [flag, negated]).map((one) => ({ ...one, takes: 'nothing' }));
}

const FLAGS: readonly Flag[] = [
  ...[...OPTIONS].flatMap(flagsOf),
  { name: 'help', summary: "Print a mode's options, and examples", isRepeatable: false, takes: 'nothing' },
  { name: 'version', summary: 'Print the version', isRepeatable: false, takes: 'nothing' },
];
const COMMANDS = { ...MODES, completion: "print a shell's completion script" };
const SHELLS = 'bash zsh fish';

/** The three shells all read this form. */
function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function bash(): string[] {
  const spelled = (flags: readonly Flag[]) => flags.map(({ name }) => `--${name}`);
  const taking = (what: Flag['takes']) => spelled(FLAGS.filter(({ takes }) => takes === what)).join('|');
  const choices = FLAGS.flatMap(({ name, takes }) =>
    typeof takes === 'string' ? [] : [`    --${name}) words='${takes.join(' ')}' ;;`],
  );
  return [
    '_kube_prepull() {',
    '  local word=$2 previous=$3 words',
    '  # bash splits --flag=value into three words.',
    '  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}',
    '  COMPREPLY=()',
    '  case $previous in',
    ...choices,
    `    -f|${taking('path')}) compopt -o default 2>/dev/null; return 0 ;;`,
    `    -n|${taking('text')}) return 0 ;;`,
    `    completion) words='${SHELLS}' ;;`,
    '    *)',
    `      words='${spelled(FLAGS).join(' ')}'`,
    `      [[ $COMP_CWORD == 1 && $word != -* ]] && words='${Object.keys(COMMANDS).join(' ')}' ;;`,
    '  esac',
    '  COMPREPLY=($(compgen -W "$words" -- "$word"))',
    '}',
    'complete -F _kube_prepull kube-prepull',
  ];
}

function zsh(): string[] {
  const escaped = (text: string) => text.replace(/[[\]:"]/g, '\\$&');
  const specOf = ({ name, summary, isRepeatable, takes }: Flag) => {
    const head = `${isRepeatable ? '*' : ''}--${name}`;
    if (takes === 'nothing') return `${head}[${escaped(summary)}]`;
    const action = typeof takes === 'string' ? { path: '_files', text: ' ' }[takes] : `(${takes.join(' ')})`;
    return `${head}=[${escaped(summary)}]:${name}:${action}`;
  };
  const commands = Object.entries(COMMANDS).map(([name, summary]) => `${name}\\:"${escaped(summary)}"`);
  const specs = [`1:mode:((${commands.join(' ')}))`, '*-f:file:_files', '-n:namespace: ', ...FLAGS.map(specOf)];
  return [
    '#compdef kube-prepull',
    '_kube-prepull() {',
    `  if [[ $words[2] == completion ]]; then compadd ${SHELLS}; return; fi`,
    `  _arguments ${specs.map(shellQuote).join(' \\\n    ')}`,
    '}',
    '# As a file on $fpath this is run to complete. Sourced, it registers the function.',
    'if [[ $funcstack[1] == _kube-prepull ]]; then _kube-prepull "$@"; else compdef _kube-prepull kube-prepull; fi',
  ];
}

function fish(): string[] {
  const argumentOf = ({ takes }: Flag) =>
    typeof takes === 'string' ? { nothing: '', text: ' -x', path: ' -r -F' }[takes] : ` -x -a '${takes.join(' ')}'`;
  return [
    '-f',
    ...Object.entries(COMMANDS).map(
      ([name, summary]) => `-n __fish_use_subcommand -a ${name} -d ${shellQuote(summary)}`,
    ),
    `-n '__fish_seen_subcommand_from completion' -a '${SHELLS}'`,
    '-s f -r -F',
    '-s n -x',
    ...FLAGS.map((flag) => `-l ${flag.name}${argumentOf(flag)} -d ${shellQuote(flag.summary)}`),
  ].map((line) => `complete -c kube-prepull ${line}`);
}

/** Undefined for a shell that is not served. */
export function completionScript(shell: string): string | undefined {
  const lines = new Map(Object.entries({ bash, zsh, fish })).get(shell)?.();
  return lines && `${lines.join('\n')}\n`;
}
