// Turns a status into progress bars, what is being pulled now, and what else is waited for.
import { groupBy } from '../collections.ts';
import type { Progress } from '../context.ts';
import { formatCount, formatDuration, formatList, truncate } from '../format.ts';
import { describeNodes } from '../plan/placement.ts';
import type { CurrentPull, PullActivity } from './activity.ts';
import type { PullStatus } from './compute.ts';
import { type Verdict, worstByNode } from './conditions.ts';

const MAX_IMAGES = 3;
const MAX_REASONS = 2;

function nodeList(names: Iterable<string>): string {
  return formatList([...names].sort());
}

/** The image that has been under way for longest comes first. */
function pullingLines(pulls: readonly CurrentPull[], now: number): string[] {
  const oldestFirst = [...pulls].sort((a, b) => a.since - b.since);
  const byImage = [...groupBy(oldestFirst, ({ image }) => image)];
  const lines = byImage.slice(0, MAX_IMAGES).map(([image, own]) => {
    const nodes = new Set(own.map(({ node }) => node));
    const time = formatDuration(Math.round(now - own[0].since));
    return `pulling ${image.ref} for ${time} on ${formatCount(nodes.size, 'node')} (${nodeList(nodes)})`;
  });
  const rest = byImage.length - MAX_IMAGES;
  return rest > 0 ? [...lines, `pulling ${formatCount(rest, 'more image')}`] : lines;
}

function waitingLines(awaited: readonly Verdict[], pulls: readonly CurrentPull[], silenced: Set<string>): string[] {
  const named = new Set(pulls.map(({ node }) => node));
  const others = awaited.filter(({ node, reason }) => reason !== 'Pulling' || !named.has(node.name));
  const byMessage = groupBy(others, ({ node, reason, message }) => {
    if (reason !== 'Pulling') return truncate(message, 240);
    return silenced.has(node.name) ? 'pulling more images than a kubelet reports on' : 'working through the images';
  });
  const lines = [...byMessage].map(([message, own]) => `${nodeList(own.map(({ node }) => node.name))}: ${message}`);
  const rest = lines.length - MAX_REASONS;
  return rest > 0 ? [...lines.slice(0, MAX_REASONS), formatCount(rest, 'more reason')] : lines;
}

function tally(verdicts: readonly Verdict[]) {
  const nodes = groupBy(worstByNode(verdicts), ({ state }) => state);
  const total = [...nodes.values()].reduce((sum, own) => sum + own.length, 0);
  return { ready: nodes.get('ready')?.length ?? 0, excused: nodes.get('excused')?.length ?? 0, total };
}

export function progressOf({ groups, verdicts }: PullStatus, activity: PullActivity, now: number): Progress {
  const bars = groups.map(({ group, verdicts }) => ({ label: describeNodes(group.placement), ...tally(verdicts) }));
  const pending = verdicts.filter(({ state }) => state === 'pending');
  if (pending.length === 0) return { groups: bars, line: 'Waiting for the DaemonSet controller' };

  const byNode = groupBy(pending, ({ node }) => node.name);
  const pulls = activity
    .currentPulls()
    .filter(({ node, image }) => byNode.get(node)?.some(({ missing }) => missing.some(({ ref }) => ref === image.ref)));
  const details = [...pullingLines(pulls, now), ...waitingLines(worstByNode(pending), pulls, activity.silencedNodes())];
  const { ready, excused, total } = tally(verdicts);
  const count = `${ready}/${total} nodes done${excused > 0 ? `, ${excused} excused` : ''}`;
  return { groups: bars, line: [count, ...details].join('; '), details };
}
