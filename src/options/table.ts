// The table of modes and options. To add an option, add a row.
import { imagePath } from './image-path.ts';
import { imageReplacement, sourceFolder } from './pairs.ts';
import { labelSelector, toleration } from './selectors.ts';
import type { Parser } from './values.ts';
import * as parse from './values.ts';

export const MODES = {
  pull: 'plan, gate, pull, wait, record, clean up',
  plan: 'show what pull would do and why; write nothing',
  status: 'show the record, the pullers and the images that each node lacks; write nothing',
  continuous: 'install or update continuous pullers, which warm nodes that join later',
  remove: "delete this id's pullers and its record",
  rbac: 'print the least Role and bindings that the given options need',
} as const;

export type Mode = keyof typeof MODES;

export interface Option<T = unknown> {
  readonly kind: 'one' | 'list' | 'flag';
  /** What `--help` calls the value. */
  readonly value: string;
  /** The default, as the manual words it. */
  readonly fallback: string | undefined;
  readonly help: string;
  readonly choices?: readonly string[] | undefined;
  /** Takes each occurrence as it was given; none if the option is unset. */
  readonly read: (given: readonly string[]) => T;
}

/** One value, with no default or one that is worked out later. */
function optional<T>(value: string, parser: Parser<T>, help: string, fallback?: string): Option<T | undefined> {
  const read = (given: readonly string[]) => given.slice(-1).map((last) => parser(last.trim()))[0];
  return { kind: 'one', value, fallback, help, choices: parser.choices, read };
}

function one<T>(value: string, parser: Parser<T>, fallback: string, help: string): Option<T> {
  return { ...optional(value, parser, help, fallback), read: (given) => parser(given.at(-1)?.trim() ?? fallback) };
}

function flag(fallback: boolean, help: string): Option<boolean> {
  return { ...one('', parse.boolean, String(fallback), help), kind: 'flag' };
}

function list<T>(value: string, parser: Parser<T>, help: string, split = parse.items): Option<readonly T[]> {
  return { kind: 'list', value, fallback: undefined, help, read: (given) => given.flatMap(split).map(parser) };
}

const HELPER =
  'docker.io/library/busybox:1.37.0-musl@sha256:5cec3fc171c87218698e85a52af7087de727372aae264a787b8112901a5b0092';
const name = parse.objectName(253);

/** The one table behind the action's inputs, the flags, the variables, the reusable workflow and the manual. */
// biome-ignore format: one option a line
export const SECTIONS = {
  'Mode': {
    'mode': one('MODE', parse.choice(...(Object.keys(MODES) as Mode[])), 'pull', 'What to do: pull, plan, status, continuous, remove or rbac.'),
  },
  'What to pull': {
    'images': list('REF', parse.text, 'Image references, for every Linux node that node-selector and tolerations allow.', parse.names),
    'replace-images': list('[NAME=]REF', imageReplacement, 'Images to pull in place of those of the same name in the sources, whatever tag they have there, as azure/k8s-deploy and kustomize edit set image will replace them.', parse.names),
    'chart': optional('CHART', parse.text, 'A Helm chart: a directory, archive, repository chart or oci:// address. Needs release.'),
    'release': optional('NAME', parse.objectName(53), 'The Helm release name.'),
    'chart-repo': optional('URL', parse.text, "The chart's repository."),
    'chart-version': optional('VERSION', parse.text, "The chart's version."),
    'values': list('FILE', parse.text, 'Helm values files, in order; - is standard input.'),
    'set': list('KEY=VALUE', parse.text, "Values, as for Helm's --set.", parse.lines),
    'set-string': list('KEY=VALUE', parse.text, "Values, as for Helm's --set-string. In an input, a value goes on over lines that are not KEY=VALUE, and past a line that ends in a backslash.", parse.assignments),
    'helm-args': list('WORDS', parse.text, 'More arguments for helm template, split into words as a shell would. They apply to chart and to every chart in manifests.', parse.words),
    'helm-path': one('PROGRAM', parse.text, 'helm', 'The Helm program to run.'),
    'manifests': list('PATH', parse.text, 'YAML or JSON files, directories or globs; - is standard input. Kustomizations are built, and Flux and Argo CD objects followed.'),
    'source': list('NAME_OR_URL=DIR', sourceFolder, "Where a Flux or Argo CD source is checked out, by namespace/name or URL. This checkout's remotes and flux-system mean this checkout."),
    'destination': { ...list('NAME_OR_URL', parse.text, "Which of Argo CD's clusters this is. Give both its name and its server URL if Applications use both.", parse.names), fallback: 'in-cluster' },
    'helmfile': optional('FILE', parse.text, 'A helmfile, or a folder of them. The helmfile program renders it, and runs its hooks.'),
    'helmfile-args': list('WORDS', parse.text, 'More arguments for helmfile template, such as --environment, split into words as a shell would.', parse.words),
    'from-plan': optional('FILE', parse.text, 'The JSON report of mode plan, in place of the sources that it was made from; - is standard input. Of a plan made with base, mode pull takes only what is added or moved.'),
    'include': list('GLOB', parse.text, 'Pull only images that match one of these; * crosses /.'),
    'exclude': list('GLOB', parse.text, 'Leave out images that match one of these.'),
    'ignore-kinds': list('KIND', parse.text, 'Objects not to read, as Kind or Kind/name, with globs.', parse.names),
    'image-path': list('KIND:JSONPATH', imagePath, "Where a kind keeps images that are not found otherwise, in kubectl's syntax: Widget:.spec.parts[*].ref."),
    'on-unread': one('WHAT', parse.choice('auto', 'warn', 'fail'), 'auto', 'auto: warn of images that are probable or cannot be known, and refuse objects that cannot be rendered. warn: warn of both. fail: refuse both.'),
    'workloads': one('WHICH', parse.choice('auto', 'all'), 'auto', "auto: of a rendering with a JupyterHub, only what users' pods need. all: every workload."),
  },
  'Where to pull it': {
    'placement': one('HOW', parse.choice('workload', 'hook'), 'workload', "workload: each image goes where its pods can land. hook: all of a hub's go where the chart's own puller would."),
    'node-selector': list('SELECTOR', labelSelector, 'Narrows every group, in the syntax of kubectl -l.'),
    'tolerations': list('TAINT', toleration, 'Added to every group: key[=value][:Effect], or * for every taint.', parse.names),
    'image-pull-secrets': list('NAME', name, 'Pull secrets in the namespace, added to those that the sources give.', parse.names),
    'pod-overrides': optional('YAML', parse.podOverrides, "Merged into the puller's pod template; its container key applies to each container."),
    'helper-image': { ...one('REF', parse.text, HELPER, 'A static busybox that supplies the sleeper. Set it to use a mirror.'), fallback: 'docker.io/library/busybox:1.37.0-musl, by digest' },
  },
  'Cluster': {
    'kubeconfig': optional('CONFIG', parse.text, "A kubeconfig's path, or its content, plain or base64.", 'as kubectl'),
    'context': optional('NAME', parse.text, 'The kubeconfig context.', 'as kubectl'),
    'namespace': optional('NAME', parse.objectName(63), 'Where the puller runs and the record is kept.', 'as kubectl'),
    'workload-namespaces': { ...optional('', parse.boolean, "Whether an image is pulled from its pods' own namespace when their credentials are there. true also gives each hub its chart's key and its own puller settings.", 'wherever the account may'), kind: 'flag' },
    'create-namespace': flag(false, 'Create the namespace if it is missing.'),
    'api-wait': one('DURATION', parse.seconds, '30s', 'How long an unreachable API server is retried.'),
    'wait-for-jobs': list('SELECTOR', labelSelector, 'Label selectors of Jobs that must complete first. A failed Job, or no match, fails the run.'),
  },
  'Gate': {
    'gate': optional('GATE', parse.choice('checksum', 'chart', 'nodes', 'off'), "checksum: skip what is recorded. chart: go by the JupyterHub chart's key alone. nodes: pull what each node lacks. off: always pull.", 'checksum, or off if the chart sets pullOnlyOnChanges to false'),
    'id': optional('NAME', parse.objectName(63), 'Tells apart several uses in one namespace.', 'the release, else default'),
    'configmap': optional('NAME', name, 'The ConfigMap that holds the record.', "the hub's, else kube-prepull"),
    'resolve-digests': one('WHEN', parse.choice('auto', 'true', 'false'), 'auto', 'Ask the registry what a tag is now, so that a moved tag is a change: true, false, or auto for latest and Always images.'),
    'insecure-registries': list('HOST', parse.host, 'Registries to ask over plain HTTP.', parse.names),
    'offline': flag(false, 'For plan and rbac: ask no cluster or registry.'),
  },
  'Waiting': {
    'timeout': one('DURATION', parse.positiveSeconds, '30m', 'For the whole run.'),
    'pod-scheduling-wait': optional('DURATION', parse.secondsOrNever, 'After it, a node that cannot take the pod is excused; or never.', "the chart's value, else 10s"),
    'min-ready': optional('SHARE', parse.share, 'The share or count of nodes that must get all of their images, or the run fails. Once it is met, in the run and in a group, the rest get straggler-wait.', 'every node that is not excused'),
    'straggler-wait': one('DURATION', parse.seconds, '5m', 'How long the rest get after min-ready, and how long a node whose pulls keep failing holds up a wave.'),
    'pods-per-node': one('COUNT', parse.positiveOrAuto, 'auto', "How many pods share a group's images on each node. auto: up to 4 for the images that are new, and 1 under a quota or where more could preempt."),
    'seed-nodes': optional('SHARE', parse.shareOrNone, 'For pull: the count or share of the nodes of each architecture that pull an image before the rest, to fill a cache or mirror.', 'none'),
    'max-parallel-nodes': one('SHARE', parse.share, 'all', 'For pull: the count or share of nodes that pull at once.'),
    'on-no-nodes': one('WHAT', parse.choice('warn', 'fail'), 'warn', 'When a group matches no node: warn or fail.'),
    'disk-check': flag(true, "Have each node measure the room on its disk first, and download nothing there if the images will not fit."),
    'hold': one('DURATION', parse.secondsOrAuto, 'auto', "For pull: how long finished pods keep the new images from the kubelets' garbage collection; 0 for not at all. auto: 6m on nodes whose disk is over 80% full, or that are seen to have imageMaximumGCAge."),
    'fail-on-error': flag(true, 'If false, a failed pull is a warning. Bad input still fails.'),
  },
  'Output': {
    'report': optional('FILE', parse.text, 'Where to write the JSON report; - is standard output.'),
    'base': optional('REF', parse.gitRef, 'A Git ref at which the same inputs are planned too. Mode plan shows which images are added, removed or moved. Mode pull takes only those added or moved, and keeps no record.'),
    'service-account': one('NAME', name, 'kube-prepull', 'For rbac: the ServiceAccount to create and bind.'),
    'rbac-for': one('MODE', parse.choice('pull', 'plan', 'status', 'continuous', 'remove'), 'pull', 'For rbac: the mode to grant.'),
  },
} as const;

type Sections = typeof SECTIONS;
type Table = Sections['Mode'] &
  Sections['What to pull'] &
  Sections['Where to pull it'] &
  Sections['Cluster'] &
  Sections['Gate'] &
  Sections['Waiting'] &
  Sections['Output'];

export const OPTIONS: ReadonlyMap<string, Option> = new Map(
  Object.values(SECTIONS).flatMap((section) => Object.entries<Option>(section)),
);

export type Settings = { readonly [Name in keyof Table]: ReturnType<Table[Name]['read']> };
