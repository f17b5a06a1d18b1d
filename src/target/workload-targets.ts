// Gives the needs to the run's own namespace, or with `workload-namespaces` to those of their pods.

import { PullSecrets } from '../cluster/pull-secrets.ts';
import { compareStrings, groupBy } from '../collections.ts';
import type { SelectedNeed } from '../plan/select.ts';
import { choosePullerDefaults } from '../puller/defaults.ts';
import { guestId } from '../puller/names.ts';
import type { Extraction, PullerDefaults } from '../sources/extraction.ts';
import type { PullerTarget } from './target.ts';

type Found = Pick<Extraction, 'secrets' | 'hooks'>;

export interface TargetOptions {
  readonly namespace: string;
  readonly id: string;
  readonly imagePullSecrets: readonly string[];
  /** The settings of the hub that holds the record. */
  readonly preferred: PullerDefaults | undefined;
}

export interface Targets {
  /** It may have no needs. */
  readonly home: PullerTarget;
  readonly guests: readonly PullerTarget[];
  readonly warnings: readonly string[];
}

export function inOneNamespace(
  needs: readonly SelectedNeed[],
  { secrets, hooks }: Found,
  options: TargetOptions,
): Targets {
  const { namespace, id, imagePullSecrets, preferred } = options;
  const { defaults, warnings } = choosePullerDefaults(
    hooks.map((hook) => hook.defaults),
    preferred,
  );
  const pullSecrets = new PullSecrets(needs, secrets, imagePullSecrets, namespace);
  return { home: { namespace, id, needs, pullSecrets, defaults }, guests: [], warnings };
}

/** Each target knows only its own namespace's Secrets and hubs. */
export function splitByNamespace(
  needs: readonly SelectedNeed[],
  { secrets, hooks }: Found,
  options: TargetOptions,
): Targets {
  const namespaceOf = (object: { readonly namespace: string | undefined } | undefined) =>
    object?.namespace ?? options.namespace;
  const byNamespace = groupBy(needs, (need) => namespaceOf(need.secrets[0] ?? need.account));
  const targetsIn = (own: TargetOptions) => {
    const isHere = (object: { readonly namespace: string | undefined }) => namespaceOf(object) === own.namespace;
    const found = { secrets: secrets.filter(isHere), hooks: hooks.filter(isHere) };
    return inOneNamespace(byNamespace.get(own.namespace) ?? [], found, own);
  };
  const id = guestId(options.id, options.namespace);
  const others = [...byNamespace.keys()]
    .filter((namespace) => namespace !== options.namespace)
    .sort(compareStrings)
    .map((namespace) => targetsIn({ namespace, id, imagePullSecrets: [], preferred: undefined }));
  const { home, warnings } = targetsIn(options);
  return {
    home,
    guests: others.map((one) => one.home),
    warnings: [...warnings, ...others.flatMap((one) => one.warnings)],
  };
}
