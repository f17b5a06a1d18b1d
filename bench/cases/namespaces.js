import { lab } from '../../scripts/lib/lab.js';
import { apiClient } from '../lib/api.js';
import { sideBySide } from '../lib/builds.js';
import { createNamespace, deployment, untilPods } from '../lib/deploy.js';
import { newImages, pull, useNodes } from '../lib/nodes.js';
import { medians, range } from '../lib/sample.js';
import { scratch } from '../lib/scratch.js';
import { time } from '../lib/table.js';

const { registry, username, password } = lab.privateRegistry;
const NAMESPACES = range(6).map((number) => `team-${number}`);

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
  const pod = { imagePullSecrets: [{ name: 'registry' }] };
  const items = images.map((image, index) =>
    deployment({ name: `app-${index}`, namespace: namespaceOf(index), image, pod }),
  );
  const manifests = scratch('apps.json', JSON.stringify({ kind: 'List', items }));
  for (const namespace of NAMESPACES) await untilPods(namespace, 0);
  const options = { manifests, id, 'workload-namespaces': 'true', 'insecure-registries': registry };
  return (await pull(options, { images, fresh })).seconds;
}

export const namespaces = {
  name: 'namespaces',
  about: '1 of 6 private images changed, in 6 namespaces and in one',
  runs: 5,
  async measure({ runs }) {
    await useNodes([1, 2, 3]);
    for (const namespace of NAMESPACES) await addLogin(namespace);
    const kept = await newImages(5, { registry });
    const change = async () => ({
      six: await pullInto('six', (index) => NAMESPACES[index], kept, await newImages(1, { registry })),
      one: await pullInto('one', () => NAMESPACES[0], kept, await newImages(1, { registry })),
    });
    await change();
    return sideBySide(await medians(runs, change), ({ six, one }) => [
      {
        title: '1 of 6 private images changed, 6 namespaces',
        figure: six,
        ours: time(six),
        other: `one namespace: ${time(one)}`,
        ratio: six / one,
      },
    ]);
  },
};
