// Says why a pull was slow, where the kubelets measured a reason that the cluster's owner can change.
import { formatBytes, formatDuration } from '../format.ts';
import type { Image } from '../plan/plan.ts';
import type { ImageTiming } from '../status/activity.ts';
import { shortReference } from './text.ts';

/** Less is not worth a change to a cluster. */
const SLOW_SECONDS = 20;
const CROWD = { nodes: 3, bytes: 100e6 };

/** Of two reasons, the one that cost more time. `isSeeded` if a few nodes already pull first. */
export function slownessOf(timings: ReadonlyMap<Image, ImageTiming>, isSeeded: boolean): string | null {
  const reasons = [...timings].flatMap(([{ ref }, { seconds, bytes = 0, queued, together }]) => {
    const name = shortReference(ref, 80);
    const isCrowded = !isSeeded && together >= CROWD.nodes && bytes >= CROWD.bytes;
    return [
      {
        cost: queued,
        text: `${name} waited ${formatDuration(Math.round(queued))} for a kubelet that was busy with other pulls. With serializeImagePulls: false, or a higher maxParallelImagePulls, it pulls several at once.`,
      },
      {
        cost: isCrowded ? seconds : 0,
        text: `${together} nodes fetched ${name} (${formatBytes(bytes)}) at once, in up to ${formatDuration(Math.round(seconds))}. With a cache or mirror near them, and seed-nodes, it leaves the registry only once.`,
      },
    ];
  });
  return reasons.filter(({ cost }) => cost >= SLOW_SECONDS).sort((a, b) => b.cost - a.cost)[0]?.text ?? null;
}
