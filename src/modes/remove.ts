// Mode remove: deletes an id's pullers and its record.

import type { ClusterReader } from '../cluster/cluster.ts';
import { unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { findGuests } from '../continuous/guests.ts';
import { formatCount, formatList } from '../format.ts';
import { guestId } from '../puller/names.ts';
import { deletePullers, listPullerIds } from '../reconciler/owned-pullers.ts';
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
  const { guests } = await readTarget(run, home, {
    allowsNoImages: 'always',
    ignoresPlacement: true,
    ignoresRecord: true,
  });
  return guests.map(({ namespace }) => namespace);
}

export async function remove(run: Run): Promise<ModeResult> {
  const { cluster, namespace } = await connectForRun(run);
  const owner = recordOptionsOf(run.settings, namespace);
  const named = await namespacesInSources(run, namespace);
  run.log.phase('Remove');
  // The run's own record goes last, as it names the hubs' namespaces.
  const copies = await deleteHubRecords(run, cluster, owner, guestId(owner.id, namespace));
  const records = copies + (await deleteRecord(run, cluster, owner));
  let pullers = 0;
  for (const one of [owner, ...(await findGuests(run, cluster, owner, named))]) {
    pullers += await deletePullers(run, cluster, one);
  }
  if (records + pullers === 0) await warnOfUnknownId(run, cluster, owner);
  return {
    result: 'removed',
    reason: `${formatCount(pullers, 'puller')} and ${formatCount(records, 'record')} of id ${owner.id}`,
  };
}
