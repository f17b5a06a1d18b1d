import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../../scripts/lib/repository.js';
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
    for (const name of Object.keys(action.inputs)) expect(passed[name]).toContain(`inputs.${name} `);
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

test.for(filesIn('.github/workflows', '.yml'))('%s pins each action by its commit', (file) => {
  const used = Object.values(load(read(file)).jobs).flatMap(({ steps }) => steps.flatMap(({ uses }) => uses ?? []));

  expect(used).not.toEqual([]);
  expect(used.filter((name) => !/^\.\/|@[0-9a-f]{40}$/.test(name))).toEqual([]);
});

/** A repository with the project's files as they are now, but for its source and tests. */
async function copyOfProject() {
  const copy = scratch();
  const isCopied = (name) => !['.git', 'node_modules', 'src', '__tests__'].includes(name);
  for (const name of readdirSync(ROOT).filter(isCopied))
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  await sh('git init -q && git add . && git commit -qm Start', copy);
  return copy;
}

test('one script names the repository everywhere, and can name another later', async () => {
  const copy = await copyOfProject();
  const count = async (name) => (await run(['git', 'grep', '-oF', name], copy)).stdout.split('\n').length - 1;
  const set = (name) => run([process.execPath, 'scripts/set-repository.js', name], copy);
  const before = await count(REPOSITORY);

  expect(await set('no owner')).toMatchObject({ code: 2, output: expect.stringContaining('Usage') });
  for (const name of ['first-owner/warm.js', 'second-owner/warm']) await set(name);

  expect(before).toBeGreaterThan(10);
  expect([await count(REPOSITORY), await count('first-owner'), await count('second-owner/warm')]).toEqual([
    0,
    0,
    before,
  ]);
  expect(JSON.parse(readFileSync(join(copy, 'package.json'), 'utf8')).repository.url).toBe(
    'git+https://github.com/second-owner/warm.git',
  );
});

describe('the release workflow', () => {
  test("takes the tag from dist/, and refuses a version with no changelog or another repository's package", async () => {
    const copy = await copyOfProject();
    const { version } = JSON.parse(read('package.json'));
    const GITHUB_OUTPUT = join(copy, 'outputs');
    const check = (GITHUB_REPOSITORY) =>
      runStep(release.jobs.check, 'Check the version', copy, { GITHUB_REPOSITORY, GITHUB_OUTPUT });

    writeFileSync(join(copy, 'CHANGELOG.md'), '## Unreleased\n');
    expect(await check(REPOSITORY)).toMatchObject({ code: 1, output: expect.stringContaining('no section') });
    writeFileSync(join(copy, 'CHANGELOG.md'), `## ${version}\n`);
    expect(await check('a/fork')).toMatchObject({ code: 1, output: expect.stringContaining('set-repository') });
    expect(await check(REPOSITORY)).toMatchObject({ code: 0 });
    expect(readFileSync(GITHUB_OUTPUT, 'utf8')).toBe(`tag=v${version}\n`);
  });

  test('tags, moves the major tag to its newest release and never back, and never moves a release', async () => {
    const clone = scratch();
    await sh('git init -q && git init -q --bare .origin && git remote add origin .origin', clone);
    const tag = async (TAG) => {
      await sh(`git commit -q --allow-empty -m ${TAG} && git fetch -q --force --tags`, clone);
      return (await runStep(release.jobs.tag, 'Tag', clone, { TAG })).code;
    };
    const commitOf = (name) => sh(`git -C .origin log -1 --format=%s ${name}`, clone);

    for (const [name, newest] of [
      ['v1.9.0', 'v1.9.0'],
      ['v1.11.0-rc.1', 'v1.9.0'],
      ['v1.10.0', 'v1.10.0'],
      ['v1.9.1', 'v1.10.0'],
      ['v2.0.0', 'v1.10.0'],
    ]) {
      expect([await tag(name), await commitOf(name), await commitOf('v1')]).toEqual([0, name, newest]);
    }
    expect([await tag('v1.10.0'), await commitOf('v2')]).toEqual([1, 'v2.0.0']);
  });
});
