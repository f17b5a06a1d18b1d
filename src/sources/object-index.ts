// Keeps the objects that readers and renderers look up, so that all others can be dropped as they stream past.
import { groupBy } from '../collections.ts';
import { namespacedName, type ObjectName } from '../plan/need.ts';
import type { Manifest } from './extraction.ts';
import { type GroupKind, type KindSelector, kindKey, selects } from './kinds.ts';

interface KindIndex {
  readonly objects: Manifest[];
  readonly byName: Map<string, Manifest[]>;
}

export class ObjectIndex {
  private readonly kinds = new Map<string, KindIndex>();
  private readonly lookupsByKind: ReadonlyMap<string, readonly KindSelector[]>;

  constructor(
    lookups: readonly KindSelector[],
    private readonly defaultNamespace: string,
  ) {
    this.lookupsByKind = groupBy(lookups, ({ kind }) => kind);
    for (const lookup of lookups) this.kinds.set(kindKey(lookup), { objects: [], byName: new Map() });
  }

  /** Keeps the object only if a lookup selects it. */
  add(object: Manifest): void {
    if (!this.lookupsByKind.get(object.kind)?.some((selector) => selects(selector, object))) return;
    const index = this.indexOf(object);
    index.objects.push(object);
    const name = namespacedName(object, this.defaultNamespace);
    const namesakes = index.byName.get(name);
    if (namesakes) namesakes.push(object);
    else index.byName.set(name, [object]);
  }

  addAll(other: ObjectIndex): void {
    for (const { objects } of other.kinds.values()) {
      for (const object of objects) this.add(object);
    }
  }

  /** For each selector, its objects in the order in which they were added. */
  list(...selectors: readonly KindSelector[]): Manifest[] {
    return selectors.flatMap((selector) =>
      this.indexOf(selector).objects.filter((object) => selects(selector, object)),
    );
  }

  /** The first object of that name. */
  get(kind: GroupKind, name: ObjectName): Manifest | undefined {
    return this.getAll(kind, name)[0];
  }

  getAll(kind: GroupKind, name: ObjectName): readonly Manifest[] {
    return this.indexOf(kind).byName.get(namespacedName(name, this.defaultNamespace)) ?? [];
  }

  private indexOf(kind: GroupKind): KindIndex {
    const index = this.kinds.get(kindKey(kind));
    if (!index) throw new Error(`${kindKey(kind)} is looked up, but no entry lists it in its lookups`);
    return index;
  }
}
