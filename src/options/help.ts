// Builds the texts of --help and MODE --help from the table of options.

import { MODES, type Mode, type Option, SECTIONS, type Settings } from './table.ts';

const WIDTH = 100;
const COLUMN = 34;

function row(left: string, text: string): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - COLUMN - 1}}(?= |$)`, 'g')) ?? [];
  return `  ${left}`.padEnd(COLUMN) + lines.join(`\n${' '.repeat(COLUMN)}`);
}

function optionRow([name, { kind, value, fallback, help }]: [string, Option]): string {
  const short = name === 'namespace' ? '-n, ' : '';
  const negation = fallback === 'false' ? '' : '[no-]';
  const flag = kind === 'flag' ? `--${negation}${name}` : `${short}--${name} ${value}`;
  const suffix = fallback && fallback !== 'false' ? ` Default: ${fallback}.` : '';
  return row(kind === 'list' ? `${flag} …` : flag, help + suffix);
}

const EXAMPLES: Readonly<Record<Mode, readonly string[]>> = {
  pull: [
    'kube-prepull --manifests deploy/ -n shop',
    'kube-prepull --chart ./jupyterhub --release jhub -n jhub -f config.yaml',
    'kube-prepull --images redis:7 --node-selector pool=cache',
    'kube-prepull --from-plan plan.json -n shop',
  ],
  plan: [
    'kustomize build overlays/prod | kube-prepull plan --offline --manifests -',
    'kube-prepull plan --manifests clusters/prod --base origin/main --report plan.json',
  ],
  status: ['kube-prepull status --manifests deploy/ -n shop', 'kube-prepull status --images redis:7 --report -'],
  continuous: ['kube-prepull continuous --manifests deploy/ -n shop --id shop'],
  remove: ['kube-prepull remove -n shop --id shop'],
  rbac: [
    'kube-prepull rbac --manifests deploy/ -n shop | kubectl apply -f -',
    'kube-prepull rbac --rbac-for status --service-account viewer --manifests deploy/ -n shop',
  ],
};

type Name = keyof Settings;

const PULLING: readonly Mode[] = ['pull', 'continuous'];
const PLANNING: readonly Mode[] = [...PULLING, 'plan', 'status', 'rbac'];
const CONNECTING: readonly Mode[] = [...PULLING, 'plan', 'status', 'remove'];
const EVERY_MODE: readonly Mode[] = [...PLANNING, 'remove'];

const SECTION_MODES: Readonly<Record<keyof typeof SECTIONS, readonly Mode[]>> = {
  Mode: [],
  'What to pull': PLANNING,
  'Where to pull it': PLANNING,
  Cluster: EVERY_MODE,
  Gate: PLANNING,
  Waiting: PULLING,
  Output: EVERY_MODE,
};

/** The options that bear on other modes than their section does. */
const OPTION_MODES: Readonly<Partial<Record<Name, readonly Mode[]>>> = {
  release: EVERY_MODE,
  'helper-image': PULLING,
  'create-namespace': [...PULLING, 'rbac'],
  'api-wait': CONNECTING,
  'wait-for-jobs': [...PULLING, 'rbac'],
  gate: ['pull', 'plan'],
  id: EVERY_MODE,
  configmap: ['pull', 'plan', 'status', 'remove', 'rbac'],
  'insecure-registries': [...PULLING, 'plan', 'status'],
  offline: ['plan', 'rbac'],
  timeout: EVERY_MODE,
  hold: ['pull'],
  'seed-nodes': ['pull'],
  'max-parallel-nodes': ['pull'],
  'on-no-nodes': [...PULLING, 'plan'],
  'fail-on-error': CONNECTING,
  base: ['pull', 'plan'],
  'service-account': ['rbac'],
  'rbac-for': ['rbac'],
};

function optionSections(modes: readonly Mode[]): string[] {
  return Object.entries(SECTIONS).flatMap(([title, options]) => {
    const modesOf = (name: string) => OPTION_MODES[name as Name] ?? SECTION_MODES[title as keyof typeof SECTIONS];
    const shown = Object.entries<Option>(options).filter(([name]) => modesOf(name).some((one) => modes.includes(one)));
    return shown.length > 0 ? ['', `${title}:`, ...shown.map(optionRow)] : [];
  });
}

function examples(lines: readonly string[]): string[] {
  return ['', 'Examples:', ...lines.map((line) => `  ${line}`)];
}

function introduction(): string[] {
  return [
    "Pulls a deploy's images onto the nodes that will run them, unless they have not changed.",
    '',
    'Usage: kube-prepull [MODE] [OPTIONS]',
    ...examples([...EXAMPLES.pull, ...EXAMPLES.plan.slice(0, 1)]),
    '',
    'Modes (pull is the default):',
    ...Object.entries(MODES).map(([mode, text]) => row(mode, text)),
    '',
    'Commands:',
    row('MODE --help', "print that mode's options, and examples"),
    row(
      'completion bash|zsh|fish',
      "print that shell's completion script; load it with source <(kube-prepull completion bash), or in fish with | source",
    ),
    row('--version', 'print the version'),
  ];
}

const SOURCES_FOR_REMOVE = [
  "If the account may not list DaemonSets in the whole cluster, give the deploy's sources too, such as",
  '--manifests. They tell which other namespaces have pullers.',
];

/** The help of one mode, or of the whole command if the word is not a mode. */
export function helpText(word?: string): string {
  const mode = EVERY_MODE.find((one) => one === word?.toLowerCase());
  const short = row(
    '-f FILE …',
    'With --chart it is --values, as in Helm. Otherwise it is --manifests, as in kubectl.',
  );
  return [
    ...(mode
      ? [`Mode ${mode}: ${MODES[mode]}.`, '', `Usage: kube-prepull ${mode} [OPTIONS]`, ...examples(EXAMPLES[mode])]
      : introduction()),
    ...optionSections(mode ? [mode] : EVERY_MODE),
    '',
    ...(mode === 'remove' ? SOURCES_FOR_REMOVE : ['Command line only:', short]),
    '',
    'An option marked … may be repeated. Durations are 90s, 10m, 1h30m, or plain seconds.',
    'Exit codes: 0 done, 1 the pull or the cluster failed, 2 bad input, 128+signal interrupted.',
    '',
  ].join('\n');
}
