import { defineConfig } from 'vitest/config';
import { toolEnv } from './scripts/lib/lab.js';

const env = toolEnv();

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['__tests__/**/*.test.js'],
          exclude: ['__tests__/e2e/**'],
          env,
          // Many of these wait for a program, so three at once fit on two cores.
          maxWorkers: 3,
          testTimeout: 90_000,
        },
      },
      {
        test: {
          name: 'cluster',
          include: ['__tests__/e2e/**/*.test.js'],
          exclude: [
            ...(process.env.JUPYTERHUB_CHARTS ? [] : ['__tests__/e2e/real-charts.test.js']),
            ...(process.env.COLLECTOR_TEST ? [] : ['__tests__/e2e/collector.test.js']),
          ],
          globalSetup: '__tests__/e2e/harness/global-setup.js',
          env,
          // These tests mostly wait, so nine at once fit on two cores.
          maxWorkers: 3,
          maxConcurrency: 3,
          sequence: { groupOrder: 1 },
          testTimeout: 240_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
