import { randomBytes } from 'node:crypto';
import { awaitPull, type Outcome, rulesOf } from '../awaiter/awaiter.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { listNodes } from '../cluster/nodes.ts';
import { isNew } from '../gate/gate.ts';
import { labelsOf, prefixFor, selectorOf } from '../puller/names.ts';
import { pullersFor } from '../puller/pullers.ts';
import { PullerRun } from '../puller/run.ts';
import { ensureNamespace, surroundingsOf } from '../puller/surroundings.ts';
import { writeRecord } from '../record/write.ts';
import { conclude } from './conclude.ts';
import { type Consulted, consult, membersOf } from './consult.ts';
import { clusterOf, type Prepared, prepare } from './prepare.ts';
import type { Ending, Run } from './run.ts';
import { tidy } from './tidy.ts';

/** puller → awaiter → clean-up */
async function pullImages(
  run: Run,
  cluster: Cluster,
  prepared: Prepared,
  { stored, seen }: Consulted,
): Promise<Outcome> {
  const { settings, log } = run;
  const { plan, place, resolver } = prepared;
  if (resolver.inspectable(plan).length > 0)
    await resolver.checkPlatforms(plan, seen?.nodes ?? (await listNodes(cluster)) ?? []);

  const id = randomBytes(4).toString('hex');
  const prefix = prefixFor(place.id, plan.checksum.slice(0, 6), id);
  const known = new Set(plan.images.filter((image) => !isNew(image, stored.record)));
  const pullers = pullersFor(
    plan,
    settings['pods-per-node'],
    (_, group, part) => `${prefix}-${group}-${part}`,
    (image) => !known.has(image),
  );
  const surroundings = await surroundingsOf(cluster, settings, prepared, pullers, prefix);
  const trace = { namespace: cluster.namespace, id: place.id, run: id, prefix, copies: surroundings.copies.length };
  const selector = selectorOf(labelsOf(trace));
  const rules = rulesOf(settings, prepared.hubs);
  let hasCreated = false;
  const beforeCreating = () => {
    hasCreated = true;
    run.remember?.(trace);
  };
  let outcome: Outcome | undefined;
  try {
    outcome = await awaitPull(cluster, {
      groups: plan.groups,
      pullers,
      rules,
      daemonSetSelector: selector,
      podSelector: selector,
      holdings: seen?.holdings,
      maker: {
        kind: 'run',
        run: new PullerRun(cluster, {
          trace,
          surroundings,
          known,
          deadline: run.deadline,
          inWaves: rules.waves !== undefined,
          beforeCreating,
        }),
      },
      identify: (image, digest) => resolver.sameOn(image, digest),
    });
    return outcome;
  } finally {
    if (hasCreated) {
      log.phase('Clean up');
      log.info('Cleaning up');
      const allFinished = outcome?.problems.length === 0 && outcome.nodes.every(({ state }) => state === 'ready');
      const seconds = outcome?.problems[0]?.cause === 'cluster-unreachable' ? 0 : settings['api-wait'];
      if (await tidy(cluster, trace, allFinished, seconds)) run.remember?.(undefined);
    }
  }
}

function allHeld({ plan }: Prepared, { seen }: Consulted): Outcome {
  const members = membersOf(plan, seen?.nodes ?? []);
  const names = [...new Set([...members.values()].flat())];
  return { problems: [], members, nodes: names.map((name) => ({ name, state: 'ready', reason: null, seconds: 0 })) };
}

async function record(run: Run, cluster: Cluster, { plan, place }: Prepared, complete: boolean): Promise<void> {
  run.log.phase('Record');
  const images = plan.images.map((image) => image.fingerprint);
  const chartChecksum = place.chartKey ?? null;
  if (await writeRecord(cluster, place, { format: 1, checksum: plan.checksum, complete, chartChecksum, images })) {
    run.log.info(
      `Recorded ${plan.checksum.slice(0, 12)} in ConfigMap ${place.configMap}${complete ? '' : ', as incomplete'}`,
    );
  } else {
    run.log.warn(
      `nothing was recorded, as the hub's ConfigMap ${place.configMap} does not exist yet; the next run pulls again`,
    );
  }
}

/** sources → resolve → plan → gate → puller → awaiter → record */
export async function pull(run: Run): Promise<Ending> {
  const cluster = clusterOf(run);
  const prepared = await prepare(run, cluster.namespace, cluster);
  if (prepared.plan.images.length === 0) return { result: 'skipped', reason: 'there is no image to pull' };

  run.log.phase('Gate');
  const gate = await consult(run, cluster, prepared);
  const { reason, stored } = gate;
  run.log.info(`${gate.pull ? 'Pulling' : 'Not pulling'}: ${reason}`);
  if (!gate.pull && !gate.seen) return { result: 'skipped', reason };

  const isRecorded = !gate.pull && !gate.changed && stored.record?.complete;
  if (run.settings['create-namespace'] && !isRecorded) await ensureNamespace(cluster);
  if (gate.pull) run.log.phase('Pull');
  const outcome = gate.pull ? await pullImages(run, cluster, prepared, gate) : allHeld(prepared, gate);
  conclude(run, prepared.plan, outcome, stored);
  if (outcome.nodes.length === 0)
    return { result: 'skipped', reason: 'no node matches, so nothing was pulled or recorded' };

  if (!isRecorded)
    await record(
      run,
      cluster,
      prepared,
      outcome.nodes.every(({ state }) => state === 'ready'),
    );
  return { result: gate.pull ? 'pulled' : 'skipped', reason };
}
