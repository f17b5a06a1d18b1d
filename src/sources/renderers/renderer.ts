// A renderer turns an object that stands for other objects, such as a HelmChart, into those objects.
import type { RunContext } from '../../context.ts';
import type { ObjectReference, TableEntry } from '../kinds.ts';
import type { FoundObject, ObjectContext, Rendering } from '../rendering.ts';

/** The expansion loop adds the chain. */
export type RenderOutput = Omit<Rendering, 'chain'>;

export interface Renderer extends TableEntry {
  /** Renders one level. The loop follows whatever in the output needs rendering in its turn. */
  render(ctx: RunContext, object: FoundObject, context: ObjectContext): Promise<readonly RenderOutput[]>;
  /**
   * Of the objects with one identity only the first is rendered, which ends a cycle quietly. Without an identity,
   * a cycle is refused at the limit of depth.
   */
  identity?(object: FoundObject, context: ObjectContext): string;
  /** The objects that it will look up in `allSources`. */
  references?(object: FoundObject, context: ObjectContext): readonly ObjectReference[];
  /** True if what it looks up has no name to wait for, so that it is rendered after all else. */
  waitsForAll?(object: FoundObject): boolean;
  /** Set if it calls `reach`. It is then called in the survey too, so what is slow must go through the workspace. */
  readonly readsFolders?: boolean;
}
