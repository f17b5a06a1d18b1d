// The expansion loop: renders what stands for other objects, turn by turn, and hands all the rest to the readers.
import { availableParallelism } from 'node:os';
import { pMapIterable } from 'p-map';
import type { RunContext } from '../context.ts';
import { badInput, Failure } from '../errors.ts';
import { giveWay, withCancellation } from '../io/cancellation.ts';
import { LIMITS } from '../limits.ts';
import { CannotRender, type Unrendered } from './cannot-render.ts';
import { CRD_KIND, SourceApis } from './charts/apis.ts';
import type { KindTable } from './kinds.ts';
import { isIgnored } from './kinds.ts';
import { ObjectIndex } from './object-index.ts';
import { titleOf } from './objects.ts';
import type { SourceOptions } from './options.ts';
import { READER_LOOKUPS, RenderingReader } from './readers/read-rendering.ts';
import type { Renderer, RenderOutput } from './renderers/renderer.ts';
import type { FoundObject, ListWording, ObjectContext, Rendering } from './rendering.ts';
import { nextTurn, type Waiting } from './schedule.ts';
import type { Workspace } from './workspace.ts';

/** Renders something that the options name. */
export type RootSource = (ctx: RunContext) => Promise<readonly RenderOutput[]>;

/** One call of a renderer. Tasks form a tree, which gives the results in input order. */
interface Task {
  readonly render: RootSource;
  readonly chain: readonly FoundObject[];
  readonly results: ScannedRendering[];
}

export interface ScannedRendering {
  readonly context: ObjectContext;
  readonly reader: RenderingReader;
  readonly children: readonly (Task & Waiting)[];
}

/** What a survey learnt of the manifests. */
export interface Survey {
  readonly index: ObjectIndex;
  /** The folders of the charts that make Applications, and that nothing surveyed installs. */
  readonly unreachedCharts: readonly string[];
  /**
   * A file or kustomization that applies itself, as a bootstrap does, is read as it is applied. Of its own objects,
   * those that lead back to it are `seeds`, and the rest are `repeated`.
   */
  roleOf(object: FoundObject): 'seed' | 'repeated' | undefined;
}

export type Pass =
  | { readonly kind: 'read'; readonly survey?: Survey | undefined }
  /** Only follows folders, to learn which are reached. What is wrong is left for the reading pass to report. */
  | { readonly kind: 'survey'; readonly onReach: (path: string, chain: readonly FoundObject[]) => void };

/** A render waits for the network as much as it computes, and each Helm takes tens of megabytes. */
function maxParallelRenders(): number {
  return Math.min(Math.max(availableParallelism(), 3), 4);
}

export class Expansion {
  readonly allSources: ObjectIndex;
  readonly unrendered: Unrendered[] = [];
  /** The paths that renderers took care of in a reading pass. */
  readonly reached = new Set<string>();
  /** By subject. */
  readonly warnings = new Map<string, string>();
  readonly listWarnings = new Map<ListWording, Set<string>>();
  private readonly survey: Survey | undefined;
  private readonly identities = new Set<string>();
  private taskCount = 0;

  constructor(
    readonly options: SourceOptions,
    private readonly renderers: KindTable<Renderer>,
    private readonly workspace: Workspace,
    private readonly pass: Pass,
  ) {
    this.allSources = this.newIndex();
    this.survey = pass.kind === 'read' ? pass.survey : undefined;
  }

  /** Gives every rendering, each before those that its objects led to. */
  async run(ctx: RunContext, sources: readonly RootSource[]): Promise<ScannedRendering[]> {
    const roots = sources.map((render): Task => ({ render, chain: [], results: [] }));
    // When one render fails, this signal ends those that are still running.
    await withCancellation(ctx.signal, undefined, async (signal) => {
      let waiting = await this.runTurn({ ...ctx, signal }, roots);
      while (waiting.length > 0) {
        const { now, later } = nextTurn(waiting, this.survey?.index);
        const firstMet = now.filter((task) => this.claimIdentity(task));
        waiting = [...later, ...(await this.runTurn({ ...ctx, signal }, firstMet))];
      }
    });
    const depthFirst = (tasks: readonly Task[]): ScannedRendering[] =>
      tasks.flatMap((task) => task.results).flatMap((result) => [result, ...depthFirst(result.children)]);
    return depthFirst(roots);
  }

  /**
   * Renders side by side, but scans in input order, so that neither the result nor the first error depends on which
   * render ends first. Returns the tasks that it led to.
   */
  private async runTurn(ctx: RunContext, tasks: readonly Task[]): Promise<(Task & Waiting)[]> {
    const concurrency = maxParallelRenders();
    const render = async (task: Task) => {
      const [outcome] = await Promise.allSettled([giveWay(ctx.signal).then(() => task.render(ctx))]);
      return { task, outcome };
    };
    for await (const { task, outcome } of pMapIterable(tasks, render, { concurrency, backpressure: 8 * concurrency })) {
      try {
        if (outcome.status === 'rejected') throw outcome.reason;
        for (const output of outcome.value) task.results.push(await this.scan(ctx, { ...output, chain: task.chain }));
      } catch (error) {
        ctx.signal.throwIfAborted();
        const object = task.chain.at(-1);
        if (error instanceof CannotRender && object) this.unrendered.push({ object, error });
        else if (this.pass.kind === 'read' || !(error instanceof Failure)) throw error;
      }
    }
    const results = tasks.flatMap((task) => task.results);
    for (const { context } of results) this.allSources.addAll(context.siblings);
    return results.flatMap(({ children }) => children);
  }

  private newIndex(): ObjectIndex {
    return new ObjectIndex([...READER_LOOKUPS, ...this.renderers.lookups], this.options.namespace);
  }

  /** The one pass over a rendering's objects. */
  private async scan({ signal }: RunContext, { objects, ...rendering }: Rendering): Promise<ScannedRendering> {
    const { options, workspace, allSources, warnings, listWarnings, pass } = this;
    const context: ObjectContext = {
      options,
      rendering,
      siblings: this.newIndex(),
      allSources,
      workspace,
      reach: (path) => void this.reached.add(path),
      warnOnce: (line, subject = line) => void warnings.set(subject, warnings.get(subject) ?? line),
      warnOfAll: (wording, item) => void listWarnings.set(wording, (listWarnings.get(wording) ?? new Set()).add(item)),
    };
    const reader = new RenderingReader(context);
    const children: (Task & Waiting)[] = [];
    for (const written of objects) {
      await giveWay(signal);
      if (written.kind === CRD_KIND) SourceApis.of(workspace).definitions.add(written.source);
      if (isIgnored(options.ignoreKinds, written)) continue;
      // A spread that adds a field gives each object a hidden class of its own in V8, which slows all that reads it.
      const object = Object.assign({}, written, {
        namespace: written.namespace ?? rendering.namespace,
        chain: rendering.chain,
      });
      const role = this.survey?.roleOf(object);
      if (role === 'repeated') continue;
      context.siblings.add(object);
      const renderer = this.renderers.entryFor(object);
      if (renderer && (pass.kind === 'read' || renderer.readsFolders)) {
        // What a seed looks up may be among the objects that it is about to apply.
        const index = role === 'seed' && this.survey ? this.survey.index : allSources;
        children.push(this.newTask(renderer, object, { ...context, allSources: index }));
      } else if (pass.kind === 'read') reader.add(object);
    }
    return { context, reader, children };
  }

  /** False if an object with this identity has been met before. */
  private claimIdentity({ renderer, object, context }: Waiting): boolean {
    const identity = renderer.identity?.(object, context);
    if (identity === undefined) return true;
    if (this.identities.has(identity)) return false;
    this.identities.add(identity);
    return true;
  }

  private newTask(renderer: Renderer, object: FoundObject, shared: ObjectContext): Task & Waiting {
    const chain = [...shared.rendering.chain, object];
    this.taskCount += 1;
    if (chain.length > LIMITS.renderDepth) {
      throw badInput(
        `${titleOf(object)} lies more than ${LIMITS.renderDepth} renderings deep`,
        'check for a chart or folder that installs itself',
      );
    }
    if (this.taskCount > LIMITS.renderings) {
      throw badInput(
        `at ${titleOf(object)}, the sources are past the limit of ${LIMITS.renderings} objects to render`,
        'check for a chart or folder that installs itself, or split the deploy over several ids',
      );
    }
    const { pass } = this;
    const context = pass.kind === 'survey' ? { ...shared, reach: (path: string) => pass.onReach(path, chain) } : shared;
    return { renderer, object, context, render: (ctx) => renderer.render(ctx, object, context), chain, results: [] };
  }
}
