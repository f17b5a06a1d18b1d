// Mode rbac: prints the permissions that the options need.

import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { dump } from 'js-yaml';
import { mayUseDevices } from '../admission/devices.ts';
import { connect, resolveNamespace } from '../cluster/connect.ts';
import { groupBy, sortedSet } from '../collections.ts';
import { Failure, messageOf } from '../errors.ts';
import { formatList } from '../format.ts';
import { accountsRead, namespaceOf } from '../identity/credentials.ts';
import { runtimeClassesOf } from '../identity/runtimes.ts';
import { type NamespaceSurvey, surveyNamespaces } from '../identity/survey.ts';
import { withCancellation } from '../io/cancellation.ts';
import type { Settings } from '../options/table.ts';
import { type RbacOptions, rbacObjects } from '../puller/rbac.ts';
import { shouldResolve } from '../registry/resolver.ts';
import type { ModeResult, Run } from '../run/run.ts';
import { connectionOptionsOf } from '../run/stage-options.ts';
import { claimKey, claimsOf } from '../sources/device-claims.ts';
import type { Site } from '../target/sites.ts';
import { readTarget, type Target } from '../target/target.ts';

/** Rules for a guessed namespace are refused where the options asked for the context's. */
async function namespaceForRules(run: Run): Promise<string> {
  const { settings, log } = run;
  const { namespace, problem } = await resolveNamespace(run, connectionOptionsOf(settings));
  const isAskedFor = Boolean(settings.kubeconfig || settings.context);
  if (problem && isAskedFor && !settings.namespace) throw new Failure(problem);
  const variable = isAskedFor || settings.namespace ? undefined : process.env.KUBECONFIG;
  const isMissing = variable && !variable.split(delimiter).some((path) => existsSync(path));
  const trouble = problem?.message ?? (isMissing && 'KUBECONFIG names no file');
  if (trouble) log.warn(`${trouble}; the rules are for the namespace ${namespace}`);
  return namespace;
}

const WITHOUT_ACCOUNTS = 'Going by the sources alone, without the pull secrets of ServiceAccounts';
const NO_ANSWER = { seconds: 10, reason: new Error('the cluster did not answer in time') };

/** Empty where no cluster answers, as the rules are often written before there is one. */
async function askCluster(run: Run, target: Target): Promise<Map<string, NamespaceSurvey>> {
  if (run.settings.offline) return new Map();
  const namespaces = [target, ...target.guests].map(({ namespace }) => namespace);
  const options = { ...connectionOptionsOf(run.settings), namespace: target.namespace, apiWait: 0 };
  return withCancellation(run.signal, NO_ANSWER, async (signal) => {
    const ctx = { ...run, signal, log: { ...run.log, warn() {} } };
    const { cluster } = await connect(ctx, options);
    const live = await surveyNamespaces(
      ctx,
      cluster,
      namespaces,
      [...target.needs, ...target.unnamed],
      target.namespace,
    );
    const unread = namespaces.filter((namespace) => live.get(namespace)?.isPartial);
    if (unread.length > 0)
      run.log.info(`${WITHOUT_ACCOUNTS}: not allowed to get serviceaccounts in ${formatList(unread)}`);
    return live;
  }).catch((error) => {
    run.signal.throwIfAborted();
    run.log.info(`${WITHOUT_ACCOUNTS}: ${messageOf(error)}`);
    return new Map();
  });
}

function rbacOptionsOf(settings: Settings, target: Target, live: ReadonlyMap<string, NamespaceSurvey>): RbacOptions {
  const locations = [target.location, ...target.otherHubs];
  const { credentials, namespace: home } = target;
  const needs = [...target.needs, ...target.unnamed];
  const byNamespace = groupBy(needs, (need) => namespaceOf(need, home));
  const optionsIn = ({ namespace, defaults }: Site): RbacOptions => {
    const isHome = namespace === home;
    const own = byNamespace.get(namespace) ?? [];
    const secrets = own.flatMap((need) => need.secrets.map(({ name }) => name));
    const lent = live.get(namespace);
    // An image that cannot be pulled from its pods' namespace is pulled from the run's own.
    const copying = isHome && settings['workload-namespaces'] !== true ? needs : own;
    return {
      mode: settings['rbac-for'],
      namespace,
      serviceAccount: settings['service-account'],
      configMaps: locations.filter((one) => one.namespace === namespace).map(({ configMap }) => configMap),
      isConfigMapNamed: settings.configmap !== undefined,
      secrets: sortedSet([...secrets, ...(lent?.secrets ?? []), ...(isHome ? credentials.options.named : [])]),
      accounts: sortedSet([...accountsRead(namespace, needs, credentials.options), ...(lent?.accounts ?? [])]),
      copiesSecrets: copying.some((need) => credentials.renderedFor(need, { withNamed: isHome }).length > 0),
      resolvesDigests: target.needs.some((need) => shouldResolve(settings['resolve-digests'], need)),
      priorityClass: defaults?.priorityClass,
      runtimeClasses: sortedSet([...target.runtimeClasses, ...runtimeClassesOf(needs)]),
      usesDevices: needs.some(mayUseDevices),
      claims: own.flatMap((need) => claimsOf(need.pod).filter((claim) => !need.claims?.[claimKey(claim)])),
      isMissing: settings['workload-namespaces'] === undefined && lent?.isMissing,
      waitsForJobs: isHome && settings['wait-for-jobs'].length > 0,
      createsNamespace: settings['create-namespace'] && (isHome || settings['workload-namespaces'] === true),
    };
  };
  const hasGuests = settings['workload-namespaces'] ?? target.guests.length > 0;
  return { ...optionsIn(target), guests: hasGuests ? target.guests.map(optionsIn) : undefined };
}

export async function rbac(run: Run): Promise<ModeResult> {
  const { settings } = run;
  const namespace = await namespaceForRules(run);
  const target = await readTarget(run, namespace, { allowsNoImages: 'always', ignoresPlacement: true });
  const options = rbacOptionsOf(settings, target, await askCluster(run, target));
  const missing = options.guests?.filter(({ isMissing }) => isMissing).map((guest) => guest.namespace) ?? [];
  if (missing.length > 0) {
    run.log.warn(
      `no Role is printed for a namespace that does not exist yet: ${formatList(missing)}; run again once it does`,
    );
  }
  const objects = rbacObjects(options);
  const documents = objects.map((object) => dump(object, { noRefs: true, skipInvalid: true, flowLevel: 3 }));
  run.log.print(documents.join('---\n').trimEnd().split('\n'));
  return { result: 'planned', reason: `the rules for mode ${settings['rbac-for']} in namespace ${namespace}` };
}
