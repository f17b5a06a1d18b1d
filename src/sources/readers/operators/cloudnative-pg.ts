// Reads CloudNativePG's clusters and poolers, which name an image or an entry of an image catalogue.
import { asMap, type Fields, isMap } from '../../../yaml/fields.ts';
import { type Manifest, mergeExtractions } from '../../extraction.ts';
import type { ObjectContext } from '../../rendering.ts';
import { findNamed, mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { findObject, kindsOf } from '../references.ts';
import { asOptional, notInSources, podRunning, readPods } from '../results.ts';
import { type OperatorContainer, readOperatorPod } from '../roles.ts';
import { operatorWith, type Setting, settingsOf } from './settings.ts';

const GROUP = 'postgresql.cnpg.io';
const CATALOGS = kindsOf(GROUP, 'ImageCatalog', 'ClusterImageCatalog');
const OPERATOR = operatorWith('OPERATOR_IMAGE_NAME');

/** The catalogue's list that a reference looks in, and the field by which it chooses. */
const POSTGRES = { list: 'spec.images.*', by: 'major' };
const COMPONENT = { list: 'spec.componentImages.*', by: 'key' };

interface CatalogChoice {
  readonly entry?: Fields;
  /** Set if there is a reference, and it leads nowhere. */
  readonly missing?: ReadResult;
}

function choose(object: Manifest, path: string, { list, by }: typeof POSTGRES, context: ObjectContext): CatalogChoice {
  const reference = valueAt(object.body, path);
  if (!isMap(reference)) return {};
  const kind = CATALOGS.find((one) => one.kind === reference.kind);
  const catalog = kind && findObject(context, object, kind, reference.name);
  const entry = mapsAt(catalog?.body, list).find((one) => String(one[by]) === String(reference[by]));
  if (entry) return { entry };
  return { missing: notInSources(object, `${by} ${reference[by]} of ${reference.kind}/${reference.name}`) };
}

/** Each pod starts by copying a program out of the operator's own image. */
function bootstrap(setting: Setting): OperatorContainer {
  return { name: 'bootstrap-controller', otherwise: () => setting('OPERATOR_IMAGE_NAME'), isOptional: true };
}

function readCluster(cluster: Manifest, context: ObjectContext): ReadResult {
  const spec = asMap(cluster.body.spec);
  const { entry, missing } = choose(cluster, 'spec.imageCatalogRef', POSTGRES, context);
  const volumes = mapsAt(spec, 'postgresql.extensions.*').map((extension) =>
    valueAt(extension, 'image.reference') ? extension : findNamed(entry?.extensions, extension.name),
  );
  const { nodeSelector, tolerations } = asMap(spec.affinity);
  const pod = { ...spec, nodeSelector, tolerations, volumes };
  const setting = settingsOf(OPERATOR, cluster, context);
  const otherwise = () => (missing ? undefined : (entry?.image ?? setting('POSTGRES_IMAGE_NAME')));
  const postgres = { name: 'postgres', image: 'spec.imageName', otherwise, isOptional: !!missing };
  return mergeExtractions([readOperatorPod(cluster, pod, [postgres, bootstrap(setting)]), missing ?? {}]);
}

function readPooler(pooler: Manifest, context: ObjectContext): ReadResult {
  const { entry, missing } = choose(pooler, 'spec.pgbouncer.imageCatalogRef', COMPONENT, context);
  const pod = {
    serviceAccountName: valueAt(pooler.body, 'spec.serviceAccountName'),
    ...mapAt(pooler.body, 'spec.template.spec'),
  };
  const image = 'spec.pgbouncer.image';
  const setting = settingsOf(OPERATOR, pooler, context);
  const otherwise = () => (missing ? undefined : (entry?.image ?? setting('PGBOUNCER_IMAGE_NAME')));
  const pgbouncer = { name: 'pgbouncer', image, otherwise, isOptional: !!missing };
  return mergeExtractions([readOperatorPod(pooler, pod, [pgbouncer, bootstrap(setting)]), missing ?? {}]);
}

function readCatalog(catalog: Manifest): ReadResult {
  const images = [POSTGRES, COMPONENT].flatMap(({ list }) => mapsAt(catalog.body, list)).map(({ image }) => image);
  const pod = { ...podRunning(images), volumes: mapsAt(catalog.body, 'spec.images.*.extensions.*') };
  return asOptional(readPods(catalog, [pod]), 'nothing in the sources chooses it from the catalogue');
}

export const cloudNativePgReaders: readonly Reader[] = [
  { kinds: kindsOf(GROUP, 'Cluster'), lookups: [...CATALOGS, OPERATOR], read: readCluster },
  { kinds: kindsOf(GROUP, 'Pooler'), lookups: [...CATALOGS, OPERATOR], read: readPooler },
  { kinds: CATALOGS, read: readCatalog },
];
