// Runs and times programs.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { ROOT } from '../../scripts/lib/commands.js';
import { toolEnv } from '../../scripts/lib/lab.js';
import { scratch } from './scratch.js';

const USAGE_PROBE = fileURLToPath(new URL('usage-probe.cjs', import.meta.url));
/** Extra certificates slow even an empty Node start, which would flatter every ratio to it. */
const PLAIN_NODE = { NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined };

/** Rejects unless the program succeeds. `endedAt` is on the clock of `performance.now`. */
export function timed([program, ...args], env = {}) {
  const variables = { ...process.env, ...PLAIN_NODE, ...toolEnv(), ...env };
  const options = { cwd: ROOT, env: variables, stdio: ['ignore', 'pipe', 'pipe'] };
  const started = performance.now();
  const child = spawn(program, args.map(String), options);
  const kill = () => child.kill('SIGKILL');
  process.prependListener('exit', kill);
  const text = { stdout: '', stderr: '' };
  for (const name of Object.keys(text)) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      text[name] += chunk;
    });
  }
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      const endedAt = performance.now();
      process.off('exit', kill);
      if (code === 0) return resolve({ ...text, endedAt, seconds: (endedAt - started) / 1000 });
      const tail = (text.stderr || text.stdout).slice(-2000);
      reject(new Error(`${program} ${args[0]} ended with ${code ?? signal}\n${tail}`));
    });
  });
}

/** Runs Node, and adds the process's own `cpuSeconds` and `peakMb`. */
export async function profiled(args, env = {}) {
  const file = scratch('usage.json');
  const run = await timed([process.execPath, '--require', USAGE_PROBE, ...args], { ...env, BENCH_USAGE: file });
  return { ...run, ...JSON.parse(readFileSync(file, 'utf8')) };
}
