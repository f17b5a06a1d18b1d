// Reads the Prometheus operator's resources, whose `spec` is laid out like a pod spec.
import { asString, type Fields } from '../../../yaml/fields.ts';
import { podSpecAt } from '../pod-specs.ts';
import type { Reader } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { type OperatorContainer, readOperatorPod } from '../roles.ts';
import { operatorWith, type Setting, settingsOf } from './settings.ts';

const RELOADER = '--prometheus-config-reloader';
const OPERATOR = operatorWith(RELOADER);

const BASE_IMAGES = {
  prometheus: 'quay.io/prometheus/prometheus',
  alertmanager: 'quay.io/prometheus/alertmanager',
  thanos: 'quay.io/thanos/thanos',
};

/** As the operator's `BuildImagePath` joins the fields. Its own base image counts only if its flags can be seen. */
function container(name: string, program: keyof typeof BASE_IMAGES, image = 'spec.image') {
  return (setting: Setting): OperatorContainer => {
    const preset = setting(RELOADER) && (setting(`--${program}-default-base-image`) ?? BASE_IMAGES[program]);
    const otherwise = ({ baseImage, sha, tag, version }: Fields) => {
      const base = asString(baseImage) ?? preset;
      if (!base || /[:@][^/]*$/.test(base)) return base;
      if (sha) return `${base}@sha256:${sha}`;
      return tag || version ? `${base}:${tag || version}` : undefined;
    };
    return { name, image, otherwise };
  };
}

function reloader(setting: Setting): OperatorContainer {
  return { name: 'config-reloader', otherwise: () => setting(RELOADER), isOptional: true };
}

export const prometheusReaders = Object.entries({
  Prometheus: [
    container('prometheus', 'prometheus'),
    container('thanos-sidecar', 'thanos', 'spec.thanos.image'),
    reloader,
  ],
  PrometheusAgent: [container('prometheus', 'prometheus'), reloader],
  Alertmanager: [container('alertmanager', 'alertmanager'), reloader],
  ThanosRuler: [container('thanos-ruler', 'thanos'), reloader],
}).map(
  ([kind, containers]): Reader => ({
    kinds: kindsOf('monitoring.coreos.com', kind),
    lookups: [OPERATOR],
    read(object, context) {
      const setting = settingsOf(OPERATOR, object, context);
      const added = containers.map((make) => make(setting));
      return readOperatorPod(object, podSpecAt(object.body, 'spec'), added);
    },
  }),
);
