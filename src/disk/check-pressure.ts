// After a pull: fails the nodes that it has brought under disk pressure, and waits for their word only where in doubt.
import { ignoreForbidden } from '../cluster/errors.ts';
import { groupBy, unique } from '../collections.ts';
import type { Problem } from '../errors.ts';
import { formatList } from '../format.ts';
import { matchesNode } from '../plan/match.ts';
import type { Image } from '../plan/plan.ts';
import { containerName, namePrefix } from '../puller/names.ts';
import type { Run } from '../run/run.ts';
import type { PullOutcome } from '../status/wait.ts';
import type { RoomCheck } from './check-space.ts';
import { isClearOfPressure, isTiny } from './fit.ts';
import { type DiskNode, listDiskNodes } from './nodes.ts';
import { probeNodes } from './probe-nodes.ts';

/** A kubelet looks at its disks every 10 s, and writes its status every 10 s. */
const KUBELET_SECONDS = 25;
const POLL_SECONDS = 2;
const REASON = 'the node reports DiskPressure';

/** How many bytes a kubelet says that it downloaded for an image. Before Kubernetes 1.30 none gives a size. */
async function reportedDownloads(
  run: Run,
  { cluster, target }: RoomCheck,
): Promise<(node: string, image: Image) => number | undefined> {
  const prefix = `${namePrefix(target.location.id)}-`;
  const events = await cluster
    .list(
      run,
      'events',
      target.namespace,
      { fieldSelector: 'reason=Pulled' },
      ({ involvedObject, source, message = '' }) => ({
        isOurs: involvedObject.name?.startsWith(prefix),
        key: `${source?.host} ${involvedObject.fieldPath}`,
        bytes: /already present/.test(message)
          ? 0
          : Number(/Image size: (\d+)/.exec(message)?.[1] ?? Number.POSITIVE_INFINITY),
      }),
    )
    .catch(ignoreForbidden);
  const byKey = groupBy(events?.filter(({ isOurs }) => isOurs) ?? [], ({ key }) => key);
  return (node, image) =>
    byKey
      .get(`${node} spec.containers{${containerName(image)}}`)
      ?.reduce((most, { bytes }) => Math.max(most, bytes), 0);
}

/** The nodes whose kubelets may yet report pressure. */
async function nodesInDoubt(run: Run, check: RoomCheck, nodes: readonly DiskNode[]): Promise<DiskNode[]> {
  const withDisks = nodes.filter(({ disk }) => disk);
  if (withDisks.length === 0) return [];
  const reported = await reportedDownloads(run, check);
  const { layers } = check.target.resolver;
  const large = withDisks.filter((node) => {
    const bytesOf = (image: Image) =>
      reported(node.info.name, image) ?? layers.bytes(image.ref, node.architecture) ?? Number.POSITIVE_INFINITY;
    return !isTiny(
      node,
      node.lacking.reduce((sum, image) => sum + bytesOf(image), 0),
    );
  });
  if (large.length === 0) return [];
  const answers = await probeNodes(run, check, large);
  return large.filter((node) => {
    const measurement = answers.get(node.info.name)?.measurement;
    return !measurement || !isClearOfPressure(node, measurement);
  });
}

async function nodesUnderPressure(run: Run, check: RoomCheck, names: ReadonlySet<string>): Promise<string[]> {
  const { clock, log } = run;
  const list = async () => (await listDiskNodes(run, check.cluster, check.target.plan)) ?? [];
  const pressed = (nodes: readonly DiskNode[]) =>
    nodes.filter(({ info }) => names.has(info.name) && info.hasDiskPressure).map(({ info }) => info.name);
  const until = clock.now() + KUBELET_SECONDS;
  const nodes = await list();
  if (pressed(nodes).length > 0) return pressed(nodes);

  // What matters is what each node lacked before the pull. One that has joined since lacked everything.
  const before = new Map(check.nodes.map((node) => [node.info.name, node]));
  const pulled = nodes
    .filter(({ info }) => names.has(info.name))
    .map((node) => before.get(node.info.name) ?? { ...node, lacking: check.target.plan.images });
  const inDoubt = await nodesInDoubt(run, { ...check, nodes }, pulled);
  if (inDoubt.length === 0) return [];
  log.info(
    `Waiting to see whether the pull has caused disk pressure on ${formatList(inDoubt.map(({ info }) => info.name))}`,
  );
  for (;;) {
    const found = pressed(await list());
    if (found.length > 0 || clock.now() >= until) return found;
    await clock.sleep(POLL_SECONDS, run.signal);
  }
}

/** A node may come to match a group during the pull, as when a taint lifts. Its room for that group was not judged. */
function withLateGroups(check: RoomCheck, { groupNodes }: PullOutcome): RoomCheck {
  const members = [...groupNodes].map(([group, names]) => ({ group, names: new Set(names) }));
  const safe = new Set(check.safe);
  const nodes = check.nodes.map((node) => {
    const { info } = node;
    const late = members.filter(({ group, names }) => names.has(info.name) && !matchesNode(group.placement, info));
    if (late.length === 0) return node;
    safe.delete(info.name);
    return { ...node, lacking: unique([...node.lacking, ...late.flatMap(({ group }) => group.images)]) };
  });
  return { ...check, nodes, safe };
}

/** Such a node's kubelet will evict pods and delete the images, so it must not count as warm. */
export async function checkPressure(
  run: Run,
  before: RoomCheck | undefined,
  outcome: PullOutcome,
): Promise<PullOutcome> {
  if (!before || outcome.problems.length > 0) return outcome;
  const check = withLateGroups(before, outcome);
  const atRisk = outcome.nodes.filter(({ name, state }) => state === 'ready' && !check.safe.has(name));
  const names = atRisk.length > 0 ? await nodesUnderPressure(run, check, new Set(atRisk.map(({ name }) => name))) : [];
  if (names.length === 0) return outcome;
  const problem: Problem = {
    cause: 'disk-full',
    nodes: names.sort(),
    message: 'the disk is past its eviction threshold after the pull, so the images will not stay',
    detail: REASON,
    fix: 'free or enlarge the disk, or leave out images with exclude or nodes with node-selector',
  };
  const nodes = outcome.nodes.map((node) =>
    names.includes(node.name) ? { ...node, state: 'failed' as const, reason: REASON, seconds: null } : node,
  );
  return { ...outcome, problems: [problem], nodes };
}
