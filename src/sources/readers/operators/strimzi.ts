// Reads Strimzi's Kafka clusters, with their node pools, and its connectors and bridges.
import { groupBy } from '../../../collections.ts';
import { asString, getPath, isMap } from '../../../yaml/fields.ts';
import { type Manifest, mergeExtractions } from '../../extraction.ts';
import { describeObject } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import { mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { findObject, kindsOf, namespaceOf, oncePerRun } from '../references.ts';
import { notInSources, unknownImage } from '../results.ts';
import { type OperatorContainer, type Role, readOperatorPod, readRoles } from '../roles.ts';
import { operatorWith, type Setting, settingsOf } from './settings.ts';

const GROUP = 'kafka.strimzi.io';
const KAFKA = { group: GROUP, kind: 'Kafka' };
const NODE_POOL = { group: GROUP, kind: 'KafkaNodePool' };

const OPERATOR = operatorWith('STRIMZI_KAFKA_IMAGES', 'STRIMZI_KAFKA_CONNECT_IMAGES');

function container(image: string, preset: string | undefined, rest?: Partial<OperatorContainer>): OperatorContainer {
  return { name: image, image, otherwise: () => preset, ...rest };
}

function role(at: string, ...containers: readonly OperatorContainer[]): Role {
  return { at, pod: 'template.pod', containers };
}

/** The operator's tables have `VERSION=IMAGE` for each version of Kafka, oldest first. The newest is the default. */
function imageIn(table: string | undefined, version: unknown): string | undefined {
  const rows = table?.split(/[\s,]+/).filter(Boolean) ?? [];
  return (version ? rows.find((row) => row.startsWith(`${version}=`)) : rows.at(-1))?.split('=')[1];
}

function rackInit(image: string, rack: unknown, setting: Setting): OperatorContainer {
  return container(image, rack ? setting('STRIMZI_DEFAULT_KAFKA_INIT_IMAGE') : undefined, { isOptional: true });
}

function clusterRoles(kafkaImage: string | undefined, setting: Setting): Role[] {
  const part = (path: string, name: string, rest?: Partial<OperatorContainer>) =>
    container(`spec.${path}.image`, setting(`STRIMZI_DEFAULT_${name}_IMAGE`), rest);
  return [
    role('spec.zookeeper', container('spec.zookeeper.image', kafkaImage)),
    role(
      'spec.entityOperator',
      part('entityOperator.topicOperator', 'TOPIC_OPERATOR'),
      part('entityOperator.userOperator', 'USER_OPERATOR'),
      part('entityOperator.tlsSidecar', 'TLS_SIDECAR_ENTITY_OPERATOR', { isOptional: true }),
    ),
    role('spec.cruiseControl', part('cruiseControl', 'CRUISE_CONTROL')),
    role('spec.kafkaExporter', part('kafkaExporter', 'KAFKA_EXPORTER')),
    role('spec.jmxTrans', part('jmxTrans', 'JMXTRANS')),
  ];
}

/** The operator's table for each kind of client. A bridge has one image for all versions. */
const CLIENT_IMAGES: Readonly<Record<string, string>> = {
  KafkaConnect: 'STRIMZI_KAFKA_CONNECT_IMAGES',
  KafkaMirrorMaker2: 'STRIMZI_KAFKA_MIRROR_MAKER_2_IMAGES',
  KafkaMirrorMaker: 'STRIMZI_KAFKA_MIRROR_MAKER_IMAGES',
};

function clientContainers(client: Manifest, context: ObjectContext): OperatorContainer[] {
  const setting = settingsOf(OPERATOR, client, context);
  const { version, rack } = mapAt(client.body, 'spec');
  const table = CLIENT_IMAGES[client.kind];
  const preset = table ? imageIn(setting(table), version) : setting('STRIMZI_DEFAULT_KAFKA_BRIDGE_IMAGE');
  return [container('spec.image', preset), rackInit('spec.clientRackInitImage', rack, setting)];
}

function clusterNameOf(pool: Manifest): unknown {
  return getPath(pool.body, 'metadata', 'labels', 'strimzi.io/cluster');
}

const poolsByCluster = oncePerRun((context) =>
  groupBy(context.allSources.list(NODE_POOL), (pool) => `${namespaceOf(pool, context)}/${clusterNameOf(pool)}`),
);

function readKafka(kafka: Manifest, context: ObjectContext): ReadResult {
  const pools = poolsByCluster(context).get(`${namespaceOf(kafka, context)}/${kafka.name}`) ?? [];
  const shared = mapAt(kafka.body, 'spec.kafka.template.pod');
  const brokers = pools.map(({ body }) => valueAt(body, 'spec.template.pod')).map((own) => (isMap(own) ? own : shared));
  const setting = settingsOf(OPERATOR, kafka, context);
  const { image, version, rack } = mapAt(kafka.body, 'spec.kafka');
  const preset = imageIn(setting('STRIMZI_KAFKA_IMAGES'), version);
  const broker = [container('spec.kafka.image', preset), rackInit('spec.kafka.brokerRackInitImage', rack, setting)];
  return mergeExtractions([
    ...(brokers.length > 0 ? brokers : [shared]).map((pod) => readOperatorPod(kafka, pod, broker)),
    readRoles(kafka, clusterRoles(asString(image) ?? preset, setting)),
  ]);
}

/** A pool is read with its cluster. */
function readNodePool(pool: Manifest, context: ObjectContext): ReadResult {
  const cluster = clusterNameOf(pool);
  return findObject(context, pool, KAFKA, cluster) ? {} : notInSources(pool, `Kafka/${cluster ?? 'unnamed'}`);
}

function readClient(client: Manifest, context: ObjectContext): ReadResult {
  const containers = clientContainers(client, context);
  const template = mapAt(client.body, 'spec.template.pod');
  const plugins = mapsAt(client.body, 'spec.plugins.*.artifacts.*').map((image) => ({ image }));
  const pod = { ...template, volumes: [...mapsAt(template, 'volumes.*'), ...plugins] };
  if (!valueAt(client.body, 'spec.build')) return readOperatorPod(client, pod, containers);

  const leftOut = Object.entries({
    'spec.build.output.image': "it is a build's output",
    'spec.image': 'only the build uses it, as its base',
  }).flatMap(([path, reason]) => {
    const image = asString(valueAt(client.body, path));
    return image ? [{ image, from: describeObject(client), reason }] : [];
  });
  return mergeExtractions([
    readOperatorPod(client, pod, containers.slice(1)),
    unknownImage(client, 'runs an image that its operator has yet to build', 'build it first, and set spec.image'),
    { leftOut },
  ]);
}

export const strimziReaders: readonly Reader[] = [
  { kinds: [KAFKA], lookups: [NODE_POOL, OPERATOR], read: readKafka },
  { kinds: [NODE_POOL], lookups: [KAFKA], read: readNodePool },
  { kinds: kindsOf(GROUP, ...Object.keys(CLIENT_IMAGES), 'KafkaBridge'), lookups: [OPERATOR], read: readClient },
];
