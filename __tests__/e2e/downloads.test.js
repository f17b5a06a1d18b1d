import { expect } from 'vitest';
import { applyDeploy, deployment, RUNNABLE, runLab, test, tokenFor } from './harness/index.js';

const always = (name, image, nodes) =>
  deployment({ name, images: [], nodes, spec: { containers: [{ name: 'main', image, imagePullPolicy: 'Always' }] } });

test('status lists what pods downloaded, and neither our pulls nor a check of a tag', async ({ scene }) => {
  const [pulled, late, other, moving] = await scene.images(4, RUNNABLE);
  const nodes = [scene.node];
  const apps = [deployment({ images: [pulled, late], nodes }), always('checks', pulled, nodes)];
  const manifests = scene.file('app.json', { apiVersion: 'v1', kind: 'List', items: apps });
  await scene.cli({ manifests, exclude: late });
  await applyDeploy(scene, [
    ...apps,
    deployment({ name: 'other', images: [other], nodes }),
    always('new', moving, nodes),
  ]);

  // With little time, it does not wait for the node's list of images.
  const run = await scene.cli({ manifests, mode: 'status', timeout: '10s' });

  const entry = (name, image, planned) => {
    const pod = expect.stringMatching(`^${name}-`);
    return { namespace: scene.namespace, pod, node: scene.node, image, seconds: expect.any(Number), planned };
  };
  expect(run.report.downloads.toSorted((a, b) => a.pod.localeCompare(b.pod))).toEqual([
    entry('app', late, true),
    entry('new', moving, false),
    entry('other', other, false),
  ]);
  expect(run.stdout).toMatch(/Downloaded by \S+\/other-.*not in the plan/);
  const kubeconfig = scene.kubeconfig({ user: { token: await tokenFor(scene.namespace, 'default') } });
  expect((await scene.cli({ manifests, mode: 'status', kubeconfig })).report.downloads).toBeNull();
});

test('the post step counts the containers, and names the cause of each download', async ({ scene }) => {
  const [kept, collected, unlisted] = await scene.images(3, RUNNABLE);
  const [first, joining] = [await scene.addNode(), scene.reserveNode()];
  const app = (images, name = 'app', nodes = [first.name, joining.name]) => deployment({ name, images, nodes });
  const main = scene.startAction({ manifests: scene.file('app.json', app([kept, collected])) });
  expect((await main.done).report.result).toBe('pulled');
  await Promise.all([runLab('forget', first.name.replace('node-', ''), collected), joining.start()]);
  await applyDeploy(scene, [
    app([kept, collected, unlisted], 'app', [first.name]),
    app([kept], 'more', [joining.name]),
  ]);

  const post = await main.post();

  expect(post.code).toBe(0);
  for (const text of [post.stdout, post.summary]) {
    expect(text).toContain('Since the pull: 4 containers started, 1 found the image on the node');
    expect(text).toMatch(new RegExp(`${collected} was downloaded [^<\\n]*collected the image`));
    expect(text).toMatch(new RegExp(`${unlisted} was downloaded [^<\\n]*not in the sources`));
    expect(text).toMatch(new RegExp(`${kept} was downloaded [^<\\n]*${joining.name}[^<\\n]*joined after the pull`));
  }
});

test('with no deploy the answer is unknown, and after a skip nothing is asked', async ({ scene }) => {
  const { options } = await scene.work();

  const afterPull = await scene.startAction(options).post();

  expect([afterPull.code, afterPull.stdout]).toEqual([0, expect.stringContaining('found their images is unknown')]);
  expect((await scene.startAction(options).post()).stdout).toBe('Nothing is left to clean up\n');
});
