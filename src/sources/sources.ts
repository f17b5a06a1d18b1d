// The sources stage: everything that the options images, manifests, chart and helmfile ask for.

import type { RunContext } from '../context.ts';
import { quote } from '../format.ts';
import { withCancellation } from '../io/cancellation.ts';
import { nextProcessStart } from '../io/process.ts';
import type { Need } from '../plan/need.ts';
import { ANYWHERE } from '../plan/placement.ts';
import { type Extraction, mergeExtractions } from './extraction.ts';
import type { SourceOptions } from './options.ts';

function imageNeed(image: string): Need {
  const account = { name: 'default', namespace: undefined };
  return { image, placement: ANYWHERE, policy: undefined, secrets: [], account, from: 'images' };
}

/** Whether there is any source but `images`, which has no objects and so no namespaces. */
export function hasObjectSources(options: SourceOptions): boolean {
  return options.manifests.length > 0 || Boolean(options.chart || options.helmfile);
}

/** The readers and renderers are most of the code. `images` alone needs none, and they load while Helm is busy. */
async function readObjects(ctx: RunContext, options: SourceOptions): Promise<Extraction> {
  if (!hasObjectSources(options)) return mergeExtractions([]);
  (await import('./confine.ts')).confineOptions(options);
  const { renderChartOption } = await import('./chart-option.ts');
  const chart = renderChartOption(ctx, options);
  // Its error is told in its turn, after those of the manifests.
  if (options.chart) await Promise.race([nextProcessStart(), chart.catch(() => {})]);
  const { renderSources } = await import('./render-sources.ts');
  return renderSources(ctx, options, chart);
}

export async function readSources(ctx: RunContext, options: SourceOptions): Promise<Extraction> {
  const rendered = await withCancellation(ctx.signal, undefined, (signal) => readObjects({ ...ctx, signal }, options));
  const warnings = options.imagePaths
    .filter((path) => !rendered.matchedImagePaths.includes(path))
    .map(({ text }) => `image-path: ${quote(text)} matches nothing; check the kind and the path`);
  return mergeExtractions([{ needs: options.images.map(imageNeed) }, rendered, { warnings }]);
}
