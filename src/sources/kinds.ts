// Selects objects by API group and kind, and finds the entry of a table that handles an object.
import { groupBy } from '../collections.ts';
import { globMatches } from '../globs.ts';
import type { ObjectName } from '../plan/need.ts';
import type { Manifest } from './extraction.ts';

export interface GroupKind {
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
}

export type ObjectReference = GroupKind & ObjectName;

export interface KindSelector extends GroupKind {
  /** Narrows the selector to some objects of the kind. */
  readonly where?: (object: Manifest) => boolean;
}

export const CONFIG_MAP: GroupKind = { group: '', kind: 'ConfigMap' };
export const SECRET: GroupKind = { group: '', kind: 'Secret' };
export const SERVICE_ACCOUNT: GroupKind = { group: '', kind: 'ServiceAccount' };

export function kindKey({ group, kind }: GroupKind): string {
  return `${group}/${kind}`;
}

export function selects({ group, kind, where }: KindSelector, object: Manifest): boolean {
  return object.kind === kind && object.group === group && (where?.(object) ?? true);
}

/** What readers and renderers have in common. */
export interface TableEntry {
  /** The objects that it handles. */
  readonly kinds: readonly KindSelector[];
  /** The other objects that it looks up. Only what some entry lists here is kept in memory. */
  readonly lookups?: readonly KindSelector[];
}

export class KindTable<Entry extends TableEntry> {
  readonly lookups: readonly KindSelector[];
  private readonly rows: ReadonlyMap<string, readonly { selector: KindSelector; entry: Entry }[]>;

  constructor(readonly entries: readonly Entry[]) {
    const rows = entries.flatMap((entry) => entry.kinds.map((selector) => ({ selector, entry })));
    const narrowed = rows.filter(({ selector }) => selector.where);
    const whole = rows.filter(({ selector }) => !selector.where);
    this.rows = groupBy([...narrowed, ...whole], ({ selector }) => selector.kind);
    this.lookups = entries.flatMap((entry) => entry.lookups ?? []);
  }

  /** An entry for some objects of a kind goes before the entry for the whole kind. */
  entryFor(object: Manifest): Entry | undefined {
    return this.rows.get(object.kind)?.find(({ selector }) => selects(selector, object))?.entry;
  }
}

/** An entry of `ignore-kinds` is `Kind` or `Kind/name`, in any case, with globs in either part. */
export function isIgnored(entries: readonly string[], { kind, name }: Pick<Manifest, 'kind' | 'name'>): boolean {
  return entries.some((entry) =>
    globMatches(entry.toLowerCase(), (entry.includes('/') ? `${kind}/${name}` : kind).toLowerCase()),
  );
}
