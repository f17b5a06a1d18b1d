// npm test [-- PART [FILE-FILTER...] [VITEST-OPTION...]], where PART is checks, unit or cluster.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { heading, run } from './lib/commands.js';
import { explainMissing, installLab, installPackages } from './lib/install.js';

const CHECKS = {
  lint: ['npm', 'run', '--silent', 'lint'],
  types: ['npm', 'run', '--silent', 'types'],
  'dist/ is current': [process.execPath, 'scripts/bundle.js', '--check'],
  'generated files are current': [process.execPath, 'scripts/generate.js', '--check'],
};

const [part, ...vitestArgs] = process.argv.slice(2);
const total = { passed: 0, failed: 0, skipped: 0 };
const notes = [];

function fail(what, count = 1) {
  total.failed += count;
  notes.push(`Failed: ${what}`);
}

async function checks() {
  for (const [name, command] of Object.entries(CHECKS)) {
    heading(name);
    if (await run(command)) total.passed += 1;
    else fail(name);
  }
}

async function unit() {
  await installLab({ clientsOnly: true });
  await vitest('unit');
}

async function cluster() {
  const missing = await installLab();
  if (missing.length === 0) return vitest('cluster');
  notes.push(explainMissing(missing));
  if (process.env.CI || part === 'cluster') fail('the cluster suite could not run');
  else total.skipped += 1;
}

async function vitest(project) {
  heading(`${project} tests`);
  const folder = mkdtempSync(join(tmpdir(), 'prepull-results-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const file = join(folder, 'results.json');
  const options = ['--project', project, '--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
  const succeeded = await run([process.execPath, 'node_modules/vitest/vitest.mjs', 'run', ...options, ...vitestArgs]);
  const results = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  total.passed += results.numPassedTests ?? 0;
  total.skipped += (results.numPendingTests ?? 0) + (results.numTodoTests ?? 0);
  // A file that does not load, or a lab that does not start, fails the run without failing any test.
  if (!succeeded) fail(`${project} tests`, results.numFailedTests || 1);
}

const PARTS = { checks, unit, cluster };
if (part !== undefined && !Object.hasOwn(PARTS, part)) {
  console.error(`No part is called "${part}". Usage: npm test [-- checks|unit|cluster [FILE-FILTER] [-t TEST-NAME]]`);
  process.exit(2);
}

await installPackages();
for (const runPart of part ? [PARTS[part]] : Object.values(PARTS)) await runPart();

const skipped = total.skipped > 0 ? `, ${total.skipped} skipped` : '';
console.log(['', ...notes, `${total.passed} passed, ${total.failed} failed${skipped}`].join('\n'));
process.exitCode = total.failed > 0 ? 1 : 0;
