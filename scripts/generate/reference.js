import { NOTICE } from './action.js';
import { WORKFLOW_INPUTS, WORKFLOW_SECRETS } from './workflow.js';

const REPORT_FIELDS = {
  format: '`1`. Fields may be added, but none is removed or changes its meaning.',
  result: '`pulled`, `skipped`, `planned`, `installed`, `removed` or `failed`; in mode `status`, `warm` or `cold`.',
  changed: 'Whether a checksum differed from the record; null where no record was read.',
  reason: 'Why, in words: `1 image is new`.',
  checksum: "The plan's checksum, or null.",
  previousChecksum: 'The checksum in the record before this run, or null.',
  chartChecksum: "The JupyterHub chart's checksum of its hook puller, or null.",
  namespaces: "The namespaces of the sources' pods.",
  groups:
    'Each has `images` (`ref`, `from`, `digest`, `new`, `bytes`, and `seconds` on the slowest node), a `placement` (`nodeSelector`, `nodeSelectorTerms`, `tolerations`, `resources`) and the names of its `nodes`. What was not looked up is null.',
  leftOut: 'Images that were found and not planned: `image`, `from`, `reason`.',
  admission:
    "What the dry run of the workloads' pods showed. Each of `changes` has `from`, the images `added`, those `rewritten` (`image`, `to`), a new `placement`, more `pullSecrets` and a new `runtimeClass`. `unasked` (`from`, `reason`) are taken as written. Null where nothing was asked, as in a skip.",
  nodes:
    '`name`, `state` (`ready`, `excused`, `failed` or `pending`), `reason`, `seconds`, and the references that it has not shown: `missing` if it lacks them, `unknown` if it may hold them. An excused node that does not count has `exempt`: `gone` or `virtual`. Mode `status` adds `pool`, and `whyUnknown` where something is.',
  record:
    'In mode `status`, the `checksum` of the record and whether it is `complete`. Otherwise, or if there is none, null.',
  pullers:
    'In mode `status`, each puller in the namespace: `name`, `id`, `kind` (`pull` or `continuous`), and how many `nodes` it is for and is `ready` on. Otherwise null.',
  diff: 'With `base`, the references that are `added`, `removed` or `moved` to other nodes. Otherwise null.',
  saved:
    "In mode `plan`, what `from-plan` reads: each image with its placement, pull secrets' names and pod template, and the hubs' keys. It has no Secret's data, environment or command. Otherwise null.",
  downloads:
    "In mode `status`, each image that a pod other than ours had to download in `namespaces`, as far as the kubelets' events go back: `namespace`, `pod`, `node`, `image`, `seconds` (null while it goes on) and `planned`. Otherwise, or if events may not be listed, null.",
  problems: '`cause`, `image`, `from`, `nodes`, `message`, `fix`.',
  warnings: 'The warnings, as texts.',
  truncated:
    "Whether lists were cut: past 50,000 names in all the nodes' `missing` and `unknown`, or in all the groups' `nodes`, the longest are shortened. Such an entry has `omitted`, with the number left off each list. Outputs and the summary count everything.",
  seconds: 'How long the run took.',
  phases: 'The `name` and `seconds` of each phase of the run, in order.',
  slowness:
    "Why the pull was slow, where the kubelets measured a reason that the cluster's owner can change. Otherwise null.",
};

const VERDICTS = {
  ready: 'ready',
  pending: 'pending',
  excused: 'excused',
  refused: 'excused, and fails the run unless `min-ready` is given and met',
  failed: 'failed',
  gone: 'excused, and does not count',
  virtual: 'excused, and does not count',
};

const LIMIT_NAMES = {
  inputBytes: "One input file, all manifests together, or Helm's output",
  documentBytes: 'One YAML document',
  depth: 'Levels of nesting in YAML',
  aliasValues: 'Values that YAML aliases expand to',
  images: 'Images in a plan',
  imagesRead: 'Images in the manifests or in one rendering, before include and exclude',
  placements: 'Placements in a plan',
  profileCombinations: 'Combinations of images and nodes in the profiles of one JupyterHub',
  renderDepth: 'Objects rendered one from another, as when a chart installs a k3s HelmChart',
  renderings: 'Objects to render in one run',
  substitutedBytes: 'Text that the variables of one Flux Kustomization read and make',
  variableDepth: 'Levels of nesting in a Flux variable',
};

const code = (text) => `\`${text}\``;
const prose = (text) => text.replace(/[*|<]/g, '\\$&');

function table(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function meanings(what, texts) {
  return table(
    [what, 'Meaning'],
    Object.entries(texts).map(([name, text]) => [code(name), prose(text.help ?? text)]),
  );
}

function wordsFor(name, words) {
  if (!words[name]) throw new Error(`scripts/generate/reference.js has no words for "${name}"`);
  return words[name];
}

function optionTable([title, options]) {
  const rows = Object.entries(options).map(([name, { kind, value, fallback = '', help }]) => [
    code(name),
    kind === 'flag' ? 'boolean' : `${value}${kind === 'list' ? ' …' : ''}`,
    fallback,
    prose(help),
  ]);
  return `### ${title}\n\n${table(['Option', 'Value', 'Default', 'Meaning'], rows)}`;
}

export function referenceFile({ SECTIONS, MODES, OUTPUTS, EMPTY_REPORT, CAUSES, RULES, LIMITS, variableFor }) {
  const { Mode: _, ...sections } = SECTIONS;
  const fields = Object.keys(EMPTY_REPORT).map((name) => [code(name), wordsFor(name, REPORT_FIELDS)]);
  const rules = Object.entries(RULES).map(([reason, { when, verdict, grace }]) => [
    code(reason),
    when,
    wordsFor(verdict, VERDICTS),
    grace?.text ?? '',
  ]);
  const limits = Object.entries(LIMITS).map(([name, amount]) => [
    wordsFor(name, LIMIT_NAMES),
    name.endsWith('Bytes') ? `${amount / 2 ** 20} MiB` : amount.toLocaleString('en-US'),
  ]);
  return `<!-- ${NOTICE} -->

# Reference

## Modes

The option \`mode\` is the command's first word. The default is \`${SECTIONS.Mode.mode.fallback}\`.

${meanings('Mode', MODES)}

\`kube-prepull MODE --help\` shows one mode's options. \`kube-prepull completion bash\` prints a completion script, as do \`zsh\` and \`fish\`.

## Options

Each option has one name, written in three ways:

| In | One value | List (marked …) | Boolean |
| --- | --- | --- | --- |
| Action and reusable workflow | \`chart-version: 4.4.0\` | one item a line | \`'true'\` or \`'false'\` |
| \`kube-prepull\` | \`--chart-version 4.4.0\` | repeat the flag | \`--create-namespace\`, \`--no-fail-on-error\` |
| [\`kube-prepull-helm\`](workflow.md#the-helm-stand-in) | \`${variableFor('min-ready')}=70%\` | one item a line | \`true\` or \`false\` |

- An empty value is unset, except for the action's \`kubeconfig\`. A bad value or misspelt name is refused, with the nearest valid one.
  The action leaves a name that could be another action's, such as \`image\`, to the runner's warning.
- Lists ignore blank lines and lines that start with \`#\`. \`images\`, \`replace-images\`, \`destination\`, \`ignore-kinds\`, \`tolerations\`,
  \`image-pull-secrets\` and \`insecure-registries\` also split on commas and spaces, and take a JSON array.
- A DURATION is \`90s\`, \`10m\`, \`1h30m\` or plain seconds. A SHARE is a count, a percentage or \`all\`.

${Object.entries(sections).map(optionTable).join('\n\n')}

### Only in the reusable workflow

${meanings('Input', WORKFLOW_INPUTS)}

${meanings('Secret', WORKFLOW_SECRETS)}

## Outputs

${meanings('Output', OUTPUTS)}

## Variables

| Variable | Effect |
| --- | --- |
| \`KUBECONFIG\` | Kubeconfig files, merged as kubectl does. Without it, \`~/.kube/config\`; in a pod, its ServiceAccount. |
| \`HTTPS_PROXY\`, \`HTTP_PROXY\`, \`NO_PROXY\` | The proxy for the API server and registries. A kubeconfig's \`proxy-url\` comes first. |
| \`DOCKER_CONFIG\` | The folder with the registry logins, for digests and sizes. Default: \`~/.docker\`. |
| \`SSL_CERT_FILE\`, \`SSL_CERT_DIR\`, \`NODE_EXTRA_CA_CERTS\` | Authorities to trust for registries, and for an API server whose kubeconfig names none. |
| \`RUNNER_TEMP\`, else \`TMPDIR\` | Where temporary files go. |
| \`NO_COLOR\` | No colour in a terminal. |
| \`KUBE_PREPULL_*\` | Options, for \`kube-prepull-helm\` only: the name in capitals, with \`_\` for \`-\`. |

## Exit codes

| Code | Meaning |
| --- | --- |
| 0 | Done, or failed with \`fail-on-error\` false |
| 1 | The pull or the cluster failed |
| 2 | Bad input |
| 128 + signal | Interrupted |

## Report

The JSON report is written on failure too. The action always writes one; the command does with \`--report\`. Progress
goes to standard error.

${table(['Field', 'Meaning'], fields)}

## Waiting rules

A run ends when no node is pending. For each node and puller, the first rule that holds decides.

${table(['Reason', 'A node that', 'Is', 'After'], rules)}

## Causes

${CAUSES.map(code).join(', ')}. The list may grow. [Troubleshooting](troubleshooting.md) has an entry for each.

## Limits

Input past a limit is refused as \`bad-input\`.

${table(['What', 'At most'], limits)}
`;
}
