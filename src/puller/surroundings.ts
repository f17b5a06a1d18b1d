import type { Log } from '../base/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { isForbidden, unlessForbidden } from '../cluster/errors.ts';
import { MANAGED_BY, MANAGER, type Metadata, type Objects } from '../cluster/kinds.ts';
import type { Settings } from '../options/table.ts';
import type { Hub, PullSecret } from '../sources/found.ts';
import { copyName } from './names.ts';
import type { PullSecrets } from './pull-secrets.ts';
import type { Puller } from './pullers.ts';
import type { Style } from './template.ts';

/** What pullers need around them, looked up before any is made. */
export interface Surroundings {
  readonly style: Style;
  /** The pull secrets to make under the run's own names. */
  readonly copies: readonly PullSecret[];
  readonly secretsOf: (puller: Puller) => readonly string[];
}

export async function ensureNamespace(cluster: Cluster): Promise<void> {
  // Someone who may not read namespaces may still work in one that exists.
  const isMissing = await cluster.get('namespaces', cluster.namespace).then((found) => !found, unlessForbidden);
  const metadata = { name: cluster.namespace, labels: { [MANAGED_BY]: MANAGER } };
  if (isMissing) await cluster.create('namespaces', { metadata });
}

/** A pod that names a PriorityClass that does not exist is rejected. */
async function usablePriorityClass(cluster: Cluster, name: string | undefined, log: Log): Promise<string | undefined> {
  if (!name) return undefined;
  try {
    if (await cluster.get('priorityclasses', name)) return name;
    log.warn(`the PriorityClass ${name} does not exist yet, so the puller runs without it`);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    log.warn(`${error.message}, so the puller runs without the PriorityClass ${name}`);
  }
  return undefined;
}

export async function surroundingsOf(
  cluster: Cluster,
  settings: Settings,
  { hubs, secrets }: { readonly hubs: readonly Hub[]; readonly secrets: PullSecrets },
  pullers: readonly Puller[],
  prefix: string,
): Promise<Surroundings> {
  const { log } = cluster.transport.context;
  const accessOf = (some: readonly Puller[]) =>
    secrets.accessFor(some.flatMap(({ images }) => images.map(({ ref }) => ref)));
  const { rendered: copies, elsewhere } = accessOf(pullers);
  for (const secret of elsewhere) {
    log.warn(
      `the pull secret ${secret} is in another namespace than the puller; copy it to ${cluster.namespace} and name it in image-pull-secrets`,
    );
  }
  const namesOf = async (puller: Puller) => {
    const access = accessOf([puller]);
    const copied = access.rendered.map((secret) => copyName(prefix, copies.indexOf(secret)));
    return [puller, [...copied, ...(await secrets.liveNames(cluster, access))]] as const;
  };
  const shape = hubs[0]?.shape;
  const [priorityClass, names] = await Promise.all([
    usablePriorityClass(cluster, shape?.priorityClass, log),
    Promise.all(pullers.map(namesOf)).then((entries) => new Map(entries)),
  ]);
  return {
    style: {
      helper: settings['helper-image'],
      shape: shape && { ...shape, priorityClass },
      overrides: settings['pod-overrides'] ?? {},
    },
    copies,
    secretsOf: (puller) => names.get(puller) ?? [],
  };
}

export function copiesOf({ copies }: Surroundings, prefix: string, metadata: Metadata): Objects['secrets'][] {
  return copies.map(({ type, data }, index) => ({
    metadata: { ...metadata, name: copyName(prefix, index) },
    type,
    data,
  }));
}
