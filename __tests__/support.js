// What tests without a cluster share.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { isInstalled } from '../scripts/lib/commands.js';
import { MODE_TABLE } from '../src/modes/index.ts';
import { readSettings } from '../src/options/settings.ts';
import { terminalReporter } from '../src/report/terminal.ts';
import { execute } from '../src/run/execute.ts';

export const HUB_CHART = fileURLToPath(new URL('fixtures/hub-chart', import.meta.url));

/** Without any Helm, tests that run it are skipped. `npm test` says what is missing, and CI then fails. */
export const helmTest = test.skipIf(!isInstalled('helm'));

/** The Helm on the PATH, which is version 4 in the lab, and the lab's Helm 3 if it is installed. */
export const HELMS = [['on the PATH', 'helm'], ...(process.env.LAB_HELM3 ? [['3', process.env.LAB_HELM3]] : [])];

const SEED = 20261225;

/** Checks a property on the same inputs every time. */
export function forAll(arbitraries, check, numRuns = 300) {
  return fc.assert(fc.property(...arbitraries, check), { seed: SEED, numRuns });
}

export function forAllAsync(arbitraries, check, numRuns = 300) {
  return fc.assert(fc.asyncProperty(...arbitraries, check), { seed: SEED, numRuns });
}

/** A folder with these files, for the length of the test. What is not text or bytes is written as YAML. */
export function folder(files) {
  const root = mkdtempSync(join(tmpdir(), 'kube-prepull-test-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(root, name), isRaw ? content : yaml(...[content].flat()), { mode: 0o700 });
  }
  return root;
}

export function file(content, name = 'input.yaml') {
  return join(folder({ [name]: content }), name);
}

export function yaml(...documents) {
  return documents.map((document) => dump(document)).join('---\n');
}

export function settingsOf(options) {
  return readSettings(new Map(Object.entries(options).map(([name, value]) => [name, [value].flat().map(String)])));
}

/** Runs `plan --offline`, or what the options say instead. Gives the report, with `exitCode` and `output`. */
export async function plan(options) {
  let output = '';
  const stream = { write: (text) => (output += text) };
  const settings = () => settingsOf({ mode: 'plan', offline: true, namespace: 'home', ...options });
  const { report, exitCode } = await execute(MODE_TABLE, { settings, reporter: terminalReporter(stream, stream, {}) });
  return { ...report, exitCode, output };
}

export function expectRefused(run, ...patterns) {
  expect({ exitCode: run.exitCode, cause: run.problems[0]?.cause }, run.output).toEqual({
    exitCode: 2,
    cause: 'bad-input',
  });
  for (const pattern of patterns) expect(run.output).toMatch(pattern);
}

export function pod(spec, metadata = { name: 'app' }) {
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec };
}

export function running(...images) {
  return { containers: images.map((image, index) => ({ name: `c${index}`, image })) };
}

/** Kubernetes' rules for where a pod may go, written apart from the product's. */
export function admits({ nodeSelector, nodeSelectorTerms, tolerations, resources }, node) {
  const { name = 'node', labels = {}, taints = [], offers = [] } = node;
  const holds = ({ operator, values }, value) =>
    ({
      In: () => values.includes(value),
      NotIn: () => !values.includes(value),
      Exists: () => value !== undefined,
      DoesNotExist: () => value === undefined,
    })[operator]();
  const meets = ({ matchExpressions = [], matchFields = [] }) =>
    matchExpressions.every((one) => holds(one, labels[one.key])) && matchFields.every((one) => holds(one, name));
  const tolerated = (taint) => (one) =>
    [undefined, taint.effect].includes(one.effect) &&
    [undefined, taint.key].includes(one.key) &&
    (one.operator === 'Exists' || one.value === taint.value);
  return (
    Object.entries(nodeSelector).every(([key, value]) => labels[key] === value) &&
    (nodeSelectorTerms.length === 0 || nodeSelectorTerms.some(meets)) &&
    resources.every((resource) => offers.includes(resource)) &&
    taints.every((taint) => tolerations.some(tolerated(taint)))
  );
}

/** What a plan puts on a node, without the `docker.io/` that most tests' images have. */
export function imagesFor(run, node = {}) {
  expect(run.problems).toEqual([]);
  const refs = run.groups
    .filter(({ placement }) => admits(placement, node))
    .flatMap(({ images }) => images.map(({ ref }) => ref));
  return [...new Set(refs)].map((ref) => ref.replace(/^docker\.io\/(?:library\/)?/, '')).sort();
}

export const GPU_NODE = {
  offers: ['nvidia.com/gpu'],
  taints: [{ key: 'nvidia.com/gpu', value: 'yes', effect: 'NoSchedule' }],
};
