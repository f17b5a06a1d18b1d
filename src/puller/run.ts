import { mapLimited, now, sleep } from '../base/async.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { Refusal, unless } from '../cluster/errors.ts';
import type { Metadata, Objects } from '../cluster/kinds.ts';
import type { Node } from '../cluster/nodes.ts';
import { ANYWHERE } from '../plan/placement.ts';
import type { Image } from '../plan/plan.ts';
import { labelsOf, PULLER_LABEL, type Trace } from './names.ts';
import { pinTo } from './pin.ts';
import type { Order, Puller } from './pullers.ts';
import { copiesOf, type Surroundings } from './surroundings.ts';
import { podTemplate } from './template.ts';

/** Lets the run end at its own deadline, with its own verdict, before the owner takes the pullers away. */
const OWNER_GRACE_SECONDS = 5;

/** With these, a node that is down gets a pod, through which it can be named when nodes cannot be read. */
const UNWELL = ['not-ready', 'unreachable', 'network-unavailable'].map(
  (taint) => ({ key: `node.kubernetes.io/${taint}`, operator: 'Exists', effect: 'NoSchedule' }) as const,
);

export interface RunOptions {
  readonly trace: Trace;
  readonly surroundings: Surroundings;
  readonly deadline: number;
  readonly inWaves: boolean;
  /** The images that the record holds. */
  readonly known: ReadonlySet<Image>;
  /** Called before the first object is created. */
  readonly beforeCreating: () => void;
}

/** Makes and changes the objects of one run. */
export class PullerRun {
  private owned: Promise<Metadata> | undefined;
  private readonly made = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly options: RunOptions,
  ) {}

  /** Creates a puller, or creates it again. `nodes` is undefined if they cannot be read. */
  async create(
    puller: Puller,
    order: Order,
    nodes: readonly Node[] | undefined,
  ): Promise<Objects['daemonsets'] | undefined> {
    if (this.made.has(puller.name)) {
      // Its owner may be what was deleted. The pause lets the garbage collector finish with that one's objects.
      this.made.clear();
      this.owned = sleep(1, this.cluster.transport.context.signal).then(() => this.prepare());
    }
    this.made.add(puller.name);
    this.owned ??= this.prepare();
    const spec = {
      selector: { matchLabels: this.podLabels(puller) },
      // A changed template must leave running pulls alone.
      updateStrategy: { type: 'OnDelete' },
      template: this.template(puller, order, nodes),
    };
    return this.cluster.create('daemonsets', { metadata: { ...(await this.owned), name: puller.name }, spec });
  }

  change(puller: Puller, order: Order, nodes: readonly Node[] | undefined): Promise<Objects['daemonsets'] | undefined> {
    const spec = { template: this.template(puller, order, nodes) };
    return this.cluster.patch('daemonsets', puller.name, { spec }).catch(unless(404));
  }

  async release(pods: readonly string[]): Promise<void> {
    await mapLimited(pods, 16, (pod) =>
      this.cluster.patch('pods', pod, { spec: { schedulingGates: null } }).catch(unless(404)),
    );
  }

  async replace(pods: readonly string[]): Promise<void> {
    // A DaemonSet waits seconds for a pod of its own to end, but replaces one that loses its label at once.
    const disown = { metadata: { labels: { [PULLER_LABEL]: null } } };
    await mapLimited(pods, 16, async (pod) => {
      await this.cluster.delete('pods', pod);
      await this.cluster.patch('pods', pod, disown).catch(unless(403, 404));
    });
  }

  private podLabels(puller: Puller): Record<string, string> {
    return { ...labelsOf(this.options.trace), [PULLER_LABEL]: puller.name };
  }

  private template(puller: Puller, order: Order, nodes: readonly Node[] | undefined) {
    const { surroundings, inWaves, known } = this.options;
    const { placement } = puller.group;
    return podTemplate(surroundings.style, {
      labels: this.podLabels(puller),
      images: order.images,
      known,
      placement: nodes ? placement : { ...placement, tolerations: [...placement.tolerations, ...UNWELL] },
      only: order.nodes ? pinTo(order.nodes, nodes ?? []) : [],
      secrets: surroundings.secretsOf(puller),
      isGated: inWaves,
    });
  }

  /** Creates the owner and the pull secrets, and returns the metadata of what it owns. */
  private async prepare(): Promise<Metadata> {
    const { trace, surroundings, beforeCreating } = this.options;
    beforeCreating();
    const uid = await this.createOwner();
    const ownerReferences = uid ? [{ apiVersion: 'batch/v1', kind: 'Job', name: trace.prefix, uid }] : undefined;
    const metadata = { labels: labelsOf(trace), ownerReferences };
    await Promise.all(
      copiesOf(surroundings, trace.prefix, metadata).map((copy) => this.cluster.create('secrets', copy)),
    );
    return metadata;
  }

  /** A Job that runs no pod. It deletes itself at the deadline, and so all that it owns, even if we are killed. */
  private async createOwner(): Promise<string | undefined> {
    const { trace, surroundings, deadline } = this.options;
    const labels = labelsOf(trace);
    const pod = { labels, images: [], placement: ANYWHERE, only: [], secrets: [], isGated: false };
    const { metadata, spec } = podTemplate(surroundings.style, pod);
    const job = {
      metadata: { name: trace.prefix, labels },
      spec: {
        parallelism: 0,
        completions: 1,
        activeDeadlineSeconds: Math.ceil(Math.max(deadline - now(), 0)) + OWNER_GRACE_SECONDS,
        ttlSecondsAfterFinished: 0,
        template: { metadata, spec: { containers: [], ...spec, restartPolicy: 'Never' } },
      },
    };
    try {
      const owner = (await this.cluster.create('jobs', job)) ?? (await this.cluster.get('jobs', trace.prefix));
      return owner?.metadata?.uid;
    } catch (error) {
      if (!(error instanceof Refusal) || error.isNamespaceMissing || error.status === 401) throw error;
      const why = error.isForbidden ? error.message : `${error.message} (${error.problems[0]?.detail})`;
      this.cluster.transport.context.log.warn(
        `${why}, so the puller has no owner Job and stays behind if this run is killed`,
      );
      return undefined;
    }
  }
}
