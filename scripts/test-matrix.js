// npm run test:matrix [-- FILE-FILTER... VITEST-OPTION...]: the cluster tests on other versions than the lab's own.
import { heading, run } from './lib/commands.js';
import { lab } from './lib/lab.js';

const COMBINATIONS = {
  'Kubernetes 1.29 with containerd 1.7': { LAB_KUBERNETES: '1.29', LAB_CONTAINERD: 'trixie' },
  'Kubernetes 1.34 with containerd 2': { LAB_KUBERNETES: '', LAB_CONTAINERD: 'forky' },
};

const results = [];
for (const [name, versions] of Object.entries(COMBINATIONS)) {
  heading(name);
  // A lab that is up already would have other versions.
  const env = { ...versions, LAB_REUSE: '', SLOW_TESTS: '1' };
  const passed =
    (await run([lab.script, 'install'], env)) &&
    (await run([lab.script, 'versions'], env)) &&
    (await run([process.execPath, 'scripts/test.js', 'cluster', ...process.argv.slice(2)], env));
  results.push(`${passed ? 'Passed' : 'Failed'}: ${name}`);
  if (!passed) process.exitCode = 1;
}
console.log(['', ...results].join('\n'));
