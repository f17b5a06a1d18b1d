import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const FIXTURE_CHART = fileURLToPath(new URL('../../fixtures/hub-chart', import.meta.url));

/** Shared by all tests, so never harmed. A test that harms a node adds one of its own. */
export const NODES = ['node-1', 'node-2', 'node-3'];
/** Keeps other tests' pullers off a test's own node. */
export const EXTRA_TAINT = 'lab.test/extra';

/** No such host exists; nodes take it, like any other, from the lab's registry. */
export const REGISTRY = 'registry.test';
export const HELPER_IMAGE = `${REGISTRY}/helper:1`;

export const OURS = 'app.kubernetes.io/managed-by=kube-prepull';
export const CHART_KEY = 'checksum_hook-image-puller';
