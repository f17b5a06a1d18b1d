// Reads Rook's Ceph clusters. Every daemon, those of its file systems and gateways too, runs the cluster's one image.
import { asList, type Fields } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import { nearest } from '../../nearest.ts';
import type { FoundObject } from '../../rendering.ts';
import { mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { kindsOf, namespaceOf } from '../references.ts';
import { notInSources, operatorPicks, podRunning, readPods } from '../results.ts';

const GROUP = 'ceph.rook.io';
const CLUSTER = { group: GROUP, kind: 'CephCluster' };
const IMAGE = 'spec.cephVersion.image';

/** Of the placements of one daemon, the tolerations add up, and the last affinity narrows it at least as the rest do. */
function daemonPod(cluster: Manifest, ...placements: readonly Fields[]): Fields {
  return {
    ...podRunning([valueAt(cluster.body, IMAGE)]),
    affinity: { nodeAffinity: placements.findLast(({ nodeAffinity }) => nodeAffinity)?.nodeAffinity },
    tolerations: placements.flatMap(({ tolerations }) => asList(tolerations)),
  };
}

function readCluster(cluster: Manifest): ReadResult {
  const { body } = cluster;
  // An external cluster runs no daemon here.
  if (valueAt(body, 'spec.external.enable') === true) return {};
  if (!valueAt(body, IMAGE)) return operatorPicks(cluster, IMAGE);
  const at = (daemon: string) => mapAt(body, `spec.placement.${daemon}`);
  const sets = mapsAt(body, 'spec.storage.storageClassDeviceSets.*');
  const placements = [
    ...['mon', 'mgr', 'osd'].map(at),
    ...['arbiter', 'prepareosd'].flatMap((daemon) => mapsAt(body, `spec.placement.${daemon}`)),
    ...sets.flatMap((set) => [...mapsAt(set, 'placement'), ...mapsAt(set, 'preparePlacement')]),
  ];
  return readPods(
    cluster,
    placements.map((own) => daemonPod(cluster, at('all'), own)),
  );
}

const DAEMON_PLACEMENTS = {
  CephFilesystem: 'spec.metadataServer.placement',
  CephObjectStore: 'spec.gateway.placement',
  CephNFS: 'spec.server.placement',
  CephRBDMirror: 'spec.placement',
  CephFilesystemMirror: 'spec.placement',
};

export const rookReaders: readonly Reader[] = [
  { kinds: [CLUSTER], read: readCluster },
  ...Object.entries(DAEMON_PLACEMENTS).map(
    ([kind, path]): Reader => ({
      kinds: kindsOf(GROUP, kind),
      lookups: [CLUSTER],
      read(object: FoundObject, context) {
        const isBeside = (one: Manifest) => namespaceOf(one, context) === namespaceOf(object, context);
        const cluster = nearest(context.allSources.list(CLUSTER).filter(isBeside), object);
        return cluster
          ? readPods(object, [daemonPod(cluster, mapAt(object.body, path))])
          : notInSources(object, 'its CephCluster');
      },
    }),
  ),
];
