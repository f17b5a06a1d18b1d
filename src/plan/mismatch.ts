// Says what keeps the nearest nodes out of a placement that matches none.

import { groupBy } from '../collections.ts';
import { formatList } from '../format.ts';
import { matchesNode, offers, type SchedulableNode, selectsNode } from './match.ts';
import { ANYWHERE, formatSelector, formatTaint, OS_LABEL, type Placement, type Term } from './placement.ts';

/** Each label, taint and resource by which the node misses the placement, in words. */
function obstacles(placement: Placement, node: SchedulableNode): string[] {
  const untainted = { ...node, taints: [] };
  const isMet = (part: Partial<Placement>) => matchesNode({ ...ANYWHERE, ...part }, untainted);
  const unmetIn = ({ matchExpressions = [], matchFields = [] }: Term) => [
    ...matchExpressions
      .filter((requirement) => !isMet({ nodeSelectorTerms: [{ matchExpressions: [requirement] }] }))
      .map((requirement) => `the label selector ${formatSelector([requirement])}`),
    ...matchFields
      .filter((requirement) => !isMet({ nodeSelectorTerms: [{ matchFields: [requirement] }] }))
      .map((requirement) => `the field selector ${formatSelector([requirement])}`),
  ];
  const [nearestTerm = []] = placement.nodeSelectorTerms.map(unmetIn).sort((a, b) => a.length - b.length);
  const labels = Object.entries(placement.nodeSelector)
    .filter(([key, value]) => !isMet({ nodeSelector: { [key]: value } }))
    .map(([key, value]) => `the missing label ${key}=${value}`);
  const resources = placement.resources
    .filter((name) => !offers(placement, node, name))
    .map((name) => `the missing resource ${name}`);
  const taints = node.taints
    .filter((taint) => !matchesNode({ ...ANYWHERE, tolerations: placement.tolerations }, { ...node, taints: [taint] }))
    .map((taint) => `the taint ${formatTaint(taint)}`);
  return [...labels, ...nearestTerm, ...resources, ...taints];
}

/** Undefined if there is no Linux node to compare with. */
export function explainMismatch(placement: Placement, nodes: readonly SchedulableNode[]): string | undefined {
  const misses = nodes
    .filter((node) => node.labels[OS_LABEL] === 'linux')
    .map((node) => ({
      name: node.name,
      obstacles: obstacles(placement, node),
      isSelected: selectsNode(placement, node),
    }))
    .filter(({ obstacles }) => obstacles.length > 0);
  const fewest = misses.reduce((least, { obstacles }) => Math.min(least, obstacles.length), Number.POSITIVE_INFINITY);
  const nearest = misses.filter(({ obstacles }) => obstacles.length === fewest);
  // A node that only a taint keeps out is most likely the one that was meant.
  nearest.sort((a, b) => Number(b.isSelected) - Number(a.isSelected));
  const byReason = [...groupBy(nearest, ({ obstacles }) => obstacles.join(' and '))];
  const sentences = byReason.slice(0, 3).map(([reason, same]) => {
    const names = formatList(same.map(({ name }) => name).sort());
    return `${names} ${same.length === 1 ? 'is' : 'are'} kept out by ${reason}`;
  });
  return sentences.join('; ') || undefined;
}
