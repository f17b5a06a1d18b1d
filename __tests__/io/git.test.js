import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inspectCheckout } from '../../src/sources/checkout.ts';
import { folder } from '../support.js';

function cloneOf(url) {
  const cwd = folder({});
  execFileSync('git', ['init', '--quiet'], { cwd });
  execFileSync('git', ['remote', 'add', 'origin', url], { cwd });
  return cwd;
}

test.for(['GIT_DIR', 'GIT_COMMON_DIR'])('under a hook that sets %s, a checkout keeps its own remotes', async (name) => {
  const [own, ofHook] = [cloneOf('https://git.test/own'), cloneOf('https://git.test/hook')];
  vi.stubEnv(name, join(ofHook, '.git'));
  onTestFinished(() => vi.unstubAllEnvs());

  const { remotes } = await inspectCheckout(own, new AbortController().signal);

  expect(remotes).toEqual(['https://git.test/own']);
});
