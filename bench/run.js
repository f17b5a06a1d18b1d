// npm run bench: times the product and its peers in turn, and prints a Markdown table. See README.md beside this file.
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { explainMissing, installLab } from '../scripts/lib/install.js';
import { startLab } from '../scripts/lib/lab-lifetime.js';
import { CASES } from './cases/index.js';
import { compareWith, findBuild } from './lib/builds.js';
import { pushHelper } from './lib/nodes.js';
import { hardware, table } from './lib/table.js';

const NEEDS = {
  chart: "--chart (the JupyterHub chart's directory)",
  awaiter: "--awaiter (a static build of the chart's image-awaiter)",
};

const USAGE = `Usage: npm run bench -- [CASE...] [OPTION...]

${CASES.map(({ name, about, runs }) => `  ${name.padEnd(18)}${about} (runs: ${runs})`).join('\n')}

  --runs N            runs of each case, in place of its own number
  --baseline DIR|REF  another build, to run in turn with today's in each case but seed-nodes and gitops
  --chart DIR         the JupyterHub chart, unpacked
  --awaiter FILE      a static build of the chart's image-awaiter
  --simulated N       the most nodes that scale-simulated registers (default 1000)`;

// npm runs a script in the project's root, wherever it was called.
const CALLED_IN = process.env.INIT_CWD ?? '';

function readArguments() {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { runs: text, baseline: text, chart: text, awaiter: text, simulated: text, help: { type: 'boolean' } },
  });
  const count = (name) => {
    if (values[name] === undefined) return undefined;
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} must be a whole number above 0`);
    return Number(values[name]);
  };
  const path = (name) => {
    const found = values[name] && resolve(CALLED_IN, values[name]);
    if (found && !existsSync(found)) throw new Error(`--${name}: ${found} does not exist`);
    return found;
  };
  const unknown = positionals.find((name) => !CASES.some((one) => one.name === name));
  if (unknown) throw new Error(`There is no case "${unknown}".\n\n${USAGE}`);
  return {
    help: values.help,
    cases: CASES.filter(({ name }) => positionals.length === 0 || positionals.includes(name)),
    runs: count('runs'),
    baseline: values.baseline && findBuild(values.baseline, CALLED_IN),
    simulated: count('simulated') ?? 1000,
    chart: path('chart'),
    awaiter: path('awaiter'),
  };
}

/** The lab ends with this process. */
async function openLab() {
  const missing = await installLab();
  if (missing.length > 0) throw new Error(explainMissing(missing));
  await startLab(0);
  await pushHelper();
}

let opened;

async function rowsOf({ name, needs = [], runs: usual, needsLab = true, measure }, options) {
  const missing = needs.filter((need) => !options[need]).map((need) => NEEDS[need]);
  if (missing.length > 0) return [{ title: name, ours: `skipped: needs ${missing.join(' and ')}` }];
  const [started, runs] = [performance.now(), options.runs ?? usual];
  console.error(`== ${name}`);
  try {
    if (needsLab) {
      opened ??= openLab();
      await opened;
    }
    return (await measure({ ...options, runs })).map((row) => ({ runs, ...row }));
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
    return [{ title: name, ours: `failed: ${error.message.split('\n')[0]}` }];
  } finally {
    console.error(`   took ${Math.round((performance.now() - started) / 1000)} s`);
  }
}

async function main() {
  const options = readArguments();
  if (options.help) return console.log(USAGE);
  const rows = [];
  for (const one of options.cases) {
    compareWith(one.takesBaseline === false ? undefined : options.baseline);
    rows.push(...(await rowsOf(one, options)));
  }
  console.log(`${table(rows, options.baseline?.name)}\n\n${await hardware(options)}`);
}

// Children, temporary files and the lab are all cleared away on `exit`, which a signal alone does not raise.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
