// Starts the lab for the cluster suite, and takes it down. LAB_REUSE=1 uses a running one, and leaves it up.
import { pushImage } from '../../../scripts/lib/images.js';
import { runLab } from '../../../scripts/lib/lab.js';
import { startLab } from '../../../scripts/lib/lab-lifetime.js';
import { RUNNERS } from './accounts.js';
import { cluster } from './api.js';
import { HELPER_IMAGE, NODES } from './names.js';

// Tests share these nodes, so one test's stalled or many pulls must not hold up another's.
const SHARED = [NODES.length, '--parallel-pulls', '--pull-qps', 0];

export default async function setUp() {
  // An older Kubernetes refuses to start with a gate that it does not know.
  if (!process.env.LAB_KUBERNETES) process.env.LAB_FEATURE_GATES ??= 'DRAExtendedResource=true';
  const stop = process.env.LAB_REUSE ? await reuseLab() : await startLab(...SHARED);
  try {
    await prepare();
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}

async function reuseLab() {
  await runLab('status').catch(() => runLab('up', ...SHARED));
  return () => {};
}

async function prepare() {
  if (await cluster.get('clusterrolebindings', RUNNERS)) return;
  await pushImage(HELPER_IMAGE);
  await cluster.create('namespaces', { metadata: { name: RUNNERS } });
  await cluster.create('clusterrolebindings', {
    metadata: { name: RUNNERS },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: `system:serviceaccounts:${RUNNERS}` }],
  });
}
