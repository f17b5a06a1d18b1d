// Reads RabbitMQ's clusters, whose `override` patches the pod that the operator makes.
import { mapAt, patchPodSpec } from '../pod-specs.ts';
import type { Reader } from '../reader.ts';
import { kindsOf } from '../references.ts';
import { readOperatorPod } from '../roles.ts';
import { operatorWith, settingsOf } from './settings.ts';

const DEFAULT_IMAGE = 'DEFAULT_RABBITMQ_IMAGE';
const OPERATOR = operatorWith(DEFAULT_IMAGE);

export const rabbitMqReader: Reader = {
  kinds: kindsOf('rabbitmq.com', 'RabbitmqCluster'),
  lookups: [OPERATOR],
  read(object, context) {
    const spec = mapAt(object.body, 'spec');
    const { affinity, tolerations, imagePullSecrets } = spec;
    const override = mapAt(spec, 'override.statefulSet.spec.template.spec');
    const pod = patchPodSpec({ affinity, tolerations, imagePullSecrets }, override);
    const otherwise = () => settingsOf(OPERATOR, object, context)(DEFAULT_IMAGE);
    return readOperatorPod(object, pod, [{ name: 'rabbitmq', image: 'spec.image', otherwise }]);
  },
};
