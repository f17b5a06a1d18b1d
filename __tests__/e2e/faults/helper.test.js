import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { lab } from '../../../scripts/lib/lab.js';
import { apiProxy, eventually, expectFailed, expectPulled, mutatePods, test } from '../harness/index.js';

const exec = promisify(execFile);

/** This machine's own sleep, with its loader and libraries. */
async function dynamicSleep() {
  const libraries = (await exec('ldd', ['/bin/sleep'])).stdout.match(/\/\S+/g);
  return Object.fromEntries(['/bin/sleep', ...libraries].map((path) => [path.slice(1), readFileSync(path)]));
}

test("a dynamically linked helper is refused, and no image's container starts", async ({ scene }) => {
  const files = await dynamicSleep();
  // With the same loader, the image could run that sleeper.
  const [helper, work] = await Promise.all([scene.image({ shell: true, files }), scene.work({ files })]);

  const run = await scene.cli({ ...work.options, 'helper-image': helper });

  const problem = await expectFailed(scene, run, work, 'helper-failed');
  expect(problem.message).toContain('not statically linked');
  const started = await scene.objects.list('events', { fieldSelector: 'reason=Started' });
  expect([...new Set(started.map(({ involvedObject }) => involvedObject.fieldPath))]).toEqual([
    'spec.initContainers{disk}',
    'spec.containers{helper}',
  ]);
});

test('a helper restarts while its sleeper is in use, and every container can be made to pull always', async ({
  scene,
}) => {
  const work = await scene.work();
  const overrides = 'container: {imagePullPolicy: Always}';
  const run = await scene.cli({ ...work.options, mode: 'continuous', 'pod-overrides': overrides });
  expect(run.report.result).toBe('installed');
  const helperOf = (pod) => pod.status.containerStatuses.find(({ name }) => name === 'helper');
  const [pod] = await scene.ours('pods');
  expect(pod.spec.containers.map(({ imagePullPolicy }) => imagePullPolicy)).toEqual(['Always', 'Always']);

  const socket = join(lab.state, scene.node, 'containerd.sock');
  const id = helperOf(pod).containerID.replace('containerd://', '');
  await exec(lab.ctr, ['-a', socket, '-n', 'k8s.io', 'tasks', 'kill', '-s', 'KILL', id]);

  await eventually(async () => {
    expect(helperOf(await scene.objects.get('pods', pod.metadata.name))).toMatchObject({
      restartCount: 1,
      ready: true,
    });
  });
  expect(await scene.objects.list('events', { fieldSelector: 'reason=FailedPostStartHook' })).toEqual([]);
});

test('where the cluster has the API of OpenShift, it is left to assign the user', async ({ scene }) => {
  const [work, proxy] = await Promise.all([scene.work(), apiProxy(scene)]);
  const group = (response) => response.end('{"kind": "APIGroup"}');
  proxy.intercept = ({ path }) => path === '/apis/security.openshift.io' && group;
  const asked = [];
  await mutatePods(scene, ({ spec }) => {
    asked.push(
      ...spec.containers.map(({ securityContext }) => securityContext.runAsUser),
      spec.securityContext.runAsUser,
    );
    return [{ op: 'add', path: '/spec/securityContext/runAsUser', value: 1000680000 }];
  });

  await expectPulled(scene, await scene.cli({ ...work.options, kubeconfig: proxy.kubeconfig }), work);

  expect([...new Set(asked)]).toEqual([undefined]);
});
