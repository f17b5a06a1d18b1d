// The action's main step.

import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import { maskKubeconfig } from './cluster/connect.ts';
import { MODE_TABLE } from './modes/index.ts';
import { readSettings } from './options/settings.ts';
import { readInputs } from './options/variables.ts';
import { actionsReporter, publishOutputs, savedLeftovers } from './report/actions.ts';
import { execute } from './run/execute.ts';

async function main(): Promise<void> {
  const { given, mistake } = readInputs(process.env);
  maskKubeconfig(given.get('kubeconfig')?.[0] ?? '', core.setSecret);
  const reportPath =
    given.get('report')?.[0]?.trim() || join(process.env.RUNNER_TEMP || tmpdir(), `kube-prepull-${randomUUID()}.json`);
  const settings = () => readSettings(given, mistake);
  const { report, exitCode } = await execute(MODE_TABLE, {
    settings,
    given,
    reportPath,
    reporter: actionsReporter(),
    entry: { leftovers: savedLeftovers() },
  });
  await publishOutputs(report, reportPath);
  if (report.result === 'pulled') (await import('./downloads/post-step.ts')).savePull(report);
  process.exitCode = exitCode;
}

void main();
