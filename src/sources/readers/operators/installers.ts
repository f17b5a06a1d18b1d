// Warns of the resources that install a whole product, whose images only their operator knows.
import type { Reader } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { unknownImage } from '../results.ts';

export const installerReader: Reader = {
  kinds: [
    ...kindsOf('install.istio.io', 'IstioOperator'),
    ...kindsOf('sailoperator.io', 'Istio', 'IstioRevision', 'IstioCNI', 'ZTunnel'),
    ...kindsOf('fluxcd.controlplane.io', 'FluxInstance'),
    ...kindsOf('maistra.io', 'ServiceMeshControlPlane'),
    ...kindsOf('operator.knative.dev', 'KnativeServing', 'KnativeEventing'),
  ],
  read: (object) => unknownImage(object, 'leaves it to its operator to pick the images', 'give them in images'),
};

export const olmReader: Reader = {
  kinds: [
    ...kindsOf('operators.coreos.com', 'Subscription'),
    ...kindsOf('olm.operatorframework.io', 'ClusterExtension'),
  ],
  read: (object) =>
    unknownImage(object, 'installs an operator whose images only its catalogue knows', 'give them in images'),
};
