// Tells which objects the ignore-kinds option leaves out.
import { globMatches } from '../globs.ts';
import type { Manifest } from './extraction.ts';

/** An entry is `Kind` or `Kind/name`, in any case, with globs in either part. */
export function isIgnored(entries: readonly string[], { kind, name }: Pick<Manifest, 'kind' | 'name'>): boolean {
  return entries.some((entry) =>
    globMatches(entry.toLowerCase(), (entry.includes('/') ? `${kind}/${name}` : kind).toLowerCase()),
  );
}
