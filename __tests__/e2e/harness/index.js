// What cluster tests import. README.md beside this folder shows how they fit together.
import { test as base } from 'vitest';
import { Scene } from './scene.js';

export { pushImage } from '../../../scripts/lib/images.js';
export { lab, runLab } from '../../../scripts/lib/lab.js';
export { kubeconfig, tokenFor } from './accounts.js';
export { runWorkflow } from './act.js';
export {
  addQuota,
  enforceRestricted,
  forbidPriorityClasses,
  mutatePods,
  requireMemory,
  requireTeamLabel,
} from './admission.js';
export { certificate, cluster, eventsGiveSizes, objects } from './api.js';
export { apiProxy, faults } from './api-proxy.js';
export { applyDeploy, deployment, expectNoDownload, RUNNABLE } from './deploy.js';
export * from './expectations.js';
export { createHub, nameAndTag } from './hub.js';
export { listen } from './listener.js';
export * from './names.js';
export { addBlockNode, addSandboxedNode, credentialProvider } from './node-kinds.js';
export { addressOf, imagesOn, onNodes } from './nodes.js';
export { registryProxy } from './registry-proxy.js';
export { eventually } from './wait.js';

/** Runs beside others, and gives a test a `scene`, and `newScene()` if it needs more. A failure shows its output. */
export const test = base.extend({
  newScene: async ({ task }, use) => {
    const scenes = [];
    await use(() => {
      const scene = new Scene();
      scenes.push(scene);
      return scene.open();
    });
    const [error] = task.result?.errors ?? [];
    if (error && scenes.length > 0) error.message += `\n\n${scenes.at(-1).transcript().slice(-8000)}`;
    for (const scene of scenes) {
      await scene.close();
    }
  },
  scene: async ({ newScene }, use) => use(await newScene()),
}).concurrent;

/** One of the longest tests. They run only with SLOW_TESTS set, so that the rest fit in twenty minutes on two cores. */
export const slowTest = process.env.SLOW_TESTS ? test : test.skip;
