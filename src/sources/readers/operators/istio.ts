// Reads the kinds for which Istio runs a proxy, or has one fetch something.
import type { Manifest } from '../../extraction.ts';
import { mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { unknownImage } from '../results.ts';

/** With a host name or several addresses, a Gateway uses pods that are deployed by hand. */
function isDeployedByIstio({ body }: Manifest): boolean {
  const isManual = mapsAt(body, 'spec.addresses.*').some(
    ({ type = 'IPAddress' }, index) => index > 0 || type !== 'IPAddress',
  );
  return /^istio(?:-waypoint|-east-west)?$/.test(String(valueAt(body, 'spec.gatewayClassName'))) && !isManual;
}

export const istioReaders: readonly Reader[] = [
  {
    kinds: [{ group: 'gateway.networking.k8s.io', kind: 'Gateway', where: isDeployedByIstio }],
    read: (object) => unknownImage(object, 'runs a proxy, whose image Istio picks'),
  },
  // A proxy fetches its plug-ins for itself.
  { kinds: kindsOf('extensions.istio.io', 'WasmPlugin'), read: () => ({}), hasLookalikes: true },
];
