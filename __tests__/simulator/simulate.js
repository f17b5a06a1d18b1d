// Runs the real reconciler, writer and clean-up against a cluster in memory.
import { Failure } from '../../src/errors.ts';
import { ANYWHERE } from '../../src/plan/placement.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { selectNeeds } from '../../src/plan/select.ts';
import { runLabels, toLabelSelector } from '../../src/puller/names.ts';
import { splitIntoPullers } from '../../src/puller/pullers.ts';
import { cleanUp } from '../../src/reconciler/clean-up.ts';
import { reconcile } from '../../src/reconciler/reconcile.ts';
import { rolloutPolicies } from '../../src/reconciler/rollout.ts';
import { PullerWriter } from '../../src/reconciler/writer.ts';
import { fakeApi, fakeClock } from './api.js';
import { controllers } from './controllers.js';
import { Machine } from './kubelet.js';

const TICK_SECONDS = 0.5;

export const count = (amount) => ({ kind: 'count', amount });
export const percent = (amount) => ({ kind: 'percent', amount });
export const imagesNamed = (length) => Array.from({ length }, (_, index) => `r.test/a:${index}`);

export function planOf(images, placement = ANYWHERE, digests = {}) {
  const needs = images.map((image) => ({ image, placement, from: 'test' }));
  const selected = selectNeeds(needs, { include: [], exclude: [], requirements: [], terms: [], tolerations: [] });
  return makePlan(selected.needs, new Map(Object.entries(digests)));
}

/**
 * `nodes` has the traits of each `Machine`, and `groups` the `images`, `nodeSelector` and `namespace` of each group.
 * `script` holds pairs of a time and what then happens to the world. The other options are those of the parts.
 */
export async function simulate({
  nodes,
  images = imagesNamed(1),
  groups = [{ images }],
  script = [],
  timeout = 900,
  ...options
}) {
  const clock = fakeClock();
  const api = fakeApi(clock, options);
  const machines = new Map();
  const world = {
    api,
    clock,
    machines,
    registry: options.registry,
    add: (name, traits) => machines.set(name, new Machine(world, name, traits)),
    change: (name, traits) => machines.get(name)?.change(traits),
    remove: (name) =>
      machines.delete(name) &&
      api.remove(
        'nodes',
        api.all('nodes').find(({ metadata }) => metadata.name === name),
      ),
  };
  for (const [name, traits] of Object.entries(nodes)) world.add(name, traits);
  options.before?.(world);
  for (const [time, happen] of script) clock.at(time, () => happen(world));

  const control = controllers(api, clock, machines, options);
  /** Each set of nodes that were downloading at one moment. */
  const waves = [];
  const tick = () => {
    for (const machine of machines.values()) machine.tick();
    control();
    const wave = [...machines.values()].filter(({ isDownloading }) => isDownloading).map(({ name }) => name);
    if (wave.length > 0 && String(wave) !== String(waves.at(-1))) waves.push(wave);
    clock.at(clock.now() + TICK_SECONDS, tick);
  };
  clock.at(TICK_SECONDS, tick);

  const { seedNodes, maxParallelNodes = percent(100), podsPerNode = 1, isAbsent, checkNamespace } = options;
  const policies = rolloutPolicies({ seedNodes, maxParallelNodes });
  const isGated = policies.length > 0;
  const parts = groups.map(({ images, nodeSelector = {}, namespace = 'home' }, index) => {
    const plan = planOf(images, { ...ANYWHERE, nodeSelector });
    return {
      namespace,
      plan,
      pullers: splitIntoPullers(plan, podsPerNode, (_, __, part) => `puller-${index}-${part}`),
    };
  });
  const scopes = [...new Set(parts.map(({ namespace }) => namespace))].map((namespace) => {
    const runRef = { namespace, id: 'id', run: 'run', prefix: 'puller', copies: 1 };
    const dependencies = {
      template: { helperImage: 'helper:1', overrides: {} },
      secretCopies: [{ type: 'Opaque', data: {} }],
      secretNamesOf: () => [],
    };
    const writer = new PullerWriter(api.cluster, {
      runRef,
      dependencies,
      isGated,
      recorded: new Set(),
      unstarted: new Set(),
      beforeCreating() {},
    });
    const pullers = parts.filter((part) => part.namespace === namespace).flatMap((part) => part.pullers);
    const selector = toLabelSelector(runLabels(runRef));
    return { namespace, runRef, writer, pullers, daemonSetSelector: selector, podSelector: selector };
  });

  const lines = [];
  const log = { info() {}, warn: (line) => lines.push(line), progress: ({ line }) => lines.push(line) };
  const controller = new AbortController();
  clock.at(timeout, () => controller.abort(new Failure({ cause: 'timeout', message: 'time is up' })));
  const ctx = { log, clock, signal: controller.signal, deadline: timeout };
  const waitOptions = { schedulingWait: 10, stragglerWait: 300, helperImage: 'helper:1', isGated, ...options };
  const pull = {
    groups: parts.flatMap(({ plan }) => plan.groups),
    scopes,
    options: waitOptions,
    isAbsent,
    checkNamespace,
  };
  const outcome = await clock.run(reconcile(ctx, api.cluster, pull, policies));
  const seconds = clock.now();
  const jobs = api.all('jobs').map(({ metadata }) => metadata.namespace);
  const held = new Map([...machines].map(([name, machine]) => [name, [...machine.images].sort()]));

  const after = { ...ctx, signal: new AbortController().signal };
  await clock.run(Promise.all(scopes.map(({ runRef }) => cleanUp(after, api.cluster, runRef, false))));
  return {
    ...outcome,
    causes: outcome.problems.map(({ cause }) => cause),
    states: Object.fromEntries(outcome.nodes.map(({ name, state, exempt }) => [name, exempt ?? state])),
    /** By living node, the images that it really holds. */
    held: Object.fromEntries(held),
    leftBehind: ['jobs', 'secrets', 'daemonsets', 'pods'].flatMap(api.all).map(({ metadata }) => metadata.name),
    writes: api.writes,
    seconds,
    jobs,
    waves,
    lines,
  };
}
