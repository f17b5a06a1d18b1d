// Mode remove: deletes an id's pullers and its record.

import type { ClusterReader } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { findGuests } from '../continuous/guests.ts';
import { Failure } from '../errors.ts';
import { formatCount, formatList } from '../format.ts';
import { guestId } from '../puller/names.ts';
import { deletePullers, listPullerIds, listPullers } from '../reconciler/owned-pullers.ts';
import { deleteHubRecords, deleteRecord, listRecordIds } from '../record/delete.ts';
import type { RecordOptions } from '../record/location.ts';
import { connectForRun, type ModeResult, type Run } from '../run/run.ts';
import { sourceOptionsOf } from '../run/source-options.ts';
import { recordOptionsOf } from '../run/stage-options.ts';
import { hasObjectSources } from '../sources/sources.ts';
import { readTarget } from '../target/target.ts';

async function warnOfUnknownId(ctx: RunContext, cluster: ClusterReader, options: RecordOptions): Promise<void> {
  const { id, namespace } = options;
  const found = await Promise.all([listPullerIds(ctx, cluster, namespace), listRecordIds(ctx, cluster, options)]);
  const ids = unique(found.flat()).sort();
  const nothing = `the id ${id} has no puller or record in namespace ${namespace}`;
  ctx.log.warn(
    ids.length > 0
      ? `${nothing}; set id to one that has: ${formatList(ids, 20)}`
      : `${nothing}, nor has any other; if it was not removed already, check namespace and context`,
  );
}

/** Sources are optional here. They serve where DaemonSets may not be listed in the whole cluster. */
async function namespacesInSources(run: Run, home: string): Promise<string[]> {
  const { settings } = run;
  if (
    settings['workload-namespaces'] === false ||
    !(settings['from-plan'] || hasObjectSources(sourceOptionsOf(settings, home)))
  )
    return [];
  try {
    const options = { allowsNoImages: 'always', ignoresPlacement: true, ignoresRecord: true } as const;
    return (await readTarget(run, home, options)).guests.map(({ namespace }) => namespace);
  } catch (error) {
    if (!(error instanceof Failure) || run.signal.aborted || settings['workload-namespaces']) throw error;
    run.log.warn(`pullers are looked for only in namespace ${home}, as the sources cannot be read: ${error.message}`);
    return [];
  }
}

export async function remove(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const owner = recordOptionsOf(run.settings, namespace);
  const guests = await findGuests(run, cluster, owner, () => namespacesInSources(run, namespace));
  run.log.phase('Remove');
  // The run's own record goes last, as it names the hubs' namespaces.
  const copies = await deleteHubRecords(run, cluster, owner, guestId(owner.id, namespace));
  const records = copies + (await deleteRecord(run, cluster, owner));
  let pullers = await deletePullers(run, cluster, owner);
  for (const guest of guests) {
    // Where the account may not even look, it has made none.
    const mayLook =
      run.settings['workload-namespaces'] || (await listPullers(run, cluster, guest).catch(ignoreForbidden));
    if (mayLook) pullers += await deletePullers(run, cluster, guest);
  }
  if (records + pullers === 0) await warnOfUnknownId(run, cluster, owner);
  return {
    result: 'removed',
    reason: `${formatCount(pullers, 'puller')} and ${formatCount(records, 'record')} of id ${owner.id}`,
  };
}
