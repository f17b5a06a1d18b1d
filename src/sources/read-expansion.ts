// Runs the reading pass of the expansion loop, and gathers what it found and what it could not render.
import type { RunContext } from '../context.ts';
import { giveWay } from '../io/cancellation.ts';
import { unrenderedFailure, unrenderedWarning } from './cannot-render.ts';
import type { Expansion, RootSource, ScannedRendering } from './expand.ts';
import { type Extraction, mergeExtractions } from './extraction.ts';
import { titleOf } from './objects.ts';

/** What a rendering yields, with the way to it at the start of each `from`. */
function extractionOf({ context: { rendering }, reader }: ScannedRendering): Extraction {
  const found = reader.finish();
  rendering.checkNeeds?.(found.needs);
  if (rendering.chain.length === 0) return found;
  const way = rendering.chain.map(titleOf).join(' > ');
  const withChain = <T extends { readonly from: string }>(one: T): T => ({ ...one, from: `${way} > ${one.from}` });
  return {
    ...found,
    needs: found.needs.map(withChain),
    optional: found.optional.map(withChain),
    unknownImages: found.unknownImages.map(withChain),
    leftOut: found.leftOut.map(withChain),
  };
}

export async function readExpansion(
  ctx: RunContext,
  expansion: Expansion,
  sources: readonly RootSource[],
): Promise<Extraction> {
  const renderings = await expansion.run(ctx, sources).finally(() => {
    // Also after a failure, which they may explain.
    for (const line of expansion.warnings.values()) ctx.log.warn(line);
    for (const [wording, items] of expansion.listWarnings) ctx.log.warn(wording([...items].sort()));
  });
  const { unrendered, options } = expansion;
  if (unrendered.length > 0 && options.onUnread !== 'warn') throw unrenderedFailure(unrendered);
  const parts: Extraction[] = [];
  for (const rendering of renderings) {
    await giveWay(ctx.signal);
    parts.push(extractionOf(rendering));
  }
  const found = mergeExtractions([...parts, { warnings: unrendered.map(unrenderedWarning) }]);
  const needs = found.podChanges.reduce((all, change) => change(all), found.needs);
  // Many renderings may use one Secret, and it is to be copied once.
  return { ...found, needs, secrets: [...new Map(found.secrets.map((one) => [JSON.stringify(one), one])).values()] };
}
