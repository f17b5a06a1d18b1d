// The sources stage: everything that the options images, manifests, chart and helmfile ask for.

import type { RunContext } from '../context.ts';
import { quote } from '../format.ts';
import { withCancellation } from '../io/cancellation.ts';
import { nextProcessStart } from '../io/process.ts';
import type { Need } from '../plan/need.ts';
import { ANYWHERE } from '../plan/placement.ts';
import { normaliseReference } from '../plan/reference.ts';
import { type Extraction, mergeExtractions } from './extraction.ts';
import type { SourceOptions } from './options.ts';
import { Workspace } from './workspace.ts';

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
  const { renderChartOption } = await import('./chart-option.ts');
  (await import('./confine.ts')).confineOptions(options);
  const workspace = new Workspace();
  const read = async (signal: AbortSignal) => {
    const chart = renderChartOption({ ...ctx, signal }, { options, workspace });
    // Its error is told in its turn, after those of the manifests.
    if (options.chart) await Promise.race([nextProcessStart(), chart.catch(() => {})]);
    const { renderSources } = await import('./render-sources.ts');
    return renderSources({ ...ctx, signal }, { options, workspace }, chart);
  };
  return withCancellation(ctx.signal, undefined, read).finally(() => workspace.remove());
}

export async function readSources(ctx: RunContext, options: SourceOptions): Promise<Extraction> {
  const rendered = hasObjectSources(options) ? await readObjects(ctx, options) : mergeExtractions([]);
  const warnings = options.imagePaths
    .filter((path) => !rendered.matchedImagePaths.includes(path))
    .map(({ text }) => `image-path: ${quote(text)} matches nothing; check the kind and the path`);
  // An image that the sources only mention goes to the nodes of the pods that would run it, which may be tainted.
  const given = new Set(options.images.map(normaliseReference));
  const mentioned = rendered.optional
    .filter(({ image, placement }) => placement.tolerations.length > 0 && given.has(normaliseReference(image)))
    .map(({ image, placement: { runtimeClass: _, ...placement } }) => ({ ...imageNeed(image), placement }));
  return mergeExtractions([{ needs: [...options.images.map(imageNeed), ...mentioned] }, rendered, { warnings }]);
}
