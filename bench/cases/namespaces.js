import { lab } from '../../scripts/lib/lab.js';
import { apiClient } from '../lib/api.js';
import { barePull } from '../lib/bare.js';
import { sideBySide } from '../lib/builds.js';
import { createNamespace, deployment, untilPods } from '../lib/deploy.js';
import { checkingStores, newImages, pull, useNodes } from '../lib/nodes.js';
import { medians, range } from '../lib/sample.js';
import { scratch } from '../lib/scratch.js';
import { timeRow } from '../lib/table.js';

const { registry, username, password } = lab.privateRegistry;
const NODES = [1, 2, 3];
const NAMESPACES = range(6).map((number) => `team-${number}`);
const WITH_LOGIN = { imagePullSecrets: [{ name: 'registry' }] };

async function addLogin(namespace) {
  await createNamespace(namespace);
  await apiClient().send('POST', `/api/v1/namespaces/${namespace}/secrets`, {
    metadata: { name: 'registry' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [registry]: { username, password } } }) },
  });
}

async function pullInto(id, namespaceOf, kept, fresh) {
  const images = [...kept, ...fresh];
  const items = images.map((image, index) =>
    deployment({ name: `app-${index}`, namespace: namespaceOf(index), image, pod: WITH_LOGIN }),
  );
  const manifests = scratch('apps.json', JSON.stringify({ kind: 'List', items }));
  for (const namespace of NAMESPACES) await untilPods(namespace, 0);
  const options = { manifests, id, 'workload-namespaces': 'true', 'insecure-registries': registry };
  return (await pull(options, { images, fresh })).seconds;
}

/** A pull secret serves only its own namespace, so each of those takes a pod on each node. */
async function barePullInto(namespaceOf, kept) {
  const fresh = await newImages(1, { registry });
  const images = [...kept, ...fresh];
  const pullers = NAMESPACES.map((namespace) => ({
    namespace,
    images: images.filter((_, index) => namespaceOf(index) === namespace),
    spec: WITH_LOGIN,
  })).filter((puller) => puller.images.length > 0);
  for (const namespace of NAMESPACES) await untilPods(namespace, 0);
  return checkingStores({ images, fresh }, () => barePull(pullers, NODES.length));
}

export const namespaces = {
  name: 'namespaces',
  about: '1 of 6 private images changed, in 6 namespaces and in one',
  runs: 5,
  async measure({ runs }) {
    await useNodes(NODES);
    for (const namespace of NAMESPACES) await addLogin(namespace);
    const kept = await newImages(5, { registry });
    const [inSix, inOne] = [(index) => NAMESPACES[index], () => NAMESPACES[0]];
    const change = async () => ({
      six: await pullInto('six', inSix, kept, await newImages(1, { registry })),
      one: await pullInto('one', inOne, kept, await newImages(1, { registry })),
      bareSix: await barePullInto(inSix, kept),
      bareOne: await barePullInto(inOne, kept),
    });
    await change();
    return sideBySide(await medians(runs, change), ({ six, one, bareSix, bareOne }) => [
      timeRow('1 of 6 private images changed, 6 namespaces', six, 'one namespace', one),
      timeRow('The same', six, 'bare DaemonSets', bareSix),
      timeRow('The same in one namespace', one, 'a bare DaemonSet', bareOne),
    ]);
  },
};
