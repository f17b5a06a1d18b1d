import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { filesIn, isInstalled, ROOT, read, run, scratch, sh } from './harness.js';

const action = load(read('action.yml'));
const reusable = load(read('.github/workflows/prepull.yml'));
const release = load(read('.github/workflows/release.yml'));

/** Runs the script of the step whose name starts so, as a runner does. */
function runStep(job, name, cwd, env) {
  const { run: script } = job.steps.find((step) => step.name?.startsWith(name));
  return run(['/bin/bash', '-eo', 'pipefail', '-c', script], cwd, { RUNNER_TEMP: scratch(), ...env });
}

test.skipIf(!isInstalled('actionlint'))('every workflow and example passes actionlint', async () => {
  const files = [...filesIn('.github/workflows', '.yml'), ...filesIn('examples', '.yml')];
  expect(await run(['actionlint', ...files], ROOT)).toMatchObject({ code: 0, output: '' });
});

describe('the reusable workflow', () => {
  const job = reusable.jobs.prepull;

  test('passes on every input and output of the action, and may only read', () => {
    const { with: passed } = job.steps.at(-1);
    for (const name of Object.keys(action.inputs)) expect(passed[name]).toContain(`inputs.${name} }}`);
    expect(Object.keys(reusable.on.workflow_call.outputs)).toEqual(Object.keys(action.outputs));
    expect([reusable.permissions, job.permissions]).toEqual([{ contents: 'read' }, undefined]);
  });

  test('puts no input or secret into the text of a script', () => {
    expect(job.steps.filter((step) => step.run?.includes('${{'))).toEqual([]);
  });

  test("runs the action of its own commit, and not the newest or the caller's", async () => {
    const [forge, workspace] = [scratch(), scratch()];
    const commit = await sh(
      `git init -q acme/prepull && cd acme/prepull && mkdir dist && touch action.yml
      echo own >dist/action.js && git add . && git commit -qm Own && git rev-parse HEAD
      echo newer >dist/action.js && git commit -qam Newer && git tag v1`,
      forge,
    );
    await sh("mkdir dist && echo 'name: kube-prepull' >action.yml && echo caller >dist/action.js", workspace);
    const env = { SERVER: `file://${forge}`, REPOSITORY: 'acme/prepull', COMMIT: commit, SOURCE: 'acme/prepull@v1' };

    expect(await runStep(job, 'Get the action', workspace, env)).toMatchObject({ code: 0 });
    expect(readFileSync(join(workspace, job.steps.at(-1).uses, 'dist/action.js'), 'utf8')).toBe('own\n');
  });

  test('asks for action-source where it cannot tell its commit', async () => {
    const workspace = scratch();
    writeFileSync(join(workspace, 'action.yml'), 'name: another action\n');
    const { code, output } = await runStep(job, 'Get the action', workspace);
    expect([code, output]).toEqual([1, expect.stringContaining('Set action-source')]);
  });

  /** A runner with no Helm, whose curl copies from a folder that holds Helm 3.19.0. */
  async function bareRunner() {
    const home = scratch();
    const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
    const archive = `helm-v3.19.0-${platform}.tar.gz`;
    mkdirSync(join(home, 'bin'));
    const tools = await sh('for tool in uname tr sed mktemp sha256sum tar gzip cp; do command -v $tool; done', home);
    for (const path of tools.split('\n')) symlinkSync(path, join(home, 'bin', path.split('/').at(-1)));
    const curl = '#!/bin/sh\nfor url; do :; done\ncp "$HOME/${url#https://get.helm.sh/}" .\n';
    writeFileSync(join(home, 'bin/curl'), curl, { mode: 0o755 });
    await sh(`mkdir ${platform} && touch ${platform}/helm && tar -czf ${archive} ${platform}`, home);
    await sh(`sha256sum ${archive} >${archive}.sha256sum`, home);
    const added = join(home, 'path');
    const install = (VERSION) =>
      runStep(job, 'Install Helm', home, { PATH: join(home, 'bin'), GITHUB_PATH: added, VERSION });
    return { home, archive, added, install };
  }

  test("keeps the runner's Helm, unless a version is asked for", async () => {
    const { home, added, install } = await bareRunner();
    writeFileSync(join(home, 'bin/helm'), '', { mode: 0o755 });
    expect([(await install('')).code, existsSync(added)]).toEqual([0, false]);
    expect(await install('3.19.0')).toMatchObject({ code: 0 });
    expect(existsSync(join(readFileSync(added, 'utf8').trim(), 'helm'))).toBe(true);
  });

  test('downloads Helm where there is none, and refuses a damaged download', async () => {
    const { home, archive, added, install } = await bareRunner();
    expect((await install('')).output).toMatch(/helm-v4\.\d+\.\d+-/);
    writeFileSync(join(home, `${archive}.sha256sum`), `${'0'.repeat(64)}  ${archive}\n`);
    expect([(await install('v3.19.0')).code, existsSync(added)]).toEqual([1, false]);
  });
});

describe('the release workflow', () => {
  test('refuses a tag that is not the version in dist/', async () => {
    const check = (GITHUB_REF_NAME) => runStep(release.jobs.check, 'Check the version', ROOT, { GITHUB_REF_NAME });
    expect(await check(`v${JSON.parse(read('package.json')).version}`)).toMatchObject({ code: 0 });
    expect(await check('v0.0.1')).toMatchObject({ code: 1 });
  });

  test('moves the major tag to its newest release, and never back', async () => {
    const clone = scratch();
    await sh('git init -q && git init -q --bare .origin && git remote add origin .origin', clone);
    const publish = async (tag) => {
      await sh(`git commit -q --allow-empty -m ${tag} && git tag ${tag}`, clone);
      expect(await runStep(release.jobs.publish, 'Move', clone, { GITHUB_REF_NAME: tag })).toMatchObject({ code: 0 });
      return sh('git -C .origin log -1 --format=%s v1', clone);
    };
    expect(await publish('v1.9.0')).toBe('v1.9.0');
    await sh('git tag v1.11.0-rc.1', clone);
    expect(await publish('v1.10.0')).toBe('v1.10.0');
    expect(await publish('v1.9.1')).toBe('v1.10.0');
    expect(await publish('v2.0.0')).toBe('v1.10.0');
  });
});
