import { applicationSet } from './application-set.js';
import { exitDelay } from './exit-delay.js';
import { gitops } from './gitops.js';
import { largeImage } from './large-image.js';
import { manifests } from './manifests.js';
import { manyImages } from './many-images.js';
import { namespaces } from './namespaces.js';
import { oneChanged } from './one-changed.js';
import { oneOfMany } from './one-of-many.js';
import { parallelPulls, serialPulls } from './parallel-pulls.js';
import { recreate, rollout } from './rollout.js';
import { scaleReplayed, scaleSimulated, scaleStatus } from './scale.js';
import { seedNodes } from './seed-nodes.js';
import { unchangedChart, unchangedImages } from './unchanged.js';

/** Those that need no lab come before it starts. The simulated nodes come last, since they stay. */
export const CASES = [
  manifests,
  gitops,
  applicationSet,
  scaleReplayed,
  scaleStatus,
  unchangedImages,
  unchangedChart,
  oneChanged,
  exitDelay,
  namespaces,
  rollout,
  recreate,
  seedNodes,
  manyImages,
  largeImage,
  serialPulls,
  parallelPulls,
  oneOfMany,
  scaleSimulated,
];
