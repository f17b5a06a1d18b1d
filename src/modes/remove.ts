import { count } from '../base/text.ts';
import { idOf } from '../options/settings.ts';
import { uninstall } from '../puller/lasting.ts';
import { eraseRecord } from '../record/erase.ts';
import { clusterOf } from './prepare.ts';
import type { Ending, Run } from './run.ts';

export async function remove(run: Run): Promise<Ending> {
  const cluster = clusterOf(run);
  const id = idOf(run.settings);
  run.log.phase('Remove');
  const records = await eraseRecord(cluster, id, run.settings.configmap);
  const pullers = await uninstall(cluster, id);
  return { result: 'removed', reason: `${count(pullers, 'puller')} and ${count(records, 'record')} of id ${id}` };
}
