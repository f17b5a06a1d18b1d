// Chooses the nodes on which new images are held after a pull, and for how long.

import { CLUSTER_SCOPE, type Cluster } from '../cluster/cluster.ts';
import { type NodeInfo, poolOf } from '../cluster/nodes.ts';
import { groupBy } from '../collections.ts';
import type { RunContext } from '../context.ts';
import type { Survey } from '../disk/need.ts';
import { growthByNode } from '../disk/pressure.ts';
import { withCancellation } from '../io/cancellation.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import { asString, getPath } from '../yaml/fields.ts';

export interface Hold {
  readonly nodes: readonly string[];
  readonly seconds: number;
  /** Why, where no one asked for it. */
  readonly reason: string | undefined;
}

/** A kubelet looks for unused images every five minutes. One that it has seen in use gets the full age, and goes last. */
const ONE_ROUND_SECONDS = 360;
/** By default it starts to delete them at 85% used, and goes on down to 80%. */
const NEAR_COLLECTION_SHARE = 0.2;
const MAX_POOLS_ASKED = 20;
const ASKING = { seconds: 2, reason: new Error('no kubelet answered') };

async function mayProxy(ctx: RunContext, cluster: Cluster): Promise<boolean | undefined> {
  const spec = { resourceAttributes: { verb: 'get', resource: 'nodes', subresource: 'proxy' } };
  return (await cluster.create(ctx, 'selfsubjectaccessreviews', CLUSTER_SCOPE, { spec }))?.status?.allowed;
}

/** The nodes of each pool whose first kubelet has `imageMaximumGCAge`. Few accounts may ask, and any error is a no. */
async function nodesWithMaximumAge(run: Run, cluster: Cluster, nodes: readonly NodeInfo[]): Promise<string[]> {
  const found: string[] = [];
  await withCancellation(run.signal, ASKING, async (signal) => {
    const ctx = { ...run, signal, log: { ...run.log, info() {}, warn() {} } };
    // A refused request to a kubelet would look like a break-in in an audit log.
    if (nodes.length === 0 || !(await mayProxy(ctx, cluster))) return;
    const ask = async (pool: readonly [NodeInfo, ...NodeInfo[]]) => {
      const path = `/api/v1/nodes/${encodeURIComponent(pool[0].name)}/proxy/configz`;
      const age = getPath(await cluster.getRaw(ctx, path, 'application/json'), 'kubeletconfig', 'imageMaximumGCAge');
      if (/[1-9]/.test(asString(age) ?? '')) found.push(...pool.map(({ name }) => name));
    };
    await Promise.allSettled([...groupBy(nodes, poolOf).values()].slice(0, MAX_POOLS_ASKED).map(ask));
  }).catch(() => {});
  return found;
}

export interface HoldChoice {
  /** Whether images are held however much room the disks have. */
  readonly isCertain: () => Promise<boolean>;
  readonly after: (outcome: PullOutcome) => Promise<Hold>;
}

/** Call it before the pull, so that the kubelets answer meanwhile. */
export function chooseHold(run: Run, cluster: Cluster, survey: Survey): HoldChoice {
  const { hold } = run.settings;
  const cold = survey.nodes?.filter(({ unlisted, info }) => unlisted.length > 0 && info.isReady) ?? [];
  const asked = nodesWithMaximumAge(run, cluster, hold === 'auto' ? cold.map(({ info }) => info) : []);
  const after = async (outcome: PullOutcome) => {
    const ready = outcome.nodes.filter(({ state }) => state === 'ready').map(({ name }) => name);
    if (hold !== 'auto') return { nodes: hold > 0 ? ready : [], seconds: hold, reason: undefined };
    const growths = growthByNode(survey, outcome, Number.POSITIVE_INFINITY);
    const nearlyFull = ready.filter((name) => {
      const [disk, growth] = [outcome.disks?.get(name), growths.get(name)];
      return disk && growth && disk.free - growth.likely < disk.size * NEAR_COLLECTION_SHARE;
    });
    const atRisk = new Set([...nearlyFull, ...(await asked)]);
    const reason = nearlyFull.length > 0 ? 'a disk is over 80% full' : 'a kubelet has imageMaximumGCAge';
    return { nodes: ready.filter((name) => atRisk.has(name)), seconds: ONE_ROUND_SECONDS, reason };
  };
  return { after, isCertain: async () => (hold === 'auto' ? (await asked).length > 0 : hold > 0) };
}
