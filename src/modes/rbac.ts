// Mode rbac: prints the permissions that the options need.

import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { dump } from 'js-yaml';
import { resolveNamespace } from '../cluster/connect.ts';
import { Failure } from '../errors.ts';
import type { Settings } from '../options/table.ts';
import { type RbacOptions, rbacObjects } from '../puller/rbac.ts';
import { shouldResolve } from '../registry/resolver.ts';
import type { ModeResult, Run } from '../run/run.ts';
import { connectionOptionsOf } from '../run/stage-options.ts';
import { type PullerTarget, readTarget, type Target } from '../target/target.ts';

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

function rbacOptionsOf(settings: Settings, target: Target): RbacOptions {
  const locations = [target.location, ...target.otherHubs];
  const optionsIn = ({ namespace, needs, pullSecrets, defaults }: PullerTarget): RbacOptions => {
    const refs = needs.map((need) => need.ref);
    const sources = pullSecrets.sourcesFor(refs);
    return {
      mode: settings['rbac-for'],
      namespace,
      serviceAccount: settings['service-account'],
      configMaps: locations.filter((one) => one.namespace === namespace).map(({ configMap }) => configMap),
      isConfigMapNamed: settings.configmap !== undefined,
      // Among several namespaces, the default account too may decide where an image is pulled from.
      secretSources: target.guests.length > 0 ? { ...sources, accounts: pullSecrets.accountsFor(refs) } : sources,
      resolvesDigests: needs.some((need) => shouldResolve(settings['resolve-digests'], need)),
      priorityClass: defaults?.priorityClass,
      runtimeClasses: target.runtimeClasses,
      waitsForJobs: namespace === target.namespace && settings['wait-for-jobs'].length > 0,
      createsNamespace: settings['create-namespace'],
    };
  };
  return { ...optionsIn(target), guests: settings['workload-namespaces'] ? target.guests.map(optionsIn) : undefined };
}

export async function rbac(run: Run): Promise<ModeResult> {
  const { settings } = run;
  const namespace = await namespaceForRules(run);
  const objects = rbacObjects(rbacOptionsOf(settings, await readTarget(run, namespace)));
  const documents = objects.map((object) => dump(object, { noRefs: true, skipInvalid: true, flowLevel: 3 }));
  run.log.print(documents.join('---\n').trimEnd().split('\n'));
  return { result: 'planned', reason: `the rules for mode ${settings['rbac-for']} in namespace ${namespace}` };
}
