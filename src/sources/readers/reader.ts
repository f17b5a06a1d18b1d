// A reader finds the images that one object's pods will want, and the nodes where those pods can land.
import type { Extraction, Manifest } from '../extraction.ts';
import type { TableEntry } from '../kinds.ts';
import type { ObjectContext } from '../rendering.ts';

export interface ReadResult extends Partial<Extraction> {
  /** If set, the needs of the rendering's other objects are left out for this reason, unless they set it too. */
  readonly leavesOutOthers?: string | undefined;
  /** The object's own labels, which are added for the readers that `amend` a result. */
  readonly labels?: unknown;
}

export interface Reader extends TableEntry {
  /**
   * Without `lookups` it is called as the object streams past, while the indexes are incomplete. With them, the
   * object is kept, and read once every source has been rendered.
   */
  read(object: Manifest, context: ObjectContext): ReadResult;
  /** What its project does to the pods of any kind of object. */
  readonly amend?: (result: ReadResult, context: ObjectContext) => ReadResult;
  /** The kinds of reference, in any object, whose name looks like an image's and is not one. */
  readonly referenceKinds?: readonly string[];
  /** Set if its objects hold texts that only look like images, and so are not searched. */
  readonly hasLookalikes?: boolean;
}
