// An API server in memory, behind the product's own client, and a clock that jumps from one timer to the next.
import { PassThrough, Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Cluster } from '../../src/cluster/cluster.ts';
import { toApiError } from '../../src/cluster/errors.ts';

export function fakeClock() {
  let [time, timers] = [0, []];
  const at = (when, fire) => timers.push({ when, fire });
  return {
    at,
    now: () => time,
    sleep: (seconds, signal) =>
      new Promise((resolve, reject) => at(time + seconds, () => (signal.aborted ? reject(signal.reason) : resolve()))),
    /** Time passes only when all else has come to rest. */
    async run(work) {
      let isOver = false;
      const result = work.finally(() => {
        isOver = true;
      });
      result.catch(() => {});
      for (await nextTurn(); !isOver; await nextTurn()) {
        time = Math.max(time, Math.min(...timers.map(({ when }) => when)));
        const due = timers.filter(({ when }) => when <= time);
        timers = timers.filter(({ when }) => when > time);
        for (const { fire } of due) fire();
      }
      return result;
    },
  };
}

function isSelected(object, { labelSelector, fieldSelector }) {
  const holds = (selector, read) =>
    (selector?.split(',') ?? []).every((term) => {
      const [, key, not, value] = /^(.*?)(!?)=(.*)$/.exec(term);
      return (read(key) === value) !== Boolean(not);
    });
  const field = (path) => path.split('.').reduce((value, key) => value?.[key], object);
  return holds(labelSelector, (key) => object.metadata.labels?.[key]) && holds(fieldSelector, field);
}

function mergePatch(target, patch) {
  if (Array.isArray(patch) && patch[0]?.$patch) return target?.filter(({ name }) => name !== patch[0].name);
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** `forbidden` names the resources that may not be used. `lag` gives the seconds by which a resource's watch is late. */
export function fakeApi(clock, { forbidden = [], lag = {} }) {
  const [stored, changes, watchers, writes] = [new Map(), [], new Set(), []];
  const keyOf = (resource, { metadata }) => `${resource}/${metadata.namespace}/${metadata.name}`;
  const tell = (type, resource, object) => {
    const metadata = { ...object.metadata, resourceVersion: String(changes.length + 1) };
    changes.push({
      resource,
      object: structuredClone(object),
      line: JSON.stringify({ type, object: { ...object, metadata } }),
    });
    for (const watcher of watchers) watcher(changes.at(-1));
  };
  const api = {
    writes,
    all: (resource) => [...stored].filter(([key]) => key.startsWith(`${resource}/`)).map(([, { object }]) => object),
    /** Stores an object, and tells the watches if it has changed. */
    put(resource, object) {
      const [key, json] = [keyOf(resource, object), JSON.stringify(object)];
      const before = stored.get(key);
      stored.set(key, { object, json });
      if (before?.json !== json) tell(before ? 'MODIFIED' : 'ADDED', resource, object);
      return object;
    },
    remove: (resource, object) => stored.delete(keyOf(resource, object)) && tell('DELETED', resource, object),
    /** A pod that has a node goes only once its kubelet agrees. */
    delete(resource, object, gracePeriodSeconds) {
      const lingers = resource === 'pods' && object.spec.nodeName && gracePeriodSeconds !== 0;
      if (!lingers || object.status.phase === 'Failed') return api.remove(resource, object);
      object.metadata.deletionTimestamp ??= new Date(clock.now() * 1000).toISOString();
      return api.put(resource, object);
    },
  };

  function watch({ signal }, { resource, query }, isWanted) {
    const stream = Object.assign(new PassThrough(), { setTimeout() {} });
    const write = (line) => stream.destroyed || stream.write(`${line}\n`);
    const watcher = (change) =>
      change.resource === resource &&
      isWanted(change.object) &&
      clock.at(clock.now() + (lag[resource] ?? 0), () => write(change.line));
    changes.slice(Number(query.resourceVersion)).forEach(watcher);
    watchers.add(watcher);
    signal.addEventListener('abort', () => watchers.delete(watcher) && stream.destroy());
    return stream;
  }

  function answer(request, isWanted) {
    const { verb, resource, namespace, path } = request;
    const body = request.body && JSON.parse(JSON.stringify(request.body));
    if (verb === 'list')
      return { metadata: { resourceVersion: String(changes.length) }, items: api.all(resource).filter(isWanted) };
    const metadata = { namespace, name: body?.metadata?.name ?? path.split('/').at(-1) };
    const found = stored.get(keyOf(resource, { metadata }))?.object;
    if (Boolean(found) === (verb === 'create')) throw toApiError(found ? 409 : 404, '', request);
    if (verb === 'get') return found;
    writes.push({ verb, resource, namespace, at: clock.now() });
    if (verb === 'create')
      return api.put(
        resource,
        mergePatch(body, { metadata: { namespace, uid: `uid-${changes.length}`, generation: 1 } }),
      );
    if (verb === 'delete') return api.delete(resource, found, body.gracePeriodSeconds) ?? {};
    const generation = found.metadata.generation + 1;
    return api.put(resource, Object.assign(found, mergePatch(mergePatch(found, body), { metadata: { generation } })));
  }

  api.cluster = new Cluster({
    notePossibleRestart() {},
    async request(ctx, request, read) {
      ctx.signal.throwIfAborted();
      if (forbidden.includes(request.resource)) throw toApiError(403, 'forbidden', request);
      const isWanted = (object) => object.metadata.namespace === request.namespace && isSelected(object, request.query);
      if (request.verb === 'watch') return read(watch(ctx, request, isWanted));
      return read(Readable.from([Buffer.from(JSON.stringify(answer(request, isWanted)))]));
    },
  });
  return api;
}
