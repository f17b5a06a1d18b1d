import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { loadSource } from '../../scripts/generate/source.js';
import { MAJOR_TAG, REPOSITORY } from '../../scripts/lib/repository.js';
import { filesIn, ROOT, read, run, scratch, sh } from './harness.js';

const { OPTIONS, OUTPUTS, CAUSES, variableFor, readArguments, words } = await loadSource();
const PAGES = ['README.md', ...filesIn('docs', '.md')];
const CALL = load(read('.github/workflows/prepull.yml')).on.workflow_call;
const FENCE = /^ *```(\w*)\n([\s\S]*?)^ *```$/gm;

const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const prose = (page) => read(page).replace(FENCE, '');
const snippets = (page, language) =>
  [...read(page).matchAll(FENCE)].flatMap(([, own, text]) => (own === language ? [text] : []));

function anchors(page) {
  const titles = matches(prose(page), /^#+ (.*)$/gm);
  return titles.map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** Every step and job in a piece of YAML that uses the action or the reusable workflow. */
function usesIn(value) {
  if (value === null || typeof value !== 'object') return [];
  return /kube-prepull@|prepull\.yml/.test(value.uses) || value.uses?.startsWith(`${REPOSITORY}@`)
    ? [value]
    : Object.values(value).flatMap(usesIn);
}

function checkValue(name, given) {
  if (given.some((value) => value.includes('$'))) return;
  expect(() => OPTIONS.get(name)?.read(given), `${name}: ${given}`).not.toThrow();
}

function checkUse({ uses, with: inputs = {}, secrets = {} }) {
  const isWorkflow = uses.includes('prepull.yml');
  const path = isWorkflow ? '/.github/workflows/prepull.yml' : '';
  if (!uses.startsWith('./')) expect(uses).toBe(`${REPOSITORY}${path}@${MAJOR_TAG}`);
  for (const [name, value] of Object.entries(inputs)) {
    expect(isWorkflow ? Object.keys(CALL.inputs) : [...OPTIONS.keys()]).toContain(name);
    if (isWorkflow) expect(value, name).toBeTypeOf('string');
    checkValue(name, [String(value)]);
  }
  for (const name of Object.keys(secrets)) expect(Object.keys(CALL.secrets)).toContain(name);
}

/** The arguments of each `kube-prepull` command in a page's snippets. */
function commandsIn(page) {
  const text = [...snippets(page, 'sh'), ...snippets(page, 'yaml')].join('\n').replaceAll('\\\n', '');
  return matches(text, /(?:^ *|[|-] )(?:kube-prepull|node dist\/cli\.js) ([^|>\n]*)/gm).map(words);
}

describe.each([...PAGES, ...filesIn('examples', '.yml')])('%s', (page) => {
  test('uses only inputs, flags, variables and outputs that exist, with values that they take', () => {
    const documents = page.endsWith('.yml') ? [read(page)] : snippets(page, 'yaml');
    documents.flatMap((text) => usesIn(load(text))).forEach(checkUse);
    for (const argv of commandsIn(page)) {
      const { given, mistake } = readArguments(argv);
      expect(mistake?.message).toBeUndefined();
      for (const [name, values] of given) checkValue(name, values);
    }
    for (const [, variable, value] of read(page).matchAll(/(KUBE_PREPULL_\w+)(?:=([^\s`]+))?/g)) {
      const name = [...OPTIONS.keys()].find((option) => variableFor(option) === variable);
      expect(name, variable).toBeDefined();
      if (value) checkValue(name, [value]);
    }
    for (const name of matches(read(page), /\.outputs\.([\w-]+)/g)) expect(Object.keys(OUTPUTS)).toContain(name);
  });
});

test('the checks find the snippets', () => {
  expect(commandsIn('README.md')).toContainEqual(['plan', '--offline', '--images', 'redis:7']);
  expect(usesIn(load(snippets('README.md', 'yaml')[0]))).toHaveLength(1);
});

test.each(PAGES)('the relative links of %s lead somewhere', (page) => {
  const broken = matches(prose(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  for (const page of filesIn('docs', '.md')) expect(read('README.md')).toContain(`](${page}) |`);
});

test('troubleshooting has one entry for each cause', () => {
  expect(matches(prose('docs/troubleshooting.md'), /^## (.*)$/gm).sort()).toEqual(CAUSES.toSorted());
});

test("the manual's way to work out a checksum gives the plan's", async () => {
  const [, command, shown] = /^\$ (.*)\n(.*)/.exec(snippets('docs/contributing.md', 'console')[0]);
  const folder = scratch();
  const plan = ['plan', '--offline', '--images', 'redis:7', '--report', '-'];
  const { stdout } = await run([process.execPath, join(ROOT, 'dist/cli.js'), ...plan], folder);
  expect([await sh(command, folder), `${JSON.parse(stdout).checksum}  -`]).toEqual([shown, shown]);
});
