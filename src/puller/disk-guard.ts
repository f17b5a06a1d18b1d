// The disk guard: an init container that measures its node's disk, and holds back the pod's downloads if they will not fit.
import type { Container, ObjectTypes } from '../cluster/resources.ts';
import type { Placement } from '../plan/placement.ts';
import { MEASURE_CONTAINER, SLEEPER, SLEEPER_DIR } from './helper-scripts.ts';

/** What a whole run, over all of its pods, adds to a node's disk. */
export interface SpaceNeed {
  readonly bytes: number;
  /** Whether images of unknown size come on top. */
  readonly hasUnknown: boolean;
}

export interface DiskGuard {
  /** For any node that `byNode` does not name, such as one that joins later. */
  readonly need: SpaceNeed;
  readonly byNode: ReadonlyMap<string, SpaceNeed>;
}

/** Undefined where pods need no guard. */
export type GuardFor = (placement: Placement) => DiskGuard | undefined;

/** The disk that holds a node's images, in bytes, as the guard found it. */
export interface DiskReport {
  readonly size: number;
  readonly free: number;
  /** The kubelet evicts pods when less than this is free. */
  readonly threshold: number;
  readonly isHeld: boolean;
}

/** Images of unknown size are started only with this much to spare: the lesser of the two. */
const UNKNOWN_PERCENT = 5;
const UNKNOWN_MAX_BYTES = 2e9;

/** The bytes that must be free above the threshold. */
export function requiredBytes({ bytes, hasUnknown }: SpaceNeed, diskSize: number): number {
  return bytes + (hasUnknown ? Math.min(Math.floor((diskSize * UNKNOWN_PERCENT) / 100), UNKNOWN_MAX_BYTES) : 0);
}

/** The usual eviction thresholds, the default first, in 2^-28 and with the single precision that a kubelet gives them. */
const SHARES = [0.1, 0.05, 0.15, 0.2].map((share) => Math.fround(share) * 2 ** 28);

/**
 * A node publishes no threshold. What it keeps back from pods is the threshold plus reservations, which evict nothing
 * and on GKE are most of it. The odd bytes that a percentage leaves beside a round reservation tell which one it was,
 * and failing that, all that is kept back counts. A kubelet that keeps back exactly the default 10% is taken to have
 * the default 15% for images too, and so is one whose figure a
 * limit on the container hides. At most 10% counts on a disk that is only for images, and on one that is past the
 * threshold, as its kubelet would not have admitted this pod.
 */
const FIND_THRESHOLD = `round() { [ $(($1 % 1048576)) = 0 ] || [ $(($1 % 1000000)) = 0 ]; }
threshold=0 most=$((size / 10))
if [ "$REQUESTED" != 0 ]; then threshold=$((size * 15 / 100))
elif [ "$ALLOCATABLE" != 0 ] && [ "$ALLOCATABLE" -lt $capacity ]; then
  kept=$((capacity - ALLOCATABLE)) part=
  for share in ${SHARES.join(' ')}; do
    bytes=$(((capacity >> 28) * share + ((capacity & 268435455) * share >> 28)))
    [ -z "$part" ] && [ $bytes -le $kept ] && ! round $bytes && round $((kept - bytes)) && part=$bytes usual=$share
  done
  threshold=\${part:-$kept}
  if [ $size != $capacity ]; then
    threshold=$((size / 1000 * (threshold * 1000 / capacity))); [ $threshold -le $most ] || threshold=$most
  fi
  [ "$part $usual" != "$kept ${SHARES[0]}" ] || threshold=$((size * 15 / 100))
fi
[ $free -ge $threshold ] || [ $threshold -le $most ] || threshold=$most`;

/**
 * Some runtimes give each container a volume or a quota of its own, whose size says nothing of the room for images. The
 * kubelet's disk then stands in. Such a volume is a whole block file system, and such a quota does not count the helper.
 */
const IGNORE_OWN_ROOT = `while read -r _ _ _ from to rest; do
  case "$from $to $rest" in "/ / "*" - ext"*|"/ / "*" - xfs "*) set -- $4 $5 $6 $4 $5 $6; esac
done </proc/self/mountinfo
[ $(($1 * ($2 - $3))) -ge 500000 ] || set -- $4 $5 $6 $4 $5 $6`;

/**
 * A container's root is on the disk that holds the images, and its termination log on the kubelet's. A helper that
 * cannot measure lets the pull go ahead. So does a pod that has its sleeper, as after a reboot: it was let through before.
 */
const GUARD = `need=$1
for entry; do [ "\${entry%=*}" != "$NODE" ] || need=\${entry#*=}; done
measure() { stat -fc '%S %b %a' / /dev/termination-log || busybox stat -fc '%S %b %a' / /dev/termination-log; }
set -- \`measure\`
[ $# = 6 ] && [ $2 != 0 ] && [ ! -e ${SLEEPER} ] || exit 0
${IGNORE_OWN_ROOT}
size=$(($1 * $2)) free=$(($1 * $3)) capacity=$(($4 * $5))
${FIND_THRESHOLD}
margin=$((size * ${UNKNOWN_PERCENT} / 100)); [ $margin -le ${UNKNOWN_MAX_BYTES} ] || margin=${UNKNOWN_MAX_BYTES}
case $need in *+) need=$((\${need%+} + margin)); esac
[ $need = 0 ] || [ $((free - need)) -ge $threshold ] && verdict=fit || verdict="do not fit"
echo "$need bytes $verdict: $free of $size are free, and the eviction threshold is $threshold" >/dev/termination-log
[ "$verdict" = fit ]`;

const REPORT = /^\d+ bytes (do not )?fit: (\d+) of (\d+) are free, and the eviction threshold is (\d+)\s*$/;

/**
 * Only an init container can keep a kubelet from downloading: it goes on to the images after a failed hook. For a
 * container with no limit, the downward API gives what the node has allocatable. A request shows that it has a limit.
 */
export function guardContainer({ need, byNode }: DiskGuard): Container {
  const format = ({ bytes, hasUnknown }: SpaceNeed) => `${Math.ceil(bytes)}${hasUnknown ? '+' : ''}`;
  const resource = (name: string, field: string) => ({
    name,
    valueFrom: { resourceFieldRef: { resource: `${field}.ephemeral-storage` } },
  });
  return {
    name: MEASURE_CONTAINER,
    command: ['/bin/sh', '-c', GUARD, MEASURE_CONTAINER],
    args: [format(need), ...[...byNode].map(([node, own]) => `${node}=${format(own)}`)],
    env: [
      { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
      resource('ALLOCATABLE', 'limits'),
      resource('REQUESTED', 'requests'),
    ],
    volumeMounts: [{ name: 'sleeper', mountPath: SLEEPER_DIR, readOnly: true }],
  };
}

/** What `guardContainer` was given, from a DaemonSet that exists. */
export function guardOf({ spec }: ObjectTypes['daemonsets']): DiskGuard | undefined {
  const [first, ...rest] =
    spec?.template.spec?.initContainers?.find(({ name }) => name === MEASURE_CONTAINER)?.args ?? [];
  const parse = (text = '') => ({ bytes: Number.parseInt(text, 10), hasUnknown: text.endsWith('+') });
  const byNode = new Map(rest.map((entry) => entry.split('=')).map(([node = '', own]) => [node, parse(own)]));
  return first ? { need: parse(first), byNode } : undefined;
}

/** Undefined for a pod that has no guard, or whose guard has not measured. A held pod measures again at each restart. */
export function diskReportOf({ status }: ObjectTypes['pods']): DiskReport | undefined {
  const { state, lastState } = status?.initContainerStatuses?.find(({ name }) => name === MEASURE_CONTAINER) ?? {};
  const [, held, free, size, threshold] =
    REPORT.exec((state?.terminated ?? lastState?.terminated)?.message ?? '') ?? [];
  return size
    ? { size: Number(size), free: Number(free), threshold: Number(threshold), isHeld: Boolean(held) }
    : undefined;
}
