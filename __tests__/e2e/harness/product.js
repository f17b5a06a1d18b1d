// Runs the bundles in dist/ as a user or a runner would. Options are an object of the documented names.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { lab } from '../../../scripts/lib/lab.js';
import { ROOT } from './names.js';

const given = (options) => Object.entries(options).filter(([, value]) => value !== undefined);
const asText = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** A run that is killed leaves no report, or an empty file. */
function readReport(path) {
  const text = path && existsSync(path) && readFileSync(path, 'utf8');
  return text ? JSON.parse(text) : undefined;
}

/** Adds to what a process resolves to. A test that never awaits it has failed already, for a better reason. */
function finishing(started, more) {
  const done = started.done.then((run) => ({ ...run, ...more() }));
  done.catch(() => {});
  return { ...started, done };
}

/** `wrap` is a command to run it under, such as `unshare`. */
export function startCli(scene, { mode, ...options }, { wrap = [], ...how } = {}) {
  const report = scene.path('report.json');
  const flags = given({ report, ...options }).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? `--${name}` : `--no-${name}`;
    return [value].flat().flatMap((item) => [`--${name}`, asText(item)]);
  });
  const command = [...wrap, process.execPath, join(ROOT, 'dist/cli.js'), ...(mode ? [mode] : []), ...flags];
  return finishing(scene.spawn(command, how), () => ({ report: readReport(report) }));
}

/** The main step. Its `post()` runs the post step, with the state that the main step saved. */
export function startAction(scene, options, { env } = {}) {
  const action = load(readFileSync(join(ROOT, 'action.yml'), 'utf8'));
  const inputs = Object.entries(action.inputs).map(([name, input]) => [name, input.default ?? '']);
  const variables = [...inputs, ...given(options)].map(([name, value]) => [
    `INPUT_${name.toUpperCase()}`,
    [value].flat().map(asText).join('\n'),
  ]);

  function step(script, state) {
    const files = {
      GITHUB_OUTPUT: scene.file('output'),
      GITHUB_STATE: scene.file('state'),
      GITHUB_STEP_SUMMARY: scene.file('summary'),
    };
    const saved = Object.entries(state).map(([name, value]) => [`STATE_${name}`, value]);
    const runner = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: scene.dir, RUNNER_TEMP: scene.dir, ...files };
    const started = scene.spawn([lab.node24, join(ROOT, script)], {
      env: { ...runner, ...Object.fromEntries([...variables, ...saved]), ...env },
    });
    return finishing(started, () => {
      const outputs = readVariables(files.GITHUB_OUTPUT);
      const summary = readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8');
      return { outputs, summary, state: readVariables(files.GITHUB_STATE), report: readReport(outputs.report) };
    });
  }

  const main = step(action.runs.main, {});
  return { ...main, post: async () => step(action.runs.post, (await main.done).state).done };
}

function readVariables(path) {
  const entries = readFileSync(path, 'utf8').matchAll(/^(.+?)<<(.+)\n([\s\S]*?)\n\2$/gm);
  return Object.fromEntries([...entries].map(([, name, , value]) => [name, value]));
}
