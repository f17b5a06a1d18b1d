// Asks the cluster what each workload's pod would be, by creating it with dryRun=All.
import pMap from 'p-map';
import type { ClusterReader } from '../cluster/cluster.ts';
import { ApiError } from '../cluster/errors.ts';
import type { Container, ObjectTypes } from '../cluster/resources.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Need, WorkloadPod } from '../plan/need.ts';
import { isLabelKey, isLabelValue } from '../plan/placement.ts';
import { containerImages } from '../sources/pod.ts';
import { asList, asMap, asString } from '../yaml/fields.ts';

export type Pod = ObjectTypes['pods'];

/** The pod as it was sent and as admission left it, or why the cluster did not say. */
export type Answer = { readonly sent: Pod; readonly admitted: Pod } | string;

const REQUESTS = { concurrency: 8 };

/** A custom resource may leave its containers unnamed, keep images elsewhere, or fill in a label later. */
function podFor(pod: WorkloadPod, needs: readonly Need[], namespace: string): Pod {
  const { labels, annotations, spec } = pod;
  const inSpec = containerImages(spec, String).map(({ image }) => image);
  const elsewhere = unique(needs.map(({ image }) => image)).filter((image) => !inSpec.includes(image));
  const named = (containers: readonly unknown[], prefix: string) =>
    containers.map(asMap).map((container, index) => {
      const name = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.exec(asString(container.name) ?? '')?.[0];
      return { ...container, name: name ?? `${prefix}-${index}` };
    });
  const validLabels = Object.entries(labels).filter(([key, value]) => isLabelKey(key) && isLabelValue(value));
  return {
    metadata: {
      generateName: `${
        pod.name
          .toLowerCase()
          .replace(/[^a-z0-9]+/g, '-')
          .replace(/^-/, '')
          .slice(0, 50) || 'pod'
      }-`,
      namespace: pod.namespace ?? namespace,
      labels: Object.fromEntries(validLabels),
      annotations,
    },
    spec: {
      ...spec,
      initContainers: named(asList(spec.initContainers), 'init'),
      containers: named([...asList(spec.containers), ...elsewhere.map((image) => ({ image }))], 'container'),
    },
  };
}

/** Why no other pod of the namespace would be answered either. A missing ServiceAccount is a 403 as well. */
function namespaceRefusal({ isNamespaceMissing, status, problems }: ApiError): string | undefined {
  if (isNamespaceMissing) return 'the namespace does not exist yet';
  if (status === 500) return problems[0]?.detail;
  return /cannot create resource/.test(problems[0]?.detail ?? '') ? 'this account may not create pods' : undefined;
}

const NO_RESOURCES = { cpu: '0', memory: '0' };

/** The pod without what the deploy itself is about to create, or to free by replacing its old pods. */
function withoutObstacle(spec: Pod['spec'], detail: string): Pod['spec'] {
  if (!spec) return spec;
  if (/service ?account \S+ (?:was )?not found/i.test(detail)) {
    // A pod that lists no pull secret would be given those of the default account.
    return { ...spec, serviceAccountName: undefined, imagePullSecrets: spec.imagePullSecrets ?? [{ name: 'none' }] };
  }
  if (/no PriorityClass with name/.test(detail)) return { ...spec, priorityClassName: undefined };
  if (!/(?:exceeded|failed) quota/.test(detail)) return spec;
  const small = (container: Container) => {
    const { requests, limits } = container.resources ?? {};
    const resources = { requests: { ...requests, ...NO_RESOURCES }, limits: { ...limits, ...NO_RESOURCES } };
    return { ...container, resources };
  };
  return { ...spec, initContainers: spec.initContainers?.map(small), containers: spec.containers.map(small) };
}

/** Equal templates are sent once. `namespace` is that of the pods that name none. */
export async function dryRunPods(
  ctx: RunContext,
  cluster: ClusterReader,
  needsByPod: ReadonlyMap<WorkloadPod, readonly Need[]>,
  namespace: string,
): Promise<Map<WorkloadPod, Answer>> {
  const templates = groupBy(
    [...needsByPod].map(([pod, needs]) => ({ pod, sent: podFor(pod, needs, namespace) })),
    ({ sent }) => JSON.stringify([{ ...sent.metadata, generateName: undefined }, sent.spec]),
  );
  const refusals = new Map<string | undefined, string>();
  const ask = async (sent: Pod): Promise<Answer> => {
    const own = sent.metadata?.namespace;
    try {
      return refusals.get(own) ?? { sent, admitted: await cluster.dryRunCreate(ctx, 'pods', own, sent) };
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 401) throw error;
      const detail = error.problems[0]?.detail?.replace(/^pods? "[^"]*" is /i, '') ?? error.message;
      const spec = withoutObstacle(sent.spec, detail);
      if (JSON.stringify(spec) !== JSON.stringify(sent.spec)) return ask({ ...sent, spec });
      const refusal = namespaceRefusal(error);
      if (refusal) refusals.set(own, refusal);
      return refusal ?? detail;
    }
  };
  const answers = new Map<WorkloadPod, Answer>();
  await pMap(
    templates.values(),
    async (same) => {
      const answer = await ask(same[0].sent);
      for (const { pod } of same) answers.set(pod, answer);
    },
    REQUESTS,
  );
  return answers;
}
