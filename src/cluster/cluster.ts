// The Kubernetes API client: one that only reads, and one that also writes.

import type { IncomingMessage } from 'node:http';
import type { RunContext } from '../context.ts';
import { isMap, tryParseJson } from '../yaml/fields.ts';
import { ignoreStatus } from './errors.ts';
import { FIELD_MANAGER, type Metadata, type ObjectTypes, RESOURCES, type Resource } from './resources.ts';
import type { ApiRequest, Transport } from './transport.ts';

export interface Selectors {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface Page<T> {
  readonly items?: T[] | null;
  readonly metadata: {
    readonly continue?: string;
    readonly remainingItemCount?: number;
    readonly resourceVersion: string;
  };
}

export type Namespace = string | typeof CLUSTER_SCOPE;

/** In place of a namespace, for nodes and other objects that have none. */
export const CLUSTER_SCOPE = undefined;

const PAGE_SIZE = '250';
/** Nodes are large, and a page is held as text and objects at once. On 5,000 nodes this saves about 50 MB. */
const NODE_PAGE_SIZE = '100';
/** So many after the first page. */
const MANY_NODES = 400;

function requestFor(
  method: ApiRequest['method'],
  verb: string,
  resource: Resource,
  namespace: Namespace,
  name?: string,
): ApiRequest {
  const { apiVersion } = RESOURCES[resource];
  const parts = [...(namespace ? ['namespaces', namespace] : []), resource, ...(name ? [name] : [])];
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${parts.map(encodeURIComponent).join('/')}`;
  return { method, verb, resource, namespace, path };
}

function withTypeMeta<T extends object>(resource: Resource, object: T): T {
  const { apiVersion, kind } = RESOURCES[resource];
  return { apiVersion, kind, ...object };
}

/** Changes nothing. Plain JSON comes out, as the client library's typed models drop fields they do not know. */
export class ClusterReader {
  constructor(protected readonly transport: Transport) {}

  protected send<T>(ctx: RunContext, request: ApiRequest): Promise<T> {
    return this.transport.request(ctx, request, async (response) => {
      // As text, so that a large page is never held as bytes too.
      let text = '';
      for await (const chunk of response.setEncoding('utf8')) text += chunk;
      const value = tryParseJson(text);
      if (!isMap(value)) throw new Error('the answer is not from a Kubernetes API server');
      return value as T;
    });
  }

  /** For what is no object, such as `/version`. */
  getRaw(ctx: RunContext, path: string, accept: string): Promise<unknown> {
    const headers = { Accept: accept };
    return this.send(ctx, { method: 'GET', verb: 'get', resource: path, namespace: CLUSTER_SCOPE, path, headers });
  }

  get<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    name: string,
  ): Promise<ObjectTypes[R] | undefined> {
    return this.send<ObjectTypes[R]>(ctx, requestFor('GET', 'get', resource, namespace, name)).catch(ignoreStatus(404));
  }

  /** Page by page, so that a caller can keep a little of each of very many objects. */
  async *pages<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    selectors: Selectors,
  ): AsyncGenerator<Page<ObjectTypes[R]>> {
    let next: string | undefined;
    do {
      const query = { ...selectors, limit: resource === 'nodes' ? NODE_PAGE_SIZE : PAGE_SIZE, continue: next };
      const page = await this.send<Page<ObjectTypes[R]>>(ctx, {
        ...requestFor('GET', 'list', resource, namespace),
        query,
      });
      if (resource === 'nodes' && !next && (page.metadata.remainingItemCount ?? 0) >= MANY_NODES)
        await ctx.onLargeCluster?.();
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  async list<R extends Resource, T>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    selectors: Selectors,
    keep: (object: ObjectTypes[R]) => T,
  ): Promise<T[]> {
    const kept: T[] = [];
    for await (const page of this.pages(ctx, resource, namespace, selectors))
      kept.push(...(page.items ?? []).map(keep));
    return kept;
  }

  /** Opens one watch's stream. `listAndWatch` keeps one going. */
  watch(
    ctx: RunContext,
    resource: Resource,
    namespace: Namespace,
    query: ApiRequest['query'],
  ): Promise<IncomingMessage> {
    const request = { ...requestFor('GET', 'watch', resource, namespace), query: { ...query, watch: 'true' } };
    return this.transport.request(ctx, request, async (response) => response);
  }

  /** Gives or throws what a creation would, and stores nothing. */
  dryRunCreate<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    object: ObjectTypes[R],
  ): Promise<ObjectTypes[R]> {
    const request = requestFor('POST', 'create', resource, namespace);
    return this.send(ctx, { ...request, query: { dryRun: 'All' }, body: withTypeMeta(resource, object) });
  }

  warmUp(ctx: RunContext): void {
    this.transport.warmUp(ctx);
  }

  notePossibleRestart(ctx: RunContext): void {
    this.transport.notePossibleRestart(ctx);
  }
}

/** A client that can also write. */
export class Cluster extends ClusterReader {
  /** Undefined if it exists already, as it does when the reply to a first try was lost. */
  create<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    object: ObjectTypes[R],
  ): Promise<ObjectTypes[R] | undefined> {
    return this.send<ObjectTypes[R]>(ctx, {
      ...requestFor('POST', 'create', resource, namespace),
      query: { fieldManager: FIELD_MANAGER },
      body: withTypeMeta(resource, object),
    }).catch(ignoreStatus(409));
  }

  /** A JSON merge patch, or a strategic one, which can change one item of a list. */
  patch<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    name: string,
    body: object,
    type: 'merge' | 'strategic-merge' = 'merge',
  ): Promise<ObjectTypes[R]> {
    return this.send(ctx, {
      ...requestFor('PATCH', 'patch', resource, namespace, name),
      query: { fieldManager: FIELD_MANAGER },
      headers: { 'Content-Type': `application/${type}-patch+json` },
      body,
    });
  }

  /** A forced server-side apply, which creates what is missing. */
  apply<R extends Resource>(
    ctx: RunContext,
    resource: R,
    namespace: Namespace,
    object: { readonly metadata?: Metadata },
    fieldManager = FIELD_MANAGER,
  ): Promise<ObjectTypes[R]> {
    return this.send(ctx, {
      ...requestFor('PATCH', 'patch', resource, namespace, object.metadata?.name),
      query: { fieldManager, force: 'true' },
      headers: { 'Content-Type': 'application/apply-patch+yaml' },
      body: withTypeMeta(resource, object),
    });
  }

  /** Returns without waiting for what the object owns. */
  async delete(
    ctx: RunContext,
    resource: Resource,
    namespace: Namespace,
    name: string,
    options: object = {},
  ): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.send(ctx, { ...requestFor('DELETE', 'delete', resource, namespace, name), body }).catch(
      ignoreStatus(404),
    );
  }
}
