import { lab } from '../../scripts/lib/lab.js';
import { sideBySide } from '../lib/builds.js';
import { prepareHook, upgrade, valuesFor } from '../lib/hub.js';
import { checkingStores, newImages, pull, settle, untilListed, useNodes } from '../lib/nodes.js';
import { medians } from '../lib/sample.js';
import { time } from '../lib/table.js';

export const oneChanged = {
  name: 'one-changed',
  about: "1 of 20 images changed on 3 nodes, against the chart's hook",
  needs: ['chart', 'awaiter'],
  runs: 3,
  async measure({ runs, ...given }) {
    await useNodes([1, 2, 3]);
    const { chart, awaiterImage } = await prepareHook(given.chart, given.awaiter);
    // The hook needs a shell. A node's status lists only its largest images, so these are larger than the changing one.
    const kept = await newImages(19, { shell: true, mb: 0.1 });
    const change = async (registry) => {
      const fresh = await newImages(1, { shell: true, registry });
      const images = [...fresh, ...kept];
      return { hub: { chart, release: 'changed', values: valuesFor(images) }, images, fresh };
    };
    const ours = async (gate, registry) => {
      const { hub, ...expected } = await change(registry);
      return (await pull({ ...hub, gate, 'insecure-registries': lab.registry }, expected)).seconds;
    };

    await pull({ images: [...kept, awaiterImage] });
    await upgrade((await change()).hub, { hook: false });
    await ours('checksum');
    const found = await medians(runs, async () => {
      const { hub, ...expected } = await change();
      const withHook = (await checkingStores(expected, () => upgrade(hub, { hook: true }))).seconds;
      const next = await change();
      await settle();
      const without = (await upgrade(next.hub, { hook: false })).seconds;
      await untilListed(kept);
      const [checksum, nodes] = [await ours('checksum', lab.registry), await ours('nodes', lab.registry)];
      return { withHook, without, peer: withHook - without, checksum, nodes, unsized: await ours('checksum') };
    });

    const row = (title, seconds, peer) => ({
      title,
      figure: seconds,
      ours: time(seconds),
      other: `the chart's hook: ${time(peer)}`,
      ratio: seconds / peer,
    });
    return sideBySide(found, ({ checksum, nodes, unsized, peer }) => [
      row('20 images, 1 changed, 3 nodes', checksum, peer),
      row('The same with `gate: nodes`', nodes, peer),
      row('The same, if the runner cannot ask the registry', unsized, peer),
    ]);
  },
};
