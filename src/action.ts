import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import { messageOf } from './base/problem.ts';
import { maskKubeconfig } from './cluster/connect.ts';
import { execute } from './modes/execute.ts';
import { tidyAfterwards } from './modes/tidy.ts';
import { readSettings } from './options/settings.ts';
import { readInputs } from './options/variables.ts';
import { actionsScreen, publish } from './report/actions.ts';
import { RunLog } from './report/screen.ts';

const { given, mistake } = readInputs(process.env);
const settings = () => readSettings(given, mistake);

async function main(): Promise<void> {
  core.saveState('began', 'true');
  maskKubeconfig(given.get('kubeconfig')?.[0] ?? '', core.setSecret);
  const reportPath =
    given.get('report')?.[0]?.trim() || join(process.env.RUNNER_TEMP || tmpdir(), `kube-prepull-${randomUUID()}.json`);
  const host = { remember: (trace: unknown) => core.saveState('trace', trace) };
  const { report, exitCode } = await execute({ settings, reportPath, screen: actionsScreen(), host });
  await publish(report, reportPath);
  process.exitCode = exitCode;
}

/** It never fails the job: the owner Job is still there to clean up. */
async function post(): Promise<void> {
  const trace = core.getState('trace');
  const log = new RunLog(actionsScreen());
  if (!trace) log.info('Nothing is left to clean up');
  else await tidyAfterwards(settings(), JSON.parse(trace), log).catch((error) => log.warn(messageOf(error)));
  log.close();
}

void (core.getState('began') ? post() : main());
