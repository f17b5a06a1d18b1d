import type { Context } from '../base/log.ts';
import { badInput } from '../base/problem.ts';
import type { Settings } from '../options/table.ts';
import type { Need } from '../plan/need.ts';
import { ANYWHERE } from '../plan/placement.ts';
import { combine, type Found } from './found.ts';
import { type ChartCall, chartCall } from './helm/call.ts';
import { render } from './helm/render.ts';
import { checkTags } from './helm/values.ts';
import { k3sCalls } from './k3s.ts';
import { loadManifests, objectsOf } from './manifests.ts';
import { IDLE_KINDS, objectsIn } from './objects.ts';
import { type Rendering, readRendering } from './rendering.ts';

const MOST_NESTED_CHARTS = 5;

function imageNeed(image: string): Need {
  const account = { name: 'default', namespace: undefined };
  return { image, placement: ANYWHERE, policy: undefined, secrets: [], account, from: 'images' };
}

/** Everything that `images`, `chart` and `manifests` ask for. */
export async function readSources(settings: Settings, namespace: string, { log, signal }: Context): Promise<Found> {
  const parts: Partial<Found>[] = [{ needs: settings.images.map(imageNeed) }];

  const take = async ({ found, kept }: Rendering, depth: number) => {
    parts.push(found);
    for (const call of k3sCalls(kept, namespace)) await takeChart(call, depth + 1);
  };
  const takeChart = async (call: ChartCall, depth: number) => {
    if (depth > MOST_NESTED_CHARTS) {
      throw badInput(
        `${call.title} lies more than ${MOST_NESTED_CHARTS} charts deep`,
        'check for a chart that installs itself',
      );
    }
    log.info(`Rendering ${call.title} as release ${call.release.name}`);
    const { text, numericTags } = await render(call, settings['helm-path'], signal);
    const rendering = readRendering(objectsIn(text, `the rendering of ${call.title}`, IDLE_KINDS), settings, {
      namespace,
      release: call.release,
    });
    checkTags(
      numericTags,
      rendering.found.needs.map((need) => need.image),
    );
    await take(rendering, depth);
  };

  const files = await loadManifests(settings.manifests, signal);
  await take(readRendering(objectsOf(files, log.warn), settings, { namespace }), 0);
  const call = await chartCall(settings, namespace, signal);
  if (call) await takeChart(call, 0);
  return combine(parts);
}
