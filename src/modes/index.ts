// The table of modes. A new mode is a file here, a row below, and its help in options/table.ts.
import type { ModeTable } from '../run/run.ts';
import { pull } from './pull.ts';

/** All but the default are loaded on first use, so that a skip does not pay for them. */
export const MODE_TABLE: ModeTable = {
  pull,
  plan: async (run) => (await import('./plan.ts')).plan(run),
  status: async (run) => (await import('./status.ts')).status(run),
  continuous: async (run) => (await import('./continuous.ts')).continuous(run),
  remove: async (run) => (await import('./remove.ts')).remove(run),
  rbac: async (run) => (await import('./rbac.ts')).rbac(run),
};
