import { randomBytes } from 'node:crypto';
import { awaitPull, type Outcome, rulesOf } from '../awaiter/awaiter.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { listNodes } from '../cluster/nodes.ts';
import { isNew } from '../gate/gate.ts';
import { labelsOf, prefixFor, selectorOf } from '../puller/names.ts';
import { pullersFor } from '../puller/pullers.ts';
import { PullerRun } from '../puller/run.ts';
import { surroundingsOf } from '../puller/surroundings.ts';
import type { Consulted } from './consult.ts';
import type { Prepared } from './prepare.ts';
import type { Run } from './run.ts';
import { tidy } from './tidy.ts';

/** puller → awaiter → clean-up */
export async function pullImages(
  run: Run,
  cluster: Cluster,
  prepared: Prepared,
  { stored, seen }: Consulted,
): Promise<Outcome> {
  const { settings, log } = run;
  log.phase('Pull');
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
