// Lists the namespaces in which a run's pullers may be made.

import { unique } from '../collections.ts';
import { namespaceOf } from '../identity/credentials.ts';
import type { Need } from '../plan/need.ts';
import { choosePullerDefaults } from '../puller/defaults.ts';
import { guestId } from '../puller/names.ts';
import type { ChartHook, PullerDefaults } from '../sources/extraction.ts';

/** What the pullers in one namespace go by. */
export interface Site {
  readonly namespace: string;
  readonly id: string;
  readonly defaults: PullerDefaults | undefined;
}

export interface SiteOptions {
  readonly namespace: string;
  readonly id: string;
  /** `workload-namespaces`: undefined where pullers go to other namespaces only for their credentials. */
  readonly elsewhere: boolean | undefined;
  /** The settings of the hub that holds the record. */
  readonly preferred: PullerDefaults | undefined;
}

export function findSites(
  needs: readonly Need[],
  hooks: readonly ChartHook[],
  { namespace: home, id, elsewhere, preferred }: SiteOptions,
): { home: Site; guests: Site[]; warnings: string[] } {
  const warnings: string[] = [];
  const site = (namespace: string): Site => {
    const isHome = namespace === home;
    const served = hooks.filter((hook) => (isHome && !elsewhere) || (hook.namespace ?? home) === namespace);
    const chosen = choosePullerDefaults(
      served.map((hook) => hook.defaults),
      isHome ? preferred : undefined,
    );
    warnings.push(...chosen.warnings);
    return { namespace, id: isHome ? id : guestId(id, home), defaults: chosen.defaults };
  };
  const others = elsewhere === false ? [] : unique(needs.map((need) => namespaceOf(need, home))).sort();
  const sites = { home: site(home), guests: others.filter((namespace) => namespace !== home).map(site) };
  return { ...sites, warnings: unique(warnings) };
}
